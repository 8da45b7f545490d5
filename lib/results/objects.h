/* What a seg_objects holds beyond its public part. */
#ifndef SEG_OBJECTS_H
#define SEG_OBJECTS_H

#include "components.h"
#include "shear.h"
#include "source.h"

typedef struct seg_object_set {
    seg_objects known;
    seg_spans spans;     /* their values are labels; once the set is complete, without phase 0 */
    seg_spans all_spans; /* the same with phase 0 */
    uint32_t *values;    /* by label, what an object's voxels were in the mask */
    seg_shear shear;
} seg_object_set;

static inline const seg_object_set *seg_set_of(const seg_objects *objects) {
    return (const seg_object_set *)objects;
}

/* The start of each call that takes objects. `result` may be any of its other pointers. */
seg_status seg_begin_results(seg_context *context, const seg_objects *objects, const void *result,
                             const char *name);

/* Of the objects' size, in host memory. */
seg_status seg_check_overlay(seg_context *context, const seg_objects *objects,
                             const seg_image *view, const char *name);

/* The same, and the spacing of `image` is that of the objects or unspecified. */
seg_status seg_check_intensity_image(seg_context *context, const seg_objects *objects,
                                     const seg_image *image);

/* Whether some channel of `roi` is neither zero nor NaN. */
static inline bool seg_is_in_roi(const seg_view *roi, int x, int y, int z) {
    for (int channel = 0; channel < roi->channels; channel++)
        if (fabs(seg_sample(roi, seg_voxel_address(roi, x, y, z), channel)) > 0)
            return true;
    return false;
}

/* For spans that still hold the values of the mask. */
seg_status seg_fill_holes(seg_context *context, seg_heap *scratch, seg_object_set *set,
                          const seg_image *roi);

/* Gives each part a label and a value, and counts them. Labels are left in no order. */
seg_status seg_split_objects(seg_context *context, seg_heap *scratch, seg_object_set *set,
                             const seg_image *image);

/* Adds the components of phase 0 to `spans`, with labels above the others and the value 0. */
seg_status seg_add_phase_zero(seg_context *context, seg_heap *scratch, seg_object_set *set,
                              const seg_object_options *options, seg_neighbourhood neighbourhood);

/* `targets` holds, by label, that label for an object that stays and 0 for a removed one. Each 0
 * becomes the label of the object to merge with, unless no chain of neighbours leads to one. */
seg_status seg_choose_merge_targets(seg_context *context, seg_heap *scratch,
                                    const seg_object_set *set, uint32_t *targets);

#endif
