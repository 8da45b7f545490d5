/* Sorts a few voxels of each cell into the phases, by the cell's offset, and sums them. */
#ifndef SEG_CELL_SUMS_H
#define SEG_CELL_SUMS_H

#include "grid.h"
#include "strip.h"
#include "tally.h"

/* How many places of a cell are looked at along an axis: fewer along y and z in a volume. */
constexpr int SEG_CELL_LOOKS = 8;
constexpr int SEG_DEEP_CELL_LOOKS = 4;
constexpr int SEG_STRIP_CELLS = SEG_STRIP / SEG_CELL_LOOKS;

/* The places of a cell along an axis that this job looks at, in the box. */
typedef struct seg_looks {
    int32_t begin;
    int32_t end;
    int32_t step;
} seg_looks;

SEG_RULE seg_looks seg_cell_looks(const seg_job *job, int axis, int cell) {
    const int side = job->plan.grid.side[axis];
    const int first = cell * side - job->box.origin[axis];
    const int32_t *sides = job->plan.grid.side;
    const bool is_deep = sides[0] > 1 && sides[1] > 1 && sides[2] > 1;
    const int step =
        seg_divide_up(side, is_deep && axis > 0 ? SEG_DEEP_CELL_LOOKS : SEG_CELL_LOOKS);
    const int skipped = seg_max(job->box.core_begin[axis] - first, 0);
    const seg_looks looks = {first + seg_divide_up(skipped, step) * step,
                             seg_min(first + side, job->box.core_end[axis]), step};
    return looks;
}

/* Where phase - 1 gives way to `phase`, before any offset. */
SEG_RULE int seg_first_divide(const seg_plan *plan, int phase) {
    return plan->first_mean[phase - 1] +
           (int)(plan->balance * (plan->first_mean[phase] - plan->first_mean[phase - 1]));
}

/* The looks along a row at a strip's worth of cells. Missing places have no level. */
SEG_RULE seg_strip seg_look_along(const uint16_t *row, const seg_looks looks[SEG_STRIP_CELLS]) {
    uint16_t levels[SEG_STRIP];
    SEG_UNROLL
    for (int i = 0; i < SEG_STRIP; i++) {
        const seg_looks own = looks[i / SEG_CELL_LOOKS];
        const int x = own.begin + i % SEG_CELL_LOOKS * own.step;
        levels[i] = x < own.end ? row[x] : 0;
    }
    return seg_strip_of(levels);
}

/* The cells that one thread takes at once. */
typedef struct seg_cell_strip {
    int64_t index; /* of the first */
    int32_t count;
    seg_looks x[SEG_STRIP_CELLS];
    seg_looks y;
    seg_looks z;
    bool is_dense; /* the looks along x are neighbours, from x[0].begin to x[0].end */
} seg_cell_strip;

/* Sums each cell's levels, and those above its divide. */
SEG_RULE void seg_sum_looks(const seg_job *job, const seg_cell_strip *cells,
                            const uint32_t divides[SEG_STRIP / 2],
                            uint32_t sums[2][SEG_STRIP_CELLS]) {
    seg_strip least;
    seg_strip totals[2] = {};
    memcpy(&least, divides, sizeof least);
    for (int z = cells->z.begin; z < cells->z.end; z += cells->z.step)
        for (int y = cells->y.begin; y < cells->y.end; y += cells->y.step) {
            const uint16_t *row = seg_levels_at(job, 0, y, z);
            const seg_looks x = cells->x[0];
            SEG_PREFETCH(row + x.begin + (ptrdiff_t)4 * SEG_PIECE);
            const seg_strip strip = cells->is_dense ? seg_read_strip(row + x.begin, x.end - x.begin)
                                                    : seg_look_along(row, cells->x);
            SEG_FOR_EACH_PART (part) {
                SEG_UNROLL_EVERYWHERE
                for (int half = 0; half < 2; half++) {
                    const seg_pairs level = seg_half(strip.part[part], half);
                    const seg_pairs look = level + SEG_ONE_LOOK;
                    totals[0].part[part] += look & SEG_TRUTHS(level != SEG_NO_LEVEL);
                    totals[1].part[part] += look & SEG_TRUTHS(level > least.part[part]);
                }
            }
        }
    uint32_t lanes[2][SEG_STRIP_CELLS][SEG_CELL_LOOKS / 2];
    memcpy(lanes, totals, sizeof lanes);
    SEG_UNROLL_EVERYWHERE
    for (int i = 0; i < 2 * SEG_STRIP_CELLS; i++) {
        const uint32_t *own = lanes[i % 2][i / 2];
        sums[i % 2][i / 2] = own[0] + own[1] + own[2] + own[3];
    }
}

