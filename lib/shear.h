/* The shear of a voxel grid: the angles between its axes, without its rotation. */
#ifndef SEG_SHEAR_H
#define SEG_SHEAR_H

#include <segment/segment.h>

/* The unit vector of each image axis in the Cartesian frame of segment.h. This is the Cholesky
 * factor of the axes' cosines, so it is lower triangular. For orthogonal axes it is exactly the
 * identity, and multiplying by it changes no bit of a result. */
typedef struct seg_shear {
    double axes[3][3];
} seg_shear;

/* `direction` may be NULL. An invalid one gives NaN entries. */
seg_shear seg_compute_shear(const double direction[3][3]);
seg_status seg_check_direction(seg_context *context, const double direction[3][3]);

/* In these two, `axis_count` is 3, or 2 to consider only the plane of a slice. */
bool seg_is_sheared(const seg_shear *shear, int axis_count);
/* A voxel's volume or area, divided by the product of its spacings. */
double seg_compute_volume_factor(const seg_shear *shear, int axis_count);

/* The Cartesian vector for `offset`, which is in voxels. The two may be the same array. */
void seg_convert_to_cartesian(const seg_shear *shear, const double spacing[3],
                              const double offset[3], double vector[3]);

static inline double seg_compute_dot_product(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

#endif
