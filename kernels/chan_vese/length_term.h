/* The boundary's length, as threshold dynamics measures it (Esedoglu and Tsai 2006): each voxel of
 * the 3x3x3 around a voxel votes for its own phase, and the votes for other phases are the cost.
 * The image's edge repeats, and voxels outside the region do not vote. */
#ifndef SEG_LENGTH_TERM_H
#define SEG_LENGTH_TERM_H

#include "labels.h"

constexpr int SEG_ROWS_AROUND = 9;

/* The rows around lanes of words, y fastest. Each is shifted up by one bit, to take in a voxel on
 * either side. A flat image has three. */
typedef struct seg_surroundings {
    seg_lanes labels[SEG_ROWS_AROUND][SEG_MAX_PLANES];
    seg_lanes region[SEG_ROWS_AROUND];
    bool is_whole; /* all of it lies in the region */
} seg_surroundings;

SEG_RULE void seg_look_around(const seg_job *job, const seg_word *mask, seg_place word, int rows,
                              int planes, seg_surroundings *around) {
    const seg_lanes none = {};
    seg_lanes everywhere = ~none;
    SEG_UNROLL
    for (int row = 0; row < rows; row++) {
        const seg_place other =
            seg_place_at(word.column, word.y + row % 3 - 1,
                         seg_clamp(word.z + row / 3 - rows / 6, 0, job->box.size[2] - 1));
        SEG_UNROLL
        for (int plane = 0; plane < SEG_MAX_PLANES; plane++)
            around->labels[row][plane] =
                plane < planes ? seg_widened_lanes(job, mask + plane * seg_word_count(job), other)
                               : none;
        around->region[row] = job->region ? seg_widened_lanes(job, job->region, other) : ~none;
        everywhere &= around->region[row];
    }
    around->is_whole =
        seg_nonzero_lanes(~everywhere & seg_low_bits(seg_voxels_in_word(job, word) + 2)) == 0;
}

SEG_RULE seg_labels seg_own_labels(const seg_surroundings *around, int rows, int planes, int lane) {
    seg_labels labels;
    SEG_UNROLL_EVERYWHERE
    for (int plane = 0; plane < SEG_MAX_PLANES; plane++)
        labels.plane[plane] =
            plane < planes ? seg_lane(&around->labels[rows / 2][plane], lane) >> 1 : 0;
    return labels;
}

/* The voxels whose neighbour in that row, at an offset of -1, 0 or 1 along x, votes for another
 * phase. */
SEG_RULE seg_lanes seg_opposed_by(const seg_surroundings *around, int rows, int row, int dx) {
    seg_lanes differ = {};
    SEG_UNROLL_EVERYWHERE
    for (int plane = 0; plane < SEG_MAX_PLANES; plane++)
        differ |= around->labels[rows / 2][plane] >> 1 ^ around->labels[row][plane] >> (1 + dx);
    return differ & around->region[row] >> (1 + dx);
}

SEG_RULE seg_lanes seg_unsupported_by(const seg_surroundings *around, int rows, int row, int dx) {
    return seg_opposed_by(around, rows, row, dx) | ~around->region[row] >> (1 + dx);
}

/* Opposite neighbours weigh the same. So unless both of some pair desert it, a voxel's own phase
 * has more than half of the votes. */
SEG_RULE seg_lanes seg_may_be_outvoted(const seg_surroundings *around, int rows) {
    seg_lanes voxels = {};
    SEG_UNROLL_EVERYWHERE
    for (int i = 0; i < 3 * rows / 2; i++)
        voxels |= seg_unsupported_by(around, rows, i / 3, i % 3 - 1) &
                  seg_unsupported_by(around, rows, rows - 1 - i / 3, 1 - i % 3);
    return voxels;
}

/* The voxels that share a face with another phase. */
SEG_RULE seg_lanes seg_on_front(const seg_surroundings *around, int rows) {
    const int middle = rows / 2;
    seg_lanes voxels = {};
    SEG_UNROLL_EVERYWHERE
    for (int side = -1; side <= 1; side += 2) {
        voxels |= seg_opposed_by(around, rows, middle, side) |
                  seg_opposed_by(around, rows, middle + side, 0);
        if (rows > 3)
            voxels |= seg_opposed_by(around, rows, middle + 3 * side, 0);
    }
    return voxels;
}

/* A voxel's 3x3x3 as 27 bits, x fastest. In a flat image it is 9. */
typedef struct seg_cube {
    seg_labels labels;
    seg_word region;
} seg_cube;

SEG_RULE uint32_t seg_add_three(uint32_t cube, const seg_lanes *row, int lane, int bit) {
    return 8 * cube + (uint32_t)(seg_lane(row, lane) >> bit & 7);
}

SEG_RULE seg_cube seg_cube_at(const seg_surroundings *around, int rows, int planes, int lane,
                              int bit) {
    seg_cube cube = {{{0}}, seg_low_bits(3 * rows)};
    SEG_UNROLL_EVERYWHERE
    for (int plane = 0; plane < SEG_MAX_PLANES; plane++) {
        uint32_t bits = 0;
        SEG_UNROLL_EVERYWHERE
        for (int row = rows - 1; row >= 0; row--)
            bits = plane < planes ? seg_add_three(bits, &around->labels[row][plane], lane, bit) : 0;
        cube.labels.plane[plane] = bits;
    }
    if (!around->is_whole) {
        uint32_t bits = 0;
        SEG_UNROLL_EVERYWHERE
        for (int row = rows - 1; row >= 0; row--)
            bits = seg_add_three(bits, &around->region[row], lane, bit);
        cube.region = bits;
    }
    return cube;
}

/* The places of a kind have bit 0, 1 or 2 of its number set if they lie aside along x, y or z. */
SEG_RULE uint32_t seg_places_of_kind(int kind) {
    return (kind & 1 ? 05U : 02U) * (kind & 2 ? 0101U : 010U) * (kind & 4 ? 01000001U : 01000U);
}

SEG_RULE int seg_votes_of(const seg_plan *plan, int rows, seg_word voters) {
    int votes = 0;
    SEG_UNROLL_EVERYWHERE
    for (int kind = 0; kind < 8; kind++) {
        if (rows == 3 && kind >= 4)
            break;
        const int weight = plan->votes[kind] + (rows == 3 ? 2 * plan->votes[kind + 4] : 0);
        votes += weight *
                 seg_count_bits((uint32_t)voters & seg_places_of_kind(kind) >> (rows == 3 ? 9 : 0));
    }
    return votes;
}

/* For any phase. */
SEG_RULE int seg_all_votes(const seg_plan *plan, int rows, const seg_cube *cube) {
    return cube->region == seg_low_bits(3 * rows) ? SEG_ALL_VOTES
                                                  : seg_votes_of(plan, rows, cube->region);
}

SEG_RULE int seg_votes(const seg_plan *plan, int rows, const seg_cube *cube, int phase) {
    return seg_votes_of(plan, rows, seg_voxels_labelled(&cube->labels, phase) & cube->region);
}

#endif
