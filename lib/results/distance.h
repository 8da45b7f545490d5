#ifndef SEG_DISTANCE_H
#define SEG_DISTANCE_H

#include "objects.h"

/* A dense array of float or double. */
typedef struct seg_real_array {
    void *data;
    bool is_double;
} seg_real_array;

static inline seg_real_array seg_get_real_array(const seg_image *view) {
    return (seg_real_array){view->data, view->type == SEG_FLOAT64};
}

static inline double seg_load_real(seg_real_array array, int64_t index) {
    return array.is_double ? ((const double *)array.data)[index]
                           : ((const float *)array.data)[index];
}

static inline void seg_store_real(seg_real_array array, int64_t index, double value) {
    if (array.is_double)
        ((double *)array.data)[index] = value;
    else
        ((float *)array.data)[index] = (float)value;
}

/* Writes the signed distance into a dense view of floats, taking the axes as orthogonal. With dense
 * `labels`, each object is bounded by the others too, and the background is left at 0. */
seg_status seg_transform_distance(seg_context *context, seg_heap *scratch,
                                  const seg_object_set *set, const uint32_t *labels,
                                  const seg_image *distance);

/* The signed distance for the spacing and shear of `set`. It is slower than the separable one. */
seg_status seg_compute_sheared_distance(seg_context *context, seg_heap *scratch,
                                        const seg_object_set *set, const seg_image *distance);

#endif
