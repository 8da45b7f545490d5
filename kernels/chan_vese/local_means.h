/* Finds by how much each cell's surroundings are brighter than the image as a whole, judged by the
 * phases' own means there. Rounds of cell_sums.h and this pass update those offsets. */
#ifndef SEG_LOCAL_MEANS_H
#define SEG_LOCAL_MEANS_H

#include "grid.h"
#include "tally.h"

/* A phase's local mean leans on the others as if they filled this much more of the window. */
#define SEG_LOCAL_PULL 0.1

/* An item is a group of cells along x, and each thread of a crew takes a run of them. The windows
 * of a run cover 4 more columns, which are rounded up to whole vectors. */
constexpr int SEG_AVERAGED_CELLS = 32;
constexpr int SEG_CELL_RUN = SEG_AVERAGED_CELLS / SEG_CREW;
constexpr int SEG_WINDOW_COLUMNS = (SEG_CELL_RUN + 4 + 7) / 8 * 8;

/* Whole numbers below 2^36, and so exact. */
typedef struct seg_windows {
    double count[SEG_CELL_RUN];
    double deviation[SEG_CELL_RUN]; /* the sum of the levels' distances from the phase's mean */
} seg_windows;

SEG_RULE int seg_window_weight(int distance) {
    return distance == 0 ? 6 : abs(distance) == 1 ? 4 : 1;
}

SEG_RULE double seg_along_window(const int32_t *values) {
    return (double)values[0] + values[4] + 4 * ((double)values[1] + values[3]) + 6.0 * values[2];
}

SEG_RULE void seg_add_columns(const seg_cell_sum *sums, int64_t row, int begin, int end, int weight,
                              int32_t *counts, int32_t *levels) {
    SEG_UNROLL
    for (int i = 0; i < SEG_WINDOW_COLUMNS; i++) {
        const seg_cell_sum sum = i >= begin && i < end ? sums[row + i] : 0;
        counts[i] += weight * (int32_t)(sum / SEG_ONE_LOOK);
        levels[i] += weight * (int32_t)(sum % SEG_ONE_LOOK);
    }
}

/* A phase's sums over 5 cells a side, weighted [1 4 6 4 1]. A column's stays below 2^8 * 2^23. */
SEG_RULE void seg_sum_windows(const seg_job *job, int phase, seg_place first,
                              seg_windows *windows) {
    const seg_grid *grid = &job->plan.grid;
    const seg_cell_sum *sums = job->cell_sums + phase * seg_cell_count(grid);
    const int begin = 2 - first.column;
    const int end = begin + grid->cells[0];
    int32_t counts[SEG_WINDOW_COLUMNS] = {};
    int32_t levels[SEG_WINDOW_COLUMNS] = {};
    for (int z = seg_max(first.z - 2, 0); z < seg_min(first.z + 3, grid->cells[2]); z++)
        for (int y = seg_max(first.y - 2, 0); y < seg_min(first.y + 3, grid->cells[1]); y++) {
            const int64_t row = seg_cell_index(grid, first.column - 2, y, z);
            const int weight = seg_window_weight(y - first.y) * seg_window_weight(z - first.z);
            /* Columns beyond the grid's sides read other rows, and are dropped below. */
            if (row >= 0 && row + SEG_WINDOW_COLUMNS <= seg_cell_count(grid))
                seg_add_columns(sums, row, 0, SEG_WINDOW_COLUMNS, weight, counts, levels);
            else
                seg_add_columns(sums, row, begin, end, weight, counts, levels);
        }
    SEG_UNROLL
    for (int i = 0; i < SEG_WINDOW_COLUMNS; i++) {
        counts[i] = i >= begin && i < end ? counts[i] : 0;
        levels[i] = i >= begin && i < end ? levels[i] : 0;
    }
    SEG_UNROLL
    for (int i = 0; i < SEG_CELL_RUN; i++) {
        windows->count[i] = seg_along_window(counts + i);
        windows->deviation[i] =
            seg_along_window(levels + i) - windows->count[i] * job->plan.first_mean[phase];
    }
}

/* A phase that is absent from a window is taken to deviate as the others do there. The contrast
 * then stays the whole image's, which keeps large flat objects and backgrounds in one piece. */
SEG_RULE void seg_find_offsets(const seg_job *job, int phases, seg_place first) {
    const seg_plan *plan = &job->plan;
    seg_windows windows[SEG_MAX_PHASES];
    seg_windows all = {{0}, {0}};
    for (int phase = 0; phase < phases; phase++) {
        seg_sum_windows(job, phase, first, &windows[phase]);
        SEG_UNROLL
        for (int i = 0; i < SEG_CELL_RUN; i++) {
            all.count[i] += windows[phase].count[i];
            all.deviation[i] += windows[phase].deviation[i];
        }
    }
    double offsets[SEG_CELL_RUN] = {};
    for (int phase = 0; phase < phases; phase++) {
        const seg_windows *own = &windows[phase];
        const double share = phases > 2   ? 1.0 / phases
                             : phase == 0 ? 1 - plan->balance
                                          : plan->balance;
        SEG_UNROLL
        for (int i = 0; i < SEG_CELL_RUN; i++) {
            /* An empty window gives 0, whatever the pull. */
            const double pull = all.count[i] > 0 ? SEG_LOCAL_PULL * all.count[i] : 1;
            const double others =
                (all.deviation[i] - own->deviation[i]) / (all.count[i] - own->count[i] + pull);
            offsets[i] += share * ((own->deviation[i] + pull * others) / (own->count[i] + pull));
        }
    }
    int32_t *to = job->offsets + seg_cell_index(&plan->grid, first.column, first.y, first.z);
    SEG_UNROLL
    for (int i = 0; i < SEG_CELL_RUN; i++)
        if (first.column + i < plan->grid.cells[0])
            to[i] = seg_offset_of(offsets[i]);
}

SEG_RULE int64_t seg_local_means_items(const seg_job *job) {
    return seg_cell_groups(&job->plan.grid, SEG_AVERAGED_CELLS);
}

SEG_RULE void seg_local_means_visit(const seg_job *job, const seg_pass *pass, int64_t index,
                                    seg_tally *tally) {
    seg_place first = seg_cell_group_at(&job->plan.grid, SEG_AVERAGED_CELLS, index);
    first.column += seg_crew_rank() * SEG_CELL_RUN;
    if (first.column < job->plan.grid.cells[0])
        seg_find_offsets(job, job->plan.phases, first);
}

#endif
