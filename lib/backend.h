/* A back end moves memory and schedules passes. It knows no model. */
#ifndef SEG_BACKEND_H
#define SEG_BACKEND_H

#include "job.h"

typedef struct seg_backend {
    seg_device device;
    seg_memory memory;
    int32_t tile_depth;
    int32_t flat_window_rows;
    int32_t teams; /* about how many work at once; 0: the context's threads */
    int32_t batch; /* iterations queued between two looks at the state */
    /* Memory aligned to SEG_ALIGNMENT. It replaces what was reserved before. */
    seg_status (*reserve)(seg_context *context, size_t bytes, char **memory);
    /* Copies between the host and reserved memory, behind all that is queued, and waits. */
    seg_status (*read)(seg_context *context, void *to, const void *from, size_t bytes);
    /* Queues such a copy. `from` is free on return. */
    seg_status (*write)(seg_context *context, void *to, const void *from, size_t bytes);
    seg_status (*run)(seg_context *context, const seg_job *job, const seg_pass *pass);
    /* The rest is for a back end whose memory is not the host's, and NULL otherwise. */
    /* Queues iterations as one piece of work, which ends early if the job stops. */
    seg_status (*iterate)(seg_context *context, const seg_job *job,
                          const seg_iterations *iterations);
    /* How many bytes `reserve` may be asked for. Any number from `wanted` up means enough. */
    size_t (*room)(seg_context *context, size_t wanted);
    /* Host memory that passes can reach, for what finds no room. */
    seg_status (*reserve_overflow)(seg_context *context, size_t bytes, char **memory);
    seg_status (*check_view)(seg_context *context, const seg_image *view, const char *name);
    /* Queues a dense copy of a host view: channels fastest, then x, y and z. */
    seg_status (*upload)(seg_context *context, char *to, const seg_image *from);
    seg_status (*wait)(seg_context *context);
} seg_backend;

enum { SEG_ALIGNMENT = 256 };

extern const seg_backend seg_cpu_backend;

/* Starts CUDA if need be. */
seg_status seg_cuda_backend(seg_context *context, const seg_backend **backend);
void seg_cuda_destroy(seg_context *context);

/* The device that was asked for, or else the one where the data lies. */
seg_status seg_backend_for_data(seg_context *context, bool is_device_data,
                                const seg_backend **backend);

/* That, or the GPU if it repays the copies. `output` may be NULL. */
seg_status seg_choose_backend(seg_context *context, const seg_image *image,
                              const seg_options *options, const seg_image *output,
                              const seg_backend **backend);
/* Whether a job that ended with `status` on `backend` ran on the GPU by the library's choice. */
bool seg_can_retry_on_cpu(const seg_context *context, const seg_backend *backend, seg_status status,
                          const seg_image *image, const seg_options *options,
                          const seg_image *output);
/* Jobs that are each too short to repay CUDA's start may do so together. */
void seg_note_cpu_job(seg_context *context, const seg_image *image, const seg_options *options);

#endif
