/* A surface is four times an object's mean shadow, and a perimeter pi times its mean width
 * (Cauchy and Crofton). Shadows are counted along the 13 directions between neighbouring voxels, or
 * 4 in 2D, as the number of times that a line of voxels enters the object. */
#ifndef SEG_CROFTON_H
#define SEG_CROFTON_H

#include "objects.h"

/* What one entry adds, for the direction of the step dx, dy, dz at [dz + 1][dy + 1][dx + 1]. */
typedef struct seg_crofton_weights {
    double by_step[3][3][3];
} seg_crofton_weights;

seg_crofton_weights seg_compute_crofton_weights(const seg_object_set *set);

#endif
