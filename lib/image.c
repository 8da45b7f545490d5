#include "image.h"

#include <inttypes.h>

#include "context.h"
#include "source.h"

size_t seg_type_size(seg_type type) {
#define SIZE_OF(name, c_type) [name] = sizeof(c_type),
    static const size_t sizes[] = {SEG_SAMPLE_TYPES(SIZE_OF)};
    return (unsigned)type <= SEG_FLOAT64 ? sizes[type] : 0;
}

const char *seg_type_name(seg_type type) {
    static const char *const names[] = {"uint8", "int8",   "uint16", "int16",   "uint32",
                                        "int32", "uint64", "int64",  "float32", "float64"};
    return (unsigned)type <= SEG_FLOAT64 ? names[type] : nullptr;
}

seg_view seg_dense_view(const int64_t size[3], seg_type type, int64_t channels, char *data) {
    seg_view view = {.data = data,
                     .channel_stride = (int64_t)seg_type_size(type),
                     .channels = (int32_t)channels,
                     .type = type};
    /* Unsigned, because sizes may not have been checked yet. */
    uint64_t stride = seg_type_size(type) * (uint64_t)channels;
    for (int axis = 0; axis < 3; axis++) {
        view.stride[axis] = (int64_t)stride;
        stride *= (uint64_t)size[axis];
    }
    return view;
}

seg_image seg_image_dense(const void *data, seg_type type, int64_t width, int64_t height,
                          int64_t depth) {
    seg_image image = {.data = (void *)data,
                       .type = type,
                       .size = {width, height, depth},
                       .channels = 1,
                       .channel_stride = (int64_t)seg_type_size(type),
                       .spacing = {1, 1, 1}};
    const seg_view view = seg_dense_view(image.size, type, 1, nullptr);
    memcpy(image.stride, view.stride, sizeof image.stride);
    return image;
}

seg_view seg_view_of(const seg_image *image) {
    seg_view view = {.data = image->data,
                     .channel_stride = image->channel_stride,
                     .channels = (int32_t)image->channels,
                     .type = image->type};
    memcpy(view.stride, image->stride, sizeof view.stride);
    return view;
}

int64_t seg_voxel_count(const seg_image *image) {
    return image->size[0] * image->size[1] * image->size[2];
}

void seg_relative_sides(const seg_box *box, const double spacing[3], double sides[3]) {
    double finest = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        finest = box->image_size[axis] > 1 ? fmin(finest, spacing[axis]) : finest;
    /* Rounded, so that neither the unit nor a header's precision shows. */
    for (int axis = 0; axis < 3; axis++)
        sides[axis] =
            box->image_size[axis] > 1 ? round(spacing[axis] / finest * 1024) / 1024 : INFINITY;
}

static bool size_is_valid(const int64_t size[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] < 1 || size[axis] > SEG_MAX_SIDE)
            return false;
    return size[0] * size[1] <= SEG_MAX_VOXELS / size[2];
}

static bool strides_fit_memory(const seg_image *image) {
    double span = fabs((double)image->channel_stride) * (double)image->channels;
    for (int axis = 0; axis < 3; axis++)
        span += fabs((double)image->stride[axis]) * (double)image->size[axis];
    return span < 0x1p59;
}

static seg_status check_view(seg_context *context, const seg_image *view, const char *name) {
    const seg_status bad = SEG_ERROR_ARGUMENT;
    if (!view) {
        seg_fail(context, bad, "%s is NULL", name);
        return bad;
    }
    if (!view->data)
        return seg_fail(context, bad, "%s.data is NULL", name);
    if (!seg_type_name(view->type))
        return seg_fail(context, bad, "%s.type is no seg_type", name);
    if ((unsigned)view->memory > SEG_MEMORY_DEVICE)
        return seg_fail(context, bad, "%s.memory is no seg_memory", name);
    if (!size_is_valid(view->size))
        return seg_fail(context, bad,
                        "%s.size is %" PRId64 "x%" PRId64 "x%" PRId64
                        ": each side must lie in 1..2^30, with at most 2^46 voxels in all",
                        name, view->size[0], view->size[1], view->size[2]);
    if (view->channels < 1 || view->channels > SEG_MAX_CHANNELS)
        return seg_fail(context, bad, "%s.channels must lie in 1..%d", name, SEG_MAX_CHANNELS);
    if (!strides_fit_memory(view))
        return seg_fail(context, bad, "%s.stride reaches beyond any address space", name);
    return SEG_OK;
}

