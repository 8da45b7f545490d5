/* The heights on which objects are split: their depth, the distance from the outside. */
#ifndef SEG_LANDSCAPE_H
#define SEG_LANDSCAPE_H

#include "objects.h"

/* Both arrays are dense. */
typedef struct seg_landscape {
    float *heights; /* in finest voxel sides; they mean nothing in the background */
    uint32_t *labels;
    double sides[3]; /* likewise */
} seg_landscape;

/* `image` may be NULL. */
seg_status seg_survey_objects(seg_context *context, seg_heap *scratch, const seg_object_set *set,
                              const seg_image *image, seg_landscape *land);

#endif
