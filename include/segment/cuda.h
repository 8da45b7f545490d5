/* For applications that have CUDA data of their own. It needs no CUDA header.
 *
 * Give a view of device memory `memory = SEG_MEMORY_DEVICE`. Image, masks and output may each lie
 * on either side. Device views are aligned to their sample size, and lie on the context's GPU.
 * Every call returns with its work finished, and leaves the current CUDA device as it was.
 */
#ifndef SEGMENT_CUDA_H
#define SEGMENT_CUDA_H

#include "segment.h"

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st; /* cudaStream_t is a pointer to this */

/* Starts CUDA now rather than in the first job. Fails with SEG_ERROR_NO_DEVICE and a message
 * where the context's GPU cannot be used. */
SEG_API seg_status seg_cuda_start(seg_context *context);

/* Queues all later work on `stream`, behind what the caller has queued there. Until then the
 * context uses a stream of its own, which waits for CUDA's legacy default stream. */
SEG_API seg_status seg_cuda_set_stream(seg_context *context, struct CUstream_st *stream);

/* Lets jobs take at most so many bytes on the GPU; 0: what is free there. A larger job keeps its
 * largest arrays in pinned host memory, from where they stream through the GPU in each pass. The
 * result is the same. Ends the context's job, and does not start CUDA. */
SEG_API seg_status seg_cuda_limit_memory(seg_context *context, size_t bytes);

/* Takes device memory from `allocator`; NULL restores cudaMalloc. Ends the context's job. */
SEG_API seg_status seg_cuda_set_allocator(seg_context *context, const seg_allocator *allocator);

#ifdef __cplusplus
}
#endif

#endif
