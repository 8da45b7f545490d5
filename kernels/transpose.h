/* Copies a source whose neighbours in memory lie along y or z, as in a Fortran-ordered array, into
 * dense rows. A team reads a square along that axis, and writes it along x. */
#ifndef SEG_TRANSPOSE_H
#define SEG_TRANSPOSE_H

#include "source.h"
#include "tally.h"

/* The odd pitch keeps a column of the square in different banks. */
constexpr int SEG_SQUARE_SIDE = 64;
constexpr int SEG_SQUARE_PITCH = SEG_SQUARE_SIDE + 1;

SEG_RULE int seg_squares_along(const seg_job *job, int axis) {
    return seg_divide_up(job->box.size[axis], SEG_SQUARE_SIDE);
}

SEG_RULE int64_t seg_transpose_items(const seg_job *job, int near_axis) {
    return (int64_t)seg_squares_along(job, 0) * seg_squares_along(job, near_axis) *
           job->box.size[3 - near_axis];
}

/* Copies `lines` lines of `count` samples. Each side has a step along a line, and one between. */
#define SEG_COPY_LINES(c_type)                                                                     \
    for (int line = seg_team_rank() / SEG_SQUARE_SIDE; line < lines;                               \
         line += seg_divide_up(SEG_TEAM, SEG_SQUARE_SIDE))                                         \
        for (int i = seg_team_rank() % SEG_SQUARE_SIDE; i < count; i += SEG_TEAM) {                \
            c_type sample;                                                                         \
            SEG_LOAD(sample, from + i * from_steps[0] + line * from_steps[1]);                     \
            *(__typeof__(c_type) *)(to + i * to_steps[0] + line * to_steps[1]) = sample;           \
        }

SEG_RULE void seg_copy_lines(char *to, const int64_t to_steps[2], const char *from,
                             const int64_t from_steps[2], int64_t bytes, int count, int lines) {
    if (bytes == 1) {
        SEG_COPY_LINES(uint8_t)
    } else if (bytes == 2) {
        SEG_COPY_LINES(uint16_t)
    } else if (bytes == 4) {
        SEG_COPY_LINES(uint32_t)
    } else {
        SEG_COPY_LINES(uint64_t)
    }
    seg_team_wait();
}

#undef SEG_COPY_LINES

SEG_RULE void seg_transpose_visit(const seg_job *job, const seg_pass *pass, int64_t index,
                                  uint16_t *memory, seg_tally *tally) {
    const seg_view *from = &job->source;
    const seg_view *to = &job->output;
    const int axis = pass->near_axis;
    const int64_t bytes = to->channel_stride;
    const seg_place item =
        seg_place_in(index, seg_squares_along(job, axis), seg_squares_along(job, 0));
    const int near = item.column * SEG_SQUARE_SIDE;
    const int x = item.y * SEG_SQUARE_SIDE;
    const int y = axis == 1 ? near : item.z;
    const int z = axis == 1 ? item.z : near;
    const int width = seg_min(job->box.size[0] - x, SEG_SQUARE_SIDE);
    const int depth = seg_min(job->box.size[axis] - near, SEG_SQUARE_SIDE);
    const int64_t read[2] = {from->stride[axis], from->stride[0]};
    const int64_t across[2] = {bytes, SEG_SQUARE_PITCH * bytes};
    const int64_t down[2] = {across[1], across[0]};
    const int64_t written[2] = {to->stride[0], to->stride[axis]};
    for (int channel = 0; channel < from->channels; channel++) {
        seg_copy_lines((char *)memory, across,
                       seg_voxel_address(from, x, y, z) + channel * from->channel_stride, read,
                       bytes, depth, width);
        seg_copy_lines(seg_voxel_address(to, x, y, z) + channel * bytes, written, (char *)memory,
                       down, bytes, width, depth);
    }
}

#endif
