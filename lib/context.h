#ifndef SEG_CONTEXT_H
#define SEG_CONTEXT_H

#include "arena.h"
#include "cpu/instruction_sets.h"
#include "cpu/pool.h"
#include "run.h"

/* Choices that never change a result. Tests vary them to prove it. */
typedef struct seg_schedule {
    const seg_instruction_set *instruction_set;
    int32_t tile_depth; /* 0: the back end's */
    bool visit_all_tiles;
    bool share_small_jobs; /* use every thread, however little there is to do */
} seg_schedule;

typedef struct seg_interrupt {
    int (*is_wanted)(void *user);
    void *user;
    int64_t due; /* in milliseconds */
} seg_interrupt;

struct seg_context {
    seg_context_options options; /* with the threads and the allocator resolved */
    seg_schedule schedule;
    seg_interrupt interrupt;
    seg_pool pool;
    seg_arena host_memory;
    struct seg_cuda *cuda;  /* NULL until CUDA has started */
    size_t gpu_limit;       /* 0: none */
    bool has_gpu_failed;    /* such errors are sticky, so SEG_DEVICE_AUTO then keeps to the CPU */
    double forgone_seconds; /* what a GPU would have saved on the jobs so far */
    struct seg_team *team;  /* while it leads parts */
    seg_run run;
    double channel_weights[SEG_MAX_CHANNELS]; /* the job's */
    char message[512];
};

/* Sets the message and returns `status`. */
__attribute__((format(printf, 3, 4))) seg_status seg_fail(seg_context *context, seg_status status,
                                                          const char *format, ...);

/* The first puts off the next question, so that a short call never asks. */
void seg_begin_call(seg_context *context);
seg_status seg_poll_interrupt(seg_context *context);

/* `given` is NULL or has passed seg_check_options. */
seg_options seg_complete_options(const seg_options *given);

#define SEG_TRY(call)                                                                              \
    do {                                                                                           \
        const seg_status tried = (call);                                                           \
        if (tried != SEG_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

#endif
