/* Takes the cells' offsets out of the guide. They are interpolated between the cells' centres, and
 * extended in a straight line to the image's edge. */
#ifndef SEG_FLATTEN_H
#define SEG_FLATTEN_H

#include "grid.h"
#include "strip.h"
#include "tally.h"

/* A position's coordinate for the shading. */
SEG_RULE float seg_across_bounds(const seg_bounds *bounds, int axis, double position) {
    return (float)((2 * (position - bounds->begin[axis]) + 1) / bounds->size[axis] - 1);
}

/* A term's value at `count` places, whose coordinates are in three arrays. */
SEG_RULE void seg_shading_term(const uint8_t power[3], const float *const at[3], int count,
                               float *__restrict values) {
    for (int i = 0; i < count; i++)
        values[i] = 1;
    for (int axis = 0; axis < 3; axis++)
        for (int factor = 0; factor < power[axis]; factor++)
            for (int i = 0; i < count; i++)
                values[i] *= at[axis][i];
}

SEG_RULE void seg_shading_visit(const seg_job *job, const seg_pass *pass, int64_t index,
                                seg_tally *tally) {
    const seg_plan *plan = &job->plan;
    int cell[3];
    float centre[3];
    seg_cell_at(&plan->grid, index, cell);
    for (int axis = 0; axis < 3; axis++)
        centre[axis] = seg_across_bounds(&plan->bounds, axis,
                                         (cell[axis] + 0.5) * plan->grid.side[axis] - 0.5);
    const float *const at[3] = {&centre[0], &centre[1], &centre[2]};
    double sum = 0;
    for (int term = 0; term < plan->shading.terms; term++) {
        float value;
        seg_shading_term(plan->shading.power[term], at, 1, &value);
        sum += plan->shading.coefficient[term] * value;
    }
    job->offsets[index] = seg_offset_of(sum);
}

/* Positions in the box that lie between the same two cells. */
typedef struct seg_between {
    int32_t first;
    int32_t second;
    int32_t begin;
    int32_t end;
} seg_between;

/* From `begin` on, and at most as far as `end`. */
SEG_RULE seg_between seg_cells_around(const seg_job *job, int axis, int begin, int end) {
    const seg_grid *grid = &job->plan.grid;
    const int side = grid->side[axis];
    const int first = seg_span_at(grid, axis, job->box.origin[axis] + begin);
    const bool is_last = first + 1 == seg_span_count(grid, axis);
    const seg_between cells = {
        first, seg_min(first + 1, grid->cells[axis] - 1), begin,
        is_last ? end : seg_min((first + 1) * side + side / 2 - job->box.origin[axis], end)};
    return cells;
}

#define SEG_FOR_EACH_BETWEEN(span, job, axis, from, to)                                            \
    for (seg_between span = {0, 0, 0, from};                                                       \
         (span).end < (to) && ((span) = seg_cells_around(job, axis, (span).end, to), true);)

/* Of 256. Whole weights keep the interpolation exact, so the order of the axes does not matter. */
SEG_RULE int seg_second_weight(const seg_job *job, int axis, seg_between cells, int in_box) {
    const int side = job->plan.grid.side[axis];
    const int position = job->box.origin[axis] + in_box;
    return (int)((float)(2 * (position - cells.first * side) - side + 1) * (128.0F / (float)side));
}

/* A strip's offsets in the four rows of cells around it, y fastest. They stay below 2^27. */
SEG_RULE void seg_mix_along_x(const seg_job *job, int x, int count, seg_between y, seg_between z,
                              int32_t rows[4][SEG_STRIP]) {
    SEG_FOR_EACH_BETWEEN (span, job, 0, x, x + count) {
        SEG_UNROLL_EVERYWHERE
        for (int row = 0; row < 4; row++) {
            const int32_t *cells = job->offsets + seg_cell_index(&job->plan.grid, span.first,
                                                                 row % 2 ? y.second : y.first,
                                                                 row / 2 ? z.second : z.first);
            const int first = cells[0];
            const int rise = cells[span.second - span.first] - first;
            SEG_UNROLL
            for (int i = 0; i < SEG_STRIP; i++) {
                const int mixed = first * 256 + rise * seg_second_weight(job, 0, span, x + i);
                rows[row][i] = x + i >= span.begin ? mixed : rows[row][i];
            }
        }
    }
}

