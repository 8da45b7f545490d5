/* The threshold model. A front grows through faces into the voxels that are in range.
 *
 * With smoothing, a field holds each voxel's breadth: the share of its surroundings that is in
 * range. That is 1/2 on a flat boundary, and falls in proportion to the boundary's curvature. The
 * front never enters where it is below a floor. And once it has gone through a neck it enters no
 * much broader voxel, so it fills an object's corners but does not open out behind a leak. */
#ifndef SEG_THRESHOLD_H
#define SEG_THRESHOLD_H

#include "activity.h"
#include "pace.h"

/* Above SEG_BROAD all voxels count as equally broad. The slack is what bends and the grid add to a
 * thin vessel's breadth. It is just less than the step out of a hole in a line of one pixel. */
constexpr int SEG_LEAST_BREADTH = SEG_TOP_LEVEL / 2;
constexpr int SEG_BROAD = SEG_TOP_LEVEL * 82 / 100;
constexpr int SEG_BREADTH_SLACK = SEG_TOP_LEVEL * 6 / 100;

SEG_RULE uint16_t *seg_field_at(const seg_job *job, seg_place word) {
    return (uint16_t *)seg_voxel_address(&job->field, seg_first_x(word), word.y, word.z);
}

/* The voxels with a set one in the 3x3x3 around them. */
SEG_RULE seg_word seg_near_bits(const seg_job *job, const seg_word *plane, seg_place word) {
    seg_word rows = 0;
    for (int row = 0; row < 9; row++)
        rows |= seg_widened_word(
            job, plane,
            seg_place_at(word.column, seg_clamp(word.y + row % 3 - 1, 0, job->box.size[1] - 1),
                         seg_clamp(word.z + row / 3 - 1, 0, job->box.size[2] - 1)));
    return (rows | rows >> 1 | rows >> 2) & seg_image_bits(job, word);
}

/* Finds where the front may go. Around a seed all counts as broad, so that a seed is kept, and one
 * at an object's rim still finds the middle. */
SEG_RULE void seg_passable_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                 seg_tally *tally) {
    double values[SEG_SHARE];
    seg_share_values(job, &job->source, seg_first_x(word), word.y, word.z, values);
    seg_word closed = seg_share_outside(values, job->range[0], job->range[1]);
    if (job->field.data) {
        seg_word near = seg_near_bits(job, job->drawn, word) & seg_share_bits();
        SEG_FOR_EACH_BIT (bit, near)
            seg_field_at(job, word)[bit] = SEG_TOP_LEVEL;
        seg_share_values(job, &job->field, seg_first_x(word), word.y, word.z, values);
        closed |= seg_share_outside(values, SEG_LEAST_BREADTH, SEG_TOP_LEVEL);
    }
    closed = seg_crew_or(closed);
    if (seg_crew_rank() == 0)
        job->passable[seg_word_index(job, word)] = seg_region_bits(job, word) & ~closed;
}

/* Those of `voxels` that are no broader than their neighbour `step` levels on. */
SEG_RULE seg_word seg_no_broader(const uint16_t *breadths, seg_word voxels, int64_t step) {
    seg_word kept = 0;
    SEG_FOR_EACH_BIT (bit, voxels)
        kept |= (seg_word)(seg_min(breadths[bit], SEG_BROAD) <=
                           breadths[bit + step] + SEG_BREADTH_SLACK)
                << bit;
    return kept;
}

/* Returns which of the `free` voxels join now. `reached` also gets those that wait for their axis.
 */
SEG_RULE seg_word seg_joining_bits(const seg_job *job, const seg_pass *pass, seg_place word,
                                   seg_word free, int open_axes, seg_word *reached) {
    const int32_t *size = job->box.size;
    const seg_word *own = pass->from + seg_word_index(job, word);
    const seg_word row = seg_widened_word(job, pass->from, word);
    const seg_word beside[6] = {row,
                                row >> 2,
                                word.y > 0 ? own[-1] : 0,
                                word.y + 1 < size[1] ? own[1] : 0,
                                word.z > 0 ? own[-size[1]] : 0,
                                word.z + 1 < size[2] ? own[size[1]] : 0};
    seg_word joining = 0;
    SEG_UNROLL_EVERYWHERE
    for (int face = 0; face < 6; face++) {
        seg_word voxels = free & beside[face] & ~joining;
        if (job->field.data)
            voxels = seg_no_broader(seg_field_at(job, word), voxels,
                                    (face % 2 * 2 - 1) * job->field.stride[face / 2] / 2);
        *reached |= voxels;
        joining |= seg_has_bit((seg_word)open_axes, face / 2) ? voxels : 0;
    }
    seg_word claimed = job->owners ? *reached : 0;
    SEG_FOR_EACH_BIT (bit, claimed)
        if (!seg_claim(job, pass->from, word, bit, seg_has_bit(joining, bit)))
            *reached &= ~((seg_word)1 << bit);
    return joining & *reached;
}

/* Returns the tile's mark as far as this word goes. A front only ever grows, so the tiles around
 * need to hear of nothing but this iteration's gains. */
