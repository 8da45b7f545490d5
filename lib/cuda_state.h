/* What a context holds once CUDA has started. */
#ifndef SEG_CUDA_STATE_H
#define SEG_CUDA_STATE_H

#include <cudaTypedefs.h>

#include "context.h"
#include "launch.h"

typedef struct seg_cuda {
    int gpu;
    pid_t process; /* that started CUDA */
    CUcontext primary_context;
    PFN_cuCtxPushCurrent_v4000 push_context;
    PFN_cuCtxPopCurrent_v4000 pop_context;
    bool has_watchdog; /* the driver kills kernels that run for seconds */
    cudaStream_t own_stream;
    seg_launcher launcher;
    seg_arena memory;
    seg_arena overflow; /* pinned */
    char *staging;      /* pinned; two halves, so that one fills while the other is copied */
    size_t staging_half;
    cudaEvent_t half_copied[2];
} seg_cuda;

static inline bool seg_overflows(const seg_cuda *cuda, const void *memory) {
    return cuda->overflow.block && (uintptr_t)memory - (uintptr_t)cuda->overflow.block <
                                       cuda->overflow.capacity + SEG_ALIGNMENT;
}

/* Initializes `cuda->gpu` without making it current. */
cudaError_t seg_open_primary_context(seg_cuda *cuda);

/* Makes `cuda->gpu` current. Returns the argument for seg_leave_gpu, which restores the caller's
 * GPU. A failure shows in the CUDA call that follows. */
bool seg_enter_gpu(const seg_cuda *cuda);
void seg_leave_gpu(const seg_cuda *cuda, bool has_switched);

/* The context's GPU must be current. */
cudaError_t seg_cuda_upload(seg_context *context, char *to, const seg_image *from);

#endif
