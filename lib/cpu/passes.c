/* The template that is compiled for each instruction set. SEG_PASS_TABLE names the result. */
#include "passes.h"

#include "task.h"

static bool take_items(seg_task *task, int64_t *first, int64_t *end) {
    *first = atomic_fetch_add_explicit(&task->taken, task->grain, memory_order_relaxed);
    *end = *first + task->grain < task->items ? *first + task->grain : task->items;
    return *first < *end;
}

/* Threads finish together, and on a lock they would put each other to sleep. */
static void merge_into(int64_t *total, seg_merge merge, int64_t value) {
    int64_t seen = __atomic_load_n(total, __ATOMIC_RELAXED);
    while (seg_merge_values(merge, seen, value) != seen &&
           !__atomic_compare_exchange_n(total, &seen, seg_merge_values(merge, seen, value), true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static void merge_into_state(seg_state *state, seg_merge merge, seg_tally tally) {
    if (merge != SEG_MERGE_BINS) {
        for (int i = 0; i < SEG_TALLY_VALUES; i++)
            merge_into(&state->totals[i], merge, tally.value[i]);
        return;
    }
    seg_flush_bins(tally.bins);
    for (int bin = 0; bin < SEG_BINS; bin++) {
        int64_t count = 0;
        for (int copy = 0; copy < SEG_BIN_COPIES; copy++)
            count += tally.bins->count[copy][bin];
        merge_into(&state->bins[bin], merge, count);
    }
}

#define VISIT_WORDS(name)                                                                          \
    for (int64_t row, end; take_items(task, &row, &end);) {                                        \
        seg_place word =                                                                           \
            seg_place_at(0, (int)(row % job.box.size[1]), (int)(row / job.box.size[1]));           \
        for (; row < end; row++) {                                                                 \
            for (word.column = 0; word.column < job.tiles[0]; word.column++)                       \
                seg_##name##_visit(&job, &pass, word, &tally);                                     \
            word.y = word.y + 1 < job.box.size[1] ? word.y + 1 : 0;                                \
            word.z += word.y == 0;                                                                 \
        }                                                                                          \
    }

#define VISIT_VOXELS VISIT_WORDS

#define VISIT_TILES(name)                                                                          \
    seg_window_memory memory;                                                                      \
    const seg_scope scope = seg_scope_of(&job, job.state);                                         \
    bool memory_is_set = false;                                                                    \
    for (int64_t index, end; take_items(task, &index, &end);)                                      \
        for (; index < end; index++) {                                                             \
            const seg_place tile = seg_tile_at(&scope, index);                                     \
            if (!seg_tile_is_due(&job, &pass, tile))                                               \
                continue;                                                                          \
            if (!memory_is_set) /* margins are computed on, though never kept */                   \
                memset(memory.buffer, 0, sizeof memory.buffer);                                    \
            memory_is_set = true;                                                                  \
            seg_##name##_visit(&job, &pass, tile, &memory, &tally);                                \
        }

#define VISIT_ITEMS(name)                                                                          \
    for (int64_t item, end; take_items(task, &item, &end);)                                        \
        for (; item < end; item++)                                                                 \
            seg_##name##_visit(&job, &pass, item, &tally);

#define VISIT_CREWS VISIT_ITEMS

#define VISIT_TEAMS(name)                                                                          \
    alignas(64) uint16_t memory[SEG_TEAM_SHORTS];                                                  \
    for (int64_t item, end; take_items(task, &item, &end);)                                        \
        for (; item < end; item++)                                                                 \
            seg_##name##_visit(&job, &pass, item, memory, &tally);

/* Local copies of the job and the pass tell the compiler that no store changes them. */
#define DEFINE_PASS(name, shape, merge, values, conclusion)                                        \
    static void work_on_##name(void *argument) {                                                   \
        seg_task *task = argument;                                                                 \
        const seg_job job = *task->job;                                                            \
        const seg_pass pass = *task->pass;                                                         \
        seg_bins bins = {};                                                                        \
        seg_tally tally = seg_empty_tally(SEG_MERGE_##merge,                                       \
                                          SEG_MERGE_##merge == SEG_MERGE_BINS ? &bins : nullptr);  \
        VISIT_##shape(name);                                                                       \
        if (SEG_MERGE_##merge != SEG_MERGE_NONE && !pass.partial)                                  \
            merge_into_state(job.state, SEG_MERGE_##merge, tally);                                 \
    }                                                                                              \
    static void conclude_##name(const seg_job *job) {                                              \
        conclusion(job, job->state);                                                               \
    }
SEG_PASSES(DEFINE_PASS)

#define LIST_PASS(name, shape, merge, ...)                                                         \
    {work_on_##name, conclude_##name, SEG_SHAPE_##shape, SEG_MERGE_##merge},
const seg_cpu_pass SEG_PASS_TABLE[SEG_PASS_COUNT] = {SEG_PASSES(LIST_PASS)};
