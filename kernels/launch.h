/* The one entry from C into the kernels. */
#ifndef SEG_LAUNCH_H
#define SEG_LAUNCH_H

#include <cuda_runtime_api.h>

#include "job.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct seg_launcher {
    cudaStream_t stream;
    int32_t multiprocessors;
    int32_t blocks[SEG_PASS_COUNT]; /* how many are resident at once; 0 until first asked */
} seg_launcher;

/* Queues a pass that is no iteration, and its conclusion. */
cudaError_t seg_launch(seg_launcher *launcher, const seg_job *job, const seg_pass *pass);

cudaError_t seg_launch_iterations(seg_launcher *launcher, const seg_job *job,
                                  const seg_iterations *iterations);

/* Fails if the current GPU is too old for the code in this build. */
cudaError_t seg_check_kernels();

#ifdef __cplusplus
}
#endif

#endif
