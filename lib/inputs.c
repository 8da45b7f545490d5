#include "inputs.h"

#include "context.h"
#include "image.h"
#include "transpose.h"

enum { CACHE_LINE = 64 };

/* The axis along which voxels share cache lines, if those of a row do not. Otherwise 0. */
static int near_axis(const seg_image *input) {
    int nearest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (input->size[axis] > 1 && llabs(input->stride[axis]) < llabs(input->stride[nearest]))
            nearest = axis;
    return input->size[0] > 1 && llabs(input->stride[0]) >= CACHE_LINE &&
                   llabs(input->stride[nearest]) <= CACHE_LINE / 4
               ? nearest
               : 0;
}

seg_view seg_place_input(const seg_backend *backend, const seg_image *input, seg_carver *memory) {
    if (!input)
        return (seg_view){};
    const int copies = (input->memory != backend->memory) + (near_axis(input) != 0);
    if (copies == 0)
        return seg_view_of(input);
    char *copy = seg_carve(memory, copies * seg_voxel_count(input) * input->channels,
                           seg_type_size(input->type));
    return seg_dense_view(input->size, input->type, input->channels, copy);
}

/* Uploads the voxels in the order in which they lie, and sets `uploaded` to their view. */
static seg_status upload_as_stored(seg_context *context, const seg_backend *backend,
                                   const seg_image *input, char *to, seg_view *uploaded) {
    const bool is_y = near_axis(input) == 1;
    const int order[3] = {is_y ? 1 : 2, is_y ? 2 : 1, 0};
    seg_image turned = *input;
    for (int i = 0; i < 3; i++) {
        turned.size[i] = input->size[order[i]];
        turned.stride[i] = input->stride[order[i]];
    }
    const seg_view dense = seg_dense_view(turned.size, input->type, input->channels, to);
    *uploaded = dense;
    for (int i = 0; i < 3; i++)
        uploaded->stride[order[i]] = dense.stride[i];
    return backend->upload(context, to, &turned);
}

seg_status seg_bring_input(seg_context *context, const seg_backend *backend, const seg_image *input,
                           const seg_view *view, const char *name) {
    if (!input)
        return SEG_OK;
    const bool is_there = input->memory == backend->memory;
    if (is_there && backend->check_view)
        SEG_TRY(backend->check_view(context, input, name));
    const int axis = near_axis(input);
    if (axis == 0)
        return is_there ? SEG_OK : backend->upload(context, view->data, input);
    seg_job job = seg_copying_job(input->size, seg_view_of(input), *view);
    if (!is_there)
        SEG_TRY(upload_as_stored(context, backend, input,
                                 view->data + view->stride[2] * input->size[2], &job.source));
    const seg_pass pass = {
        .id = SEG_PASS_transpose, .items = seg_transpose_items(&job, axis), .near_axis = axis};
    return backend->run(context, &job, &pass);
}
