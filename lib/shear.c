#include "shear.h"

#include <math.h>

#include "context.h"

/* Above the rounding of a header's vectors. Ignoring such a cosine changes a distance by at most
 * 0.01%, and a volume by less than 1e-7. */
static const double MAX_ORTHOGONAL_COSINE = 1e-4;
/* Below this, the cosines no longer determine a voxel's volume to 8 digits. */
static const double MIN_VOLUME_FACTOR = 1e-4;

static double compute_cosine(const double a[3], const double b[3]) {
    const double lengths =
        sqrt(seg_compute_dot_product(a, a)) * sqrt(seg_compute_dot_product(b, b));
    if (!isfinite(lengths))
        return NAN;
    const double product = seg_compute_dot_product(a, b);
    return fabs(product) <= MAX_ORTHOGONAL_COSINE * lengths ? 0 : product / lengths;
}

seg_shear seg_compute_shear(const double direction[3][3]) {
    seg_shear shear = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    if (!direction)
        return shear;
    double *y = shear.axes[1];
    double *z = shear.axes[2];
    y[0] = compute_cosine(direction[0], direction[1]);
    y[1] = sqrt(1 - y[0] * y[0]);
    z[0] = compute_cosine(direction[0], direction[2]);
    z[1] = (compute_cosine(direction[1], direction[2]) - y[0] * z[0]) / y[1];
    z[2] = sqrt(1 - z[0] * z[0] - z[1] * z[1]);
    if (!(y[1] * z[2] >= MIN_VOLUME_FACTOR))
        y[1] = z[2] = NAN;
    return shear;
}

seg_status seg_check_direction(seg_context *context, const double direction[3][3]) {
    return isnan(seg_compute_shear(direction).axes[2][2])
               ? seg_fail(context, SEG_ERROR_ARGUMENT,
                          "the vectors of direction must be finite and linearly independent")
               : SEG_OK;
}

bool seg_is_sheared(const seg_shear *shear, int axis_count) {
    return shear->axes[1][0] != 0 ||
           (axis_count == 3 && (shear->axes[2][0] != 0 || shear->axes[2][1] != 0));
}

double seg_compute_volume_factor(const seg_shear *shear, int axis_count) {
    return shear->axes[1][1] * (axis_count == 3 ? shear->axes[2][2] : 1);
}

void seg_convert_to_cartesian(const seg_shear *shear, const double spacing[3],
                              const double offset[3], double vector[3]) {
    const double lengths[3] = {offset[0] * spacing[0], offset[1] * spacing[1],
                               offset[2] * spacing[2]};
    for (int k = 0; k < 3; k++)
        vector[k] = lengths[0] * shear->axes[0][k] + lengths[1] * shear->axes[1][k] +
                    lengths[2] * shear->axes[2][k];
}
