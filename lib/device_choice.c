/* Both devices give the same mask, so the choice is only one of time. */
#include "context.h"
#include "image.h"
#include "models/model.h"

/* Rough costs in seconds, from docs/performance.md. */
static const double CUDA_START = 0.3;
static const double CUDA_JOB = 1e-3;
static const double COPY_BYTE = 6e-11;
static const double OVERFLOW_BYTE = 1e-9;

/* Smaller savings are gone when a process on each core shares the GPU. */
static const double LEAST_COUNTED = 0.02;

static bool is_on_device(const seg_image *view) {
    return view && view->memory == SEG_MEMORY_DEVICE;
}

/* What a GPU that has started would save. `overflow` is the bytes that find no room on it. */
static double seconds_saved(const seg_context *context, const seg_image *image,
                            const seg_options *options, double overflow) {
    const double voxels = (double)seg_voxel_count(image);
    const double bytes = voxels * (double)image->channels * (double)seg_type_size(image->type);
    return voxels * seg_find_model(options->model)->core_seconds_per_voxel /
               context->options.threads -
           (CUDA_JOB + (bytes + voxels) * COPY_BYTE + overflow * OVERFLOW_BYTE);
}

/* Nobody knows how many jobs will follow. Starting CUDA once its absence has cost as much as the
 * start loses at most that much again. */
static bool gpu_is_quicker(const seg_context *context, const seg_image *image,
                           const seg_options *options, double overflow) {
    const double start = context->cuda ? 0 : CUDA_START - context->forgone_seconds;
    return seconds_saved(context, image, options, overflow) > start;
}

void seg_note_cpu_job(seg_context *context, const seg_image *image, const seg_options *options) {
    const double saved = seconds_saved(context, image, options, 0);
    context->forgone_seconds += saved >= LEAST_COUNTED ? saved : 0;
    if (context->forgone_seconds > CUDA_START) /* it failed to start, and trying takes time too */
        context->forgone_seconds = 0;
}

static bool gpu_suits(seg_context *context, const seg_image *image, const seg_options *options,
                      const seg_backend **backend) {
    if (context->has_gpu_failed || !gpu_is_quicker(context, image, options, 0) ||
        seg_cuda_backend(context, backend) != SEG_OK)
        return false;
    /* Whole arrays overflow, and the largest are most of a job. */
    const size_t bytes = seg_run_memory(context, *backend, image, options);
    return bytes <= (*backend)->room(context, bytes) ||
           (bytes < (size_t)seg_usable_memory() / 3 &&
            gpu_is_quicker(context, image, options, (double)bytes));
}

seg_status seg_backend_for_data(seg_context *context, bool is_device_data,
                                const seg_backend **backend) {
    const seg_device asked = context->options.device;
    if (asked == SEG_DEVICE_CPU && is_device_data)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "a view is in device memory, but the context's device is SEG_DEVICE_CPU");
    *backend = &seg_cpu_backend;
    return asked == SEG_DEVICE_CUDA || is_device_data ? seg_cuda_backend(context, backend) : SEG_OK;
}

static bool has_device_view(const seg_image *image, const seg_options *options,
                            const seg_image *output) {
    return is_on_device(image) || is_on_device(options->start_mask) || is_on_device(options->roi) ||
           is_on_device(options->edge_map) || is_on_device(output);
}

bool seg_can_retry_on_cpu(const seg_context *context, const seg_backend *backend, seg_status status,
                          const seg_image *image, const seg_options *options,
                          const seg_image *output) {
    return (status == SEG_ERROR_MEMORY || status == SEG_ERROR_DEVICE) &&
           backend->device == SEG_DEVICE_CUDA && context->options.device == SEG_DEVICE_AUTO &&
           !has_device_view(image, options, output);
}

seg_status seg_choose_backend(seg_context *context, const seg_image *image,
                              const seg_options *options, const seg_image *output,
                              const seg_backend **backend) {
    const bool has_device_data = has_device_view(image, options, output);
    if (context->options.device == SEG_DEVICE_AUTO && !has_device_data &&
        gpu_suits(context, image, options, backend))
        return SEG_OK;
    return seg_backend_for_data(context, has_device_data, backend);
}