SEG_RULE void seg_flatten_strip(uint16_t *at, int count, const double *offsets, const double *rises,
                                double weight) {
    const seg_strip strip = seg_read_strip(at, count);
    uint16_t levels[SEG_STRIP];
    memcpy(levels, &strip, sizeof levels);
    SEG_UNROLL
    for (int i = 0; i < SEG_STRIP; i++) {
        const int flat = levels[i] - (int)(offsets[i] + rises[i] * weight);
        levels[i] = (uint16_t)(levels[i] == SEG_NO_LEVEL ? 0 : seg_clamp(flat, 1, SEG_TOP_LEVEL));
    }
    seg_write_strip(at, count, seg_strip_of(levels));
}

SEG_RULE void seg_flatten_between(const seg_job *job, int x, seg_between y, seg_between z) {
    const int count = seg_min(job->box.size[0] - x, SEG_STRIP);
    int32_t rows[4][SEG_STRIP] = {{0}};
    seg_mix_along_x(job, x, count, y, z, rows);
    for (int slice = z.begin; slice < z.end; slice++) {
        const double weight = seg_second_weight(job, 2, z, slice);
        double offsets[SEG_STRIP];
        double rises[SEG_STRIP];
        SEG_UNROLL
        for (int i = 0; i < SEG_STRIP; i++) {
            const double above = rows[0][i] * 256.0 + (rows[2][i] - rows[0][i]) * weight;
            const double below = rows[1][i] * 256.0 + (rows[3][i] - rows[1][i]) * weight;
            offsets[i] = above * 0x1p-16;
            rises[i] = (below - above) * 0x1p-24;
        }
        for (int row = y.begin; row < y.end; row++) {
            uint16_t *at = seg_levels_at(job, x, row, slice);
            SEG_PREFETCH(at + seg_min(SEG_PIECE, job->box.size[0] - x));
            seg_flatten_strip(at, count, offsets, rises, seg_second_weight(job, 1, y, row));
        }
    }
}

/* An item is a piece of 8 rows and slices. They begin half way through the usual cells. */
constexpr int SEG_FLATTEN_SIDE = 8;

SEG_RULE int seg_flatten_items_along(const seg_job *job, int axis) {
    return axis == 0 ? seg_divide_up(job->box.size[0], SEG_PIECE)
                     : seg_divide_up(job->box.size[axis] + SEG_FLATTEN_SIDE / 2, SEG_FLATTEN_SIDE);
}

SEG_RULE int64_t seg_flatten_items(const seg_job *job) {
    return (int64_t)seg_flatten_items_along(job, 0) * seg_flatten_items_along(job, 1) *
           seg_flatten_items_along(job, 2);
}

SEG_RULE void seg_flatten_visit(const seg_job *job, const seg_pass *pass, int64_t index,
                                seg_tally *tally) {
    const int32_t *size = job->box.size;
    const seg_place item =
        seg_place_in(index, seg_flatten_items_along(job, 0), seg_flatten_items_along(job, 1));
    const int y = item.y * SEG_FLATTEN_SIDE - SEG_FLATTEN_SIDE / 2;
    const int z = item.z * SEG_FLATTEN_SIDE - SEG_FLATTEN_SIDE / 2;
    SEG_FOR_EACH_BETWEEN (slices, job, 2, seg_max(z, 0), seg_min(z + SEG_FLATTEN_SIDE, size[2]))
        SEG_FOR_EACH_BETWEEN (rows, job, 1, seg_max(y, 0), seg_min(y + SEG_FLATTEN_SIDE, size[1]))
            SEG_FOR_EACH_OWN_STRIP (x, item.column * SEG_PIECE)
                if (x < size[0])
                    seg_flatten_between(job, x, rows, slices);
}

#endif
