/* Sums the energy of a mask. Iterating does not need it, so it runs only when asked for. */
#ifndef SEG_ENERGY_H
#define SEG_ENERGY_H

#include "data_term.h"
#include "length_term.h"
#include "tally.h"

/* A voxel's cost is below 2^34 and its votes at most 2^27. Both are summed in a high and a low
 * part, which keeps the sums of 2^46 voxels within 2^63. */
enum { SEG_DATA_HIGH, SEG_DATA_LOW, SEG_VOTES_HIGH, SEG_VOTES_LOW };
constexpr int SEG_ENERGY_SPLIT = 1 << 17;

SEG_RULE void seg_energy_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                               seg_tally *tally) {
    seg_surroundings around;
    seg_look_around(job, pass->from, word, SEG_ROWS_AROUND, job->planes, &around);
    const seg_labels labels = seg_own_labels(&around, SEG_ROWS_AROUND, job->planes, 0);
    const uint16_t *levels = seg_levels_at(job, seg_first_x(word), word.y, word.z);
    seg_lanes opposed = {};
    SEG_UNROLL_EVERYWHERE
    for (int i = 0; i < 3 * SEG_ROWS_AROUND; i++)
        opposed |= seg_opposed_by(&around, SEG_ROWS_AROUND, i / 3, i % 3 - 1);
    /* A negative area cost in phase 1 counts as a positive one in phase 0. */
    const int64_t area_cost = job->state->data_term.area_cost;
    const int64_t area_offset = area_cost < 0 ? area_cost : 0;
    int64_t data = 0;
    int64_t votes = 0;
    seg_word voxels = seg_region_bits(job, word) & seg_core_bits(job, word);
    SEG_FOR_EACH_BIT (bit, voxels) {
        const int own = seg_label_at(&labels, bit);
        data += seg_data_cost(&job->state->data_term, own, levels[bit]) - area_offset;
        if (!seg_has_bit(seg_lane(&opposed, 0), bit))
            continue;
        const seg_cube cube = seg_cube_at(&around, SEG_ROWS_AROUND, job->planes, 0, bit);
        votes += seg_all_votes(&job->plan, SEG_ROWS_AROUND, &cube) -
                 seg_votes(&job->plan, SEG_ROWS_AROUND, &cube, own);
    }
    tally->value[SEG_DATA_HIGH] += data / SEG_ENERGY_SPLIT;
    tally->value[SEG_DATA_LOW] += data % SEG_ENERGY_SPLIT;
    tally->value[SEG_VOTES_HIGH] += votes / SEG_ENERGY_SPLIT;
    tally->value[SEG_VOTES_LOW] += votes % SEG_ENERGY_SPLIT;
}

#endif
