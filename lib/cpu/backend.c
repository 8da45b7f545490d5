#include "context.h"
#include "scope.h"
#include "task.h"

/* Less than this is done sooner than another thread would join in. */
enum { WORDS_PER_GRAIN = 2048, TILES_PER_THREAD = 8, ITEMS_PER_GRAIN = 256, CREWS_PER_GRAIN = 32 };

static seg_status reserve(seg_context *context, size_t bytes, char **memory) {
    return seg_arena_reserve(context, &context->host_memory, bytes, "host", memory);
}

static seg_status copy(seg_context *context, void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return SEG_OK;
}

/* Returns how many threads the task can keep busy. */
static int64_t divide_task(seg_task *task, seg_shape shape, int threads) {
    const seg_job *job = task->job;
    if (shape == SEG_SHAPE_TILES) {
        /* Neighbours along x share cache lines of the image, so they go to one thread. */
        const seg_scope scope = seg_scope_of(job, job->state);
        task->items = seg_tiles_in(&scope);
        task->grain = task->items / (16 * (int64_t)threads) + 1;
        task->grain = task->grain < scope.size[0] ? task->grain : scope.size[0];
        return task->items / TILES_PER_THREAD;
    }
    if (shape > SEG_SHAPE_TILES) {
        task->items = task->pass->items;
        task->grain = shape == SEG_SHAPE_TEAMS   ? 1
                      : shape == SEG_SHAPE_CREWS ? CREWS_PER_GRAIN
                                                 : ITEMS_PER_GRAIN;
        return task->items / task->grain / 2;
    }
    task->items = (int64_t)job->box.size[1] * job->box.size[2];
    task->grain = WORDS_PER_GRAIN / job->tiles[0] + 1;
    return task->items / task->grain / 2;
}

void seg_clear_totals(seg_state *state, seg_merge merge) {
    for (int i = 0; i < SEG_TALLY_VALUES; i++)
        state->totals[i] = seg_merge_identity(merge);
    if (merge == SEG_MERGE_BINS)
        memset(state->bins, 0, sizeof state->bins);
}

static seg_status run(seg_context *context, const seg_job *job, const seg_pass *pass) {
    const seg_cpu_pass *code = &context->schedule.instruction_set->passes[pass->id];
    const bool concludes = code->merge != SEG_MERGE_NONE && !pass->partial;
    seg_task task = {.job = job, .pass = pass};
    int64_t threads = divide_task(&task, code->shape, context->options.threads);
    if (context->schedule.share_small_jobs) {
        threads = context->options.threads;
        task.grain = 1;
    }
    if (concludes)
        seg_clear_totals(job->state, code->merge);
    seg_pool_run(&context->pool, threads, code->work, &task);
    if (concludes)
        code->conclude(job);
    return SEG_OK;
}

const seg_backend seg_cpu_backend = {
    .device = SEG_DEVICE_CPU,
    .memory = SEG_MEMORY_HOST,
    .tile_depth = 16,
    .flat_window_rows = 128,
    .batch = 1,
    .reserve = reserve,
    .read = copy,
    .write = copy,
    .run = run,
};
