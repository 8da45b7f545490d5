/* Takes the place of the CUDA back end in a build without nvcc. */
#include <segment/cuda.h>

#include "context.h"

int seg_built_with_cuda() {
    return 0;
}

seg_status seg_cuda_start(seg_context *context) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    return seg_fail(context, SEG_ERROR_NO_DEVICE,
                    "no GPU can be used: libsegment was built without CUDA");
}

seg_status seg_cuda_set_stream(seg_context *context, struct CUstream_st *stream) {
    return seg_cuda_start(context);
}

seg_status seg_cuda_set_allocator(seg_context *context, const seg_allocator *allocator) {
    return seg_cuda_start(context);
}

seg_status seg_cuda_backend(seg_context *context, const seg_backend **backend) {
    return seg_cuda_start(context);
}

seg_status seg_cuda_limit_memory(seg_context *context, size_t bytes) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    context->run.backend = nullptr;
    return SEG_OK;
}

void seg_cuda_destroy(seg_context *context) {
}
