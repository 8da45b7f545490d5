/* The coarse grid on which uneven light is estimated. */
#ifndef SEG_GRID_H
#define SEG_GRID_H

#include "levels.h"

/* These three are of the cells that are held. */
SEG_RULE int64_t seg_cell_count(const seg_grid *grid) {
    return (int64_t)grid->held[0] * grid->held[1] * grid->held[2];
}

SEG_RULE int64_t seg_cell_index(const seg_grid *grid, int x, int y, int z) {
    return ((int64_t)(z - grid->first[2]) * grid->held[1] + y - grid->first[1]) * grid->held[0] +
           x - grid->first[0];
}

/* Groups of `width` cells along x. The last of a row may be cut short. */
SEG_RULE int64_t seg_cell_groups(const seg_grid *grid, int width) {
    return (int64_t)seg_divide_up(grid->held[0], width) * grid->held[1] * grid->held[2];
}

/* A group's first cell. */
SEG_RULE seg_place seg_cell_group_at(const seg_grid *grid, int width, int64_t index) {
    const seg_place group = seg_place_in(index, seg_divide_up(grid->held[0], width), grid->held[1]);
    return seg_place_at(grid->first[0] + group.column * width, grid->first[1] + group.y,
                        grid->first[2] + group.z);
}

SEG_RULE void seg_cell_at(const seg_grid *grid, int64_t index, int cell[3]) {
    const seg_place place = seg_cell_group_at(grid, 1, index);
    cell[0] = place.column;
    cell[1] = place.y;
    cell[2] = place.z;
}

/* A span reaches from one cell's centre to the next one's. */
SEG_RULE int seg_span_count(const seg_grid *grid, int axis) {
    return seg_max(grid->cells[axis] - 1, 1);
}

SEG_RULE int seg_span_at(const seg_grid *grid, int axis, int position) {
    const int side = grid->side[axis];
    return seg_clamp((position - side / 2) / side, 0, seg_span_count(grid, axis) - 1);
}

SEG_RULE void seg_hold_cells(seg_grid *grid, const seg_box *box) {
    for (int axis = 0; axis < 3; axis++) {
        const int last = seg_span_at(grid, axis, box->origin[axis] + box->size[axis] - 1);
        grid->first[axis] = seg_span_at(grid, axis, box->origin[axis]);
        grid->held[axis] = seg_min(last + 2, grid->cells[axis]) - grid->first[axis];
    }
}

/* An offset beyond the levels' range would only saturate. */
SEG_RULE int32_t seg_offset_of(double levels) {
    return (int32_t)(levels > SEG_TOP_LEVEL    ? (double)SEG_TOP_LEVEL
                     : levels > -SEG_TOP_LEVEL ? levels
                                               : -(double)SEG_TOP_LEVEL);
}

#endif
