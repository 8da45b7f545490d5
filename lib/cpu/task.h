/* One pass on the CPU, shared among threads. */
#ifndef SEG_TASK_H
#define SEG_TASK_H

#include <stdatomic.h>

#include "job.h"

/* Threads take rows, tiles or the pass's own items, `grain` at a time. */
typedef struct seg_task {
    const seg_job *job;
    const seg_pass *pass;
    int64_t items;
    int64_t grain;
    atomic_llong taken;
} seg_task;

typedef struct seg_cpu_pass {
    void (*work)(void *task);
    void (*conclude)(const seg_job *job);
    seg_shape shape;
    seg_merge merge;
} seg_cpu_pass;

void seg_clear_totals(seg_state *state, seg_merge merge);

/* Indexed by seg_pass_id. The last two exist on x86-64 alone. */
extern const seg_cpu_pass seg_passes_baseline[];
extern const seg_cpu_pass seg_passes_avx2[];
extern const seg_cpu_pass seg_passes_avx512[];

#endif