seg_status seg_check_image(seg_context *context, const seg_image *image, const char *name) {
    SEG_TRY(check_view(context, image, name));
    for (int axis = 0; axis < 3; axis++)
        if (!(image->spacing[axis] > 0 && seg_is_finite(image->spacing[axis])))
            return seg_fail(context, SEG_ERROR_ARGUMENT, "%s.spacing must be positive and finite",
                            name);
    return SEG_OK;
}

seg_status seg_check_mask(seg_context *context, const seg_image *mask, const int64_t size[3],
                          const char *name) {
    SEG_TRY(check_view(context, mask, name));
    if (memcmp(mask->size, size, sizeof mask->size) != 0)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "%s is %" PRId64 "x%" PRId64 "x%" PRId64 ", but the image is %" PRId64
                        "x%" PRId64 "x%" PRId64,
                        name, mask->size[0], mask->size[1], mask->size[2], size[0], size[1],
                        size[2]);
    return SEG_OK;
}

seg_status seg_check_writable(seg_context *context, const seg_image *view, const char *name) {
    for (int axis = 0; axis < 3; axis++)
        if (view->stride[axis] == 0 && view->size[axis] > 1)
            return seg_fail(context, SEG_ERROR_ARGUMENT, "%s.stride is 0, so its voxels overlap",
                            name);
    return SEG_OK;
}

seg_status seg_check_output(seg_context *context, const seg_image *mask, const int64_t size[3],
                            bool has_objects) {
    SEG_TRY(seg_check_mask(context, mask, size, "mask"));
    if (mask->type != (has_objects ? SEG_UINT16 : SEG_UINT8) || mask->channels != 1)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "mask must be one channel of %s",
                        has_objects ? "SEG_UINT16, to keep objects apart" : "SEG_UINT8");
    return seg_check_writable(context, mask, "mask");
}

seg_status seg_check_real_output(seg_context *context, const seg_image *view, const int64_t size[3],
                                 const char *name) {
    SEG_TRY(seg_check_mask(context, view, size, name));
    const seg_view dense = seg_dense_view(size, view->type, 1, nullptr);
    bool suits = seg_is_float(view->type) && view->channels == 1 &&
                 (uintptr_t)view->data % (view->type == SEG_FLOAT32 ? 4 : 8) == 0;
    for (int axis = 0; axis < 3; axis++)
        suits &= size[axis] == 1 || view->stride[axis] == dense.stride[axis];
    return suits ? SEG_OK
                 : seg_fail(context, SEG_ERROR_ARGUMENT,
                            "%s must be one dense channel of SEG_FLOAT32 or SEG_FLOAT64", name);
}

seg_job seg_copying_job(const int64_t size[3], seg_view source, seg_view output) {
    /* Such a pass has no tally, so no slots limit the GPU's blocks. */
    return (seg_job){.box.size = {(int32_t)size[0], (int32_t)size[1], (int32_t)size[2]},
                     .source = source,
                     .output = output,
                     .slot_values = INT32_MAX};
}

void seg_gather_voxels(const seg_image *image, int64_t first, int64_t count, char *to) {
    const seg_view view = seg_view_of(image);
    const int64_t sample_bytes = (int64_t)seg_type_size(image->type);
    const int64_t voxel_bytes = sample_bytes * image->channels;
    const bool dense_rows = view.stride[0] == voxel_bytes &&
                            (view.channels == 1 || view.channel_stride == sample_bytes);
    while (count > 0) {
        const int64_t x = first % image->size[0];
        const int64_t row = first / image->size[0];
        const int64_t length = image->size[0] - x < count ? image->size[0] - x : count;
        const char *from = seg_voxel_address(&view, (int)x, (int)(row % image->size[1]),
                                             (int)(row / image->size[1]));
        if (dense_rows)
            memcpy(to, from, (size_t)(length * voxel_bytes));
        else
            for (int64_t i = 0; i < length; i++)
                for (int channel = 0; channel < view.channels; channel++)
                    memcpy(to + i * voxel_bytes + channel * sample_bytes,
                           from + i * view.stride[0] + channel * view.channel_stride,
                           (size_t)sample_bytes);
        to += length * voxel_bytes;
        first += length;
        count -= length;
    }
}