SEG_RULE void seg_sum_cells(const seg_job *job, const seg_pass *pass, const seg_cell_strip *cells) {
    const seg_plan *plan = &job->plan;
    const int64_t grid_cells = seg_cell_count(&plan->grid);
    uint32_t brighter[SEG_STRIP_CELLS] = {};
    for (int phase = plan->phases - 1; phase > 0; phase--) {
        uint32_t divides[SEG_STRIP / 2];
        SEG_UNROLL_EVERYWHERE
        for (int i = 0; i < SEG_STRIP / 2; i++) {
            const int cell = seg_min(2 * i / SEG_CELL_LOOKS, cells->count - 1);
            const int offset = pass->iteration == 0 ? 0 : job->offsets[cells->index + cell];
            divides[i] = (uint32_t)seg_max(seg_first_divide(plan, phase) + offset, 0);
        }
        uint32_t sums[2][SEG_STRIP_CELLS];
        seg_sum_looks(job, cells, divides, sums);
        SEG_UNROLL_EVERYWHERE
        for (int i = 0; i < SEG_STRIP_CELLS; i++) {
            if (i >= cells->count)
                break;
            seg_cell_sum *own = job->cell_sums + cells->index + i;
            own[phase * grid_cells] = sums[1][i] - brighter[i];
            if (phase == 1)
                *own = sums[0][i] - sums[1][i];
            brighter[i] = sums[1][i];
        }
    }
}

/* An item is a piece's worth of looks along x. */
constexpr int SEG_SUMMED_CELLS = SEG_PIECE / SEG_CELL_LOOKS;

SEG_RULE int64_t seg_cell_sums_items(const seg_job *job) {
    return seg_cell_groups(&job->plan.grid, SEG_SUMMED_CELLS);
}

SEG_RULE void seg_cell_sums_visit(const seg_job *job, const seg_pass *pass, int64_t index,
                                  seg_tally *tally) {
    const seg_grid *grid = &job->plan.grid;
    const seg_place first = seg_cell_group_at(grid, SEG_SUMMED_CELLS, index);
    seg_cell_strip cells;
    cells.y = seg_cell_looks(job, 1, first.y);
    cells.z = seg_cell_looks(job, 2, first.z);
    SEG_FOR_EACH_OWN_STRIP (look, 0) {
        const int cell = first.column + look / SEG_CELL_LOOKS;
        cells.index = seg_cell_index(grid, cell, first.y, first.z);
        cells.count = seg_min(grid->first[0] + grid->held[0] - cell, SEG_STRIP_CELLS);
        if (cells.count <= 0)
            return;
        const int x = cell * grid->side[0] - job->box.origin[0];
        const seg_looks dense = {x, job->box.core_end[0], 1};
        cells.is_dense = grid->side[0] == SEG_CELL_LOOKS && x >= job->box.core_begin[0];
        SEG_UNROLL_EVERYWHERE
        for (int i = 0; i < SEG_STRIP_CELLS; i++)
            cells.x[i] =
                cells.is_dense ? dense : seg_cell_looks(job, 0, cell + seg_min(i, cells.count - 1));
        seg_sum_cells(job, pass, &cells);
    }
}

#endif
