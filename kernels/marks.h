/* Which tiles an iteration may skip. A visit leaves a mark, which says what phases the tile holds
 * and which tiles its changes can reach. A skipped tile's old mark stays true. */
#ifndef SEG_MARKS_H
#define SEG_MARKS_H

#include "plane.h"

/* The low 27 bits stand for the 3x3x3 tiles around, x fastest. They hold for one iteration, whose
 * number is in the upper half. */
constexpr int SEG_MARK_ITSELF = 1 << 13;
constexpr int SEG_MARK_FACES = 1 << 4 | 1 << 10 | 1 << 12 | 1 << 14 | 1 << 16 | 1 << 22;
constexpr int SEG_MARK_SET = 1 << 27;
constexpr int SEG_MARK_CLEAR = 1 << 28;
constexpr int SEG_MARK_PHASES = SEG_MARK_SET | SEG_MARK_CLEAR;
constexpr int SEG_MARK_SHIFT = 32;

SEG_RULE int64_t seg_tile_index(const seg_job *job, seg_place tile) {
    return ((int64_t)tile.z * job->tiles[1] + tile.y) * job->tiles[0] + tile.column;
}

SEG_RULE uint32_t seg_phase_marks(seg_word set, seg_word clear) {
    return (set != 0 ? SEG_MARK_SET : 0) | (clear != 0 ? SEG_MARK_CLEAR : 0);
}

/* The tiles that an iteration's stages can carry a change to. It lies in `voxels` of the rows from
 * `first_row` to `last_row`, which like the slice count from the tile's first. */
SEG_RULE uint32_t seg_tiles_in_reach(const seg_job *job, const seg_pass *pass, seg_word voxels,
                                     int first_row, int last_row, int slice) {
    const int stages = pass->first_stage + pass->stages;
    const int along_x = (seg_first_bit(voxels) < stages) | 1 << 1 |
                        (seg_last_bit(voxels) + stages >= SEG_WORD_VOXELS) << 2;
    const int along_y =
        (first_row < stages) | 1 << 3 | (last_row + stages >= job->tile_size[1]) << 6;
    const int along_z = (slice < stages) | 1 << 9 | (slice + stages >= job->tile_size[2]) << 18;
    return (uint32_t)(along_x * along_y * along_z);
}

SEG_RULE bool seg_is_stirred(const seg_job *job, const seg_pass *pass, seg_place tile, int reach,
                             int z_reach) {
    uint32_t stirs = 0;
    uint32_t phases = 0;
    for (int dz = -z_reach; dz <= z_reach; dz++)
        for (int dy = -reach; dy <= reach; dy++)
            for (int dx = -reach; dx <= reach; dx++) {
                const seg_place other =
                    seg_place_at(seg_clamp(tile.column + dx, 0, job->tiles[0] - 1),
                                 seg_clamp(tile.y + dy, 0, job->tiles[1] - 1),
                                 seg_clamp(tile.z + dz, 0, job->tiles[2] - 1));
                const seg_mark mark = pass->marks_from[seg_tile_index(job, other)];
                /* A mark says nothing of tiles further off, so there any change counts. */
                const uint32_t this_way =
                    reach == 1 ? 1U << (13 - dx - 3 * dy - 9 * dz) : (uint32_t)SEG_MARK_ITSELF;
                stirs |= mark >> SEG_MARK_SHIFT == (uint32_t)pass->iteration
                             ? (uint32_t)mark & this_way
                             : 0;
                phases |= (uint32_t)mark;
            }
    /* A new force matters only where there is a front. */
    return stirs != 0 ||
           (pass->state->force_changed && (phases & SEG_MARK_PHASES) == SEG_MARK_PHASES);
}

SEG_RULE bool seg_tile_is_due(const seg_job *job, const seg_pass *pass, seg_place tile) {
    if (pass->reach == SEG_REACH_ALL)
        return true;
    /* The usual reach is spelled out so that its loops unroll. */
    if (pass->reach == 1)
        return job->tiles[2] == 1 ? seg_is_stirred(job, pass, tile, 1, 0)
                                  : seg_is_stirred(job, pass, tile, 1, 1);
    return seg_is_stirred(job, pass, tile, pass->reach, job->tiles[2] == 1 ? 0 : pass->reach);
}

#endif
