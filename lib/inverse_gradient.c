/* scikit-image's edge map: 1 / sqrt(1 + alpha * the length of the Gaussian gradient). */
#include <float.h>

#include "gaussian.h"
#include "image.h"
#include "inputs.h"
#include "source.h"

typedef struct axis_filters {
    int32_t axis;
    int32_t radius;
    double *weights; /* from the middle on: the Gaussian's, and then its derivative's */
} axis_filters;

typedef struct gradient_job {
    const seg_backend *backend;
    const int64_t *size;
    axis_filters axes[3]; /* those that take part, slowest first */
    int32_t axis_count;
    seg_view source;
    seg_view between[2];
    seg_view map;
} gradient_job;

static seg_status write_weights(seg_context *context, const seg_backend *backend,
                                const axis_filters *filters, double sigma) {
    double weights[2 * (4 * SEG_MAX_SIGMA + 1)];
    seg_gaussian_weights(sigma, weights);
    return backend->write(context, filters->weights, weights,
                          2 * sizeof(double) * ((size_t)filters->radius + 1));
}

static seg_view carve_like(const seg_image *map, seg_carver *memory) {
    return seg_dense_view(map->size, map->type, 1,
                          seg_carve(memory, seg_voxel_count(map), seg_type_size(map->type)));
}

static void lay_out(gradient_job *all, const seg_image *image, const double sigma[3],
                    const seg_image *map, seg_carver *memory) {
    all->axis_count = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const bool is_only_one = axis == 0 && all->axis_count == 0;
        if (!is_only_one && (sigma[axis] == 0 || image->size[axis] == 1))
            continue;
        const int32_t radius = seg_gaussian_radius(sigma[axis]);
        all->axes[all->axis_count++] =
            (axis_filters){axis, radius, seg_carve(memory, radius + 1, 2 * sizeof(double))};
    }
    all->source = seg_place_input(all->backend, image, memory);
    all->map = seg_place_input(all->backend, map, memory);
    for (int i = 0; i + 1 < all->axis_count; i++)
        all->between[i] = carve_like(map, memory);
}

/* Adds the square of the slope along one axis to the map. */
static seg_status add_slope(seg_context *context, gradient_job *all, int along, double alpha) {
    /* The last slope has left the blur along the axes before its own. */
    for (int i = seg_max(along - 1, 0); i < all->axis_count; i++) {
        const axis_filters *filters = &all->axes[i];
        const bool is_last = i + 1 == all->axis_count;
        const seg_filter filter = {.weights =
                                       filters->weights + (i == along ? filters->radius + 1 : 0),
                                   .sign = i == along ? -1 : 1,
                                   .alpha = all->map.type == SEG_FLOAT32 ? (float)alpha : alpha,
                                   .axis = filters->axis,
                                   .radius = filters->radius,
                                   .squares = is_last,
                                   .adds = along > 0,
                                   .inverts = along + 1 == all->axis_count};
        SEG_TRY(seg_queue_filter(context, all->backend, all->size,
                                 i == 0 ? all->source : all->between[i - 1],
                                 is_last ? all->map : all->between[i], &filter));
    }
    return SEG_OK;
}

static seg_status compute(seg_context *context, const seg_backend *backend, const seg_image *image,
                          double alpha, const double sigma[3], const seg_image *map) {
    gradient_job all = {.backend = backend, .size = image->size};
    seg_carver memory = {};
    lay_out(&all, image, sigma, map, &memory);
    SEG_TRY(seg_reserve_pieces(context, backend, &memory));
    lay_out(&all, image, sigma, map, &memory);
    SEG_TRY(seg_bring_input(context, backend, image, &all.source, "image"));
    if (map->memory == SEG_MEMORY_DEVICE)
        SEG_TRY(backend->check_view(context, map, "map"));
    for (int i = 0; i < all.axis_count; i++)
        SEG_TRY(write_weights(context, backend, &all.axes[i], sigma[all.axes[i].axis]));
    for (int along = 0; along < all.axis_count; along++)
        SEG_TRY(add_slope(context, &all, along, alpha));
    if (map->memory != backend->memory)
        return backend->read(context, map->data, all.map.data,
                             (size_t)seg_voxel_count(map) * seg_type_size(map->type));
    return backend->wait ? backend->wait(context) : SEG_OK;
}

static seg_status check_arguments(seg_context *context, const seg_image *image, double alpha,
                                  const double sigma[3], const seg_image *map) {
    const seg_status bad = SEG_ERROR_ARGUMENT;
    SEG_TRY(seg_check_image(context, image, "image"));
    if (image->channels != 1)
        return seg_fail(context, bad, "image must have one channel");
    SEG_TRY(seg_check_real_output(context, map, image->size, "map"));
    if (!(alpha >= 0 && alpha <= FLT_MAX))
        return seg_fail(context, bad, "alpha must be finite and not negative");
    for (int axis = 0; axis < 3; axis++)
        if (!sigma || !(sigma[axis] >= 0 && sigma[axis] <= SEG_MAX_SIGMA))
            return seg_fail(context, bad, "sigma must be three numbers in 0..%d", SEG_MAX_SIGMA);
    return SEG_OK;
}

seg_status seg_inverse_gaussian_gradient(seg_context *context, const seg_image *image, double alpha,
                                         const double sigma[3], const seg_image *map) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    context->run.backend = nullptr;
    SEG_TRY(check_arguments(context, image, alpha, sigma, map));
    seg_begin_call(context);
    const seg_backend *backend = nullptr;
    SEG_TRY(seg_backend_for_data(
        context, image->memory == SEG_MEMORY_DEVICE || map->memory == SEG_MEMORY_DEVICE, &backend));
    const seg_status status = compute(context, backend, image, alpha, sigma, map);
    return status == SEG_OK ? SEG_OK : seg_abandon(context, backend, status);
}