SEG_RULE uint32_t seg_grow_word(const seg_job *job, const seg_pass *pass, seg_place word, int row,
                                int slice, seg_word free, int open_axes, seg_tally *tally) {
    const int64_t index = seg_word_index(job, word);
    seg_word reached = 0;
    const seg_word older = pass->to[index];
    const seg_word joining =
        free != 0 ? seg_joining_bits(job, pass, word, free, open_axes, &reached) : 0;
    const seg_word newest = pass->from[index] | joining;
    /* A voxel that waits counts as a change, which keeps the tile awake and the job going. */
    tally->value[SEG_CHANGED] += seg_count_bits(reached & ~newest & seg_core_bits(job, word));
    if (newest != older) {
        seg_tally_change(job, pass, word, older, newest, tally);
        pass->to[index] = newest;
    }
    if (joining == 0)
        return reached != 0 || newest != older ? SEG_MARK_ITSELF : 0;
    return SEG_MARK_ITSELF | SEG_MARK_SET |
           (seg_tiles_in_reach(job, pass, joining, row, row, slice) & SEG_MARK_FACES);
}

/* The voxels of lanes of words that share a face with a set one, or are set themselves. */
SEG_RULE seg_lanes seg_beside_set(const seg_job *job, const seg_word *plane, seg_place first) {
    const int32_t *size = job->box.size;
    const seg_word *rows = plane + seg_word_index(job, seg_place_at(first.column, 0, first.z));
    const seg_lanes along = seg_widened_lanes(job, plane, first);
    return along | along >> 2 | seg_lanes_load_clamped(rows, first.y - 1, size[1]) |
           seg_lanes_load_clamped(rows, first.y + 1, size[1]) |
           seg_lanes_load_clamped(rows - (first.z > 0 ? size[1] : 0), first.y, size[1]) |
           seg_lanes_load_clamped(rows + (first.z + 1 < size[2] ? size[1] : 0), first.y, size[1]);
}

/* Fills `free` for a batch of `count` rows from `first` on. Returns a bit for each row that has
 * such voxels or differs between the planes. */
SEG_RULE seg_word seg_find_busy_rows(const seg_job *job, const seg_pass *pass, seg_place first,
                                     int count, seg_word free[SEG_BATCH], seg_lanes *set) {
    const int64_t index = seg_word_index(job, first);
    seg_word rows = 0;
    for (int i = 0; i < SEG_BATCH && i < count; i += SEG_LANES) {
        const seg_lanes last = seg_lanes_load_clamped(pass->from + index, i, count);
        const seg_lanes older = seg_lanes_load_clamped(pass->to + index, i, count);
        const seg_lanes open =
            seg_lanes_load_clamped(job->passable + index, i, count) & ~last &
            seg_beside_set(job, pass->from, seg_place_at(first.column, first.y + i, first.z));
        seg_lanes_store(free + i, open);
        *set |= last;
        rows |= seg_nonzero_lanes(open | (last ^ older)) << i;
    }
    return rows & seg_batch_rows(0, count);
}

/* A front's voxels lie too far apart for a CPU to foresee. The word is a busy one. */
SEG_RULE void seg_prefetch_front(const seg_job *job, const seg_pass *pass, seg_place word,
                                 seg_word free) {
    const int64_t index = seg_word_index(job, word);
    const seg_word voxels = free | (pass->from[index] ^ pass->to[index]);
    const int ends[2] = {seg_first_bit(voxels), seg_last_bit(voxels)};
    for (int i = 0; i < 2; i++) {
        SEG_PREFETCH(seg_voxel_address(&job->levels, seg_first_x(word) + ends[i], word.y, word.z));
        if (job->field.data)
            SEG_PREFETCH(seg_field_at(job, word) + ends[i]);
    }
}

SEG_RULE void seg_threshold_visit(const seg_job *job, const seg_pass *pass, seg_place tile,
                                  seg_window_memory *memory, seg_tally *tally) {
    const int y = tile.y * job->tile_size[1];
    const int z = tile.z * job->tile_size[2];
    const int height = seg_min(job->tile_size[1], job->box.size[1] - y);
    const int depth = seg_min(job->tile_size[2], job->box.size[2] - z);
    const int batches = seg_divide_up(height, SEG_BATCH);
    const int open_axes = seg_open_axes(job, pass->iteration);
    uint32_t mark = SEG_MARK_CLEAR;
    seg_lanes set = {};
    SEG_FOR_EACH_SHARED (batch, 0, batches * depth, 1) {
        const int row = batch % batches * SEG_BATCH;
        const int slice = batch / batches;
        seg_word free[SEG_BATCH];
        seg_word rows = seg_find_busy_rows(job, pass, seg_place_at(tile.column, y + row, z + slice),
                                           height - row, free, &set);
        seg_word ahead = rows;
        SEG_FOR_EACH_ROW (i, ahead)
            seg_prefetch_front(job, pass, seg_place_at(tile.column, y + row + i, z + slice),
                               free[i]);
        SEG_FOR_EACH_ROW (i, rows)
            mark |= seg_grow_word(job, pass, seg_place_at(tile.column, y + row + i, z + slice),
                                  row + i, slice, free[i], open_axes, tally);
    }
    seg_mark_tile(job, pass, tile, mark | seg_phase_marks(seg_lanes_or(set), 0), tally);
}

SEG_RULE void seg_threshold_conclude(const seg_job *job, seg_state *state) {
    seg_conclude_iteration(job, state);
    state->force_changed = false;
}

#endif
