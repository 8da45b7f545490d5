/* One iteration of chan-vese: all voxels at once take the phase with the least cost, and keep their
 * own in a tie. The votes' kernel is positive semi-definite, so that lowers the energy, and no
 * cycle can arise. */
#ifndef SEG_ITERATION_H
#define SEG_ITERATION_H

#include "activity.h"
#include "data_term.h"
#include "length_term.h"

/* The voxels that changed, and then each phase's gains from phase 1 on. Phase 0 has the rest. */
enum { SEG_FLIPS = SEG_SCOPE_VALUES, SEG_GAINED_COUNT, SEG_GAINED_GUIDE, SEG_GAINED_INTENSITY };
constexpr int SEG_GAINS = 3;

/* The shape of a job, as constants that the compiler can fold. */
typedef struct seg_variant {
    int32_t rows;
    int32_t planes;
    int32_t phases;
} seg_variant;

/* Costs lie within 2^61 + 2^59. A tie goes to `own`, and else to the lowest phase. */
SEG_RULE int seg_cheapest_phase(const seg_job *job, const seg_data_term *term, seg_variant variant,
                                const seg_cube *cube, int level, int own) {
    int64_t least = INT64_MAX;
    int best = own;
    int votes_left = seg_all_votes(&job->plan, variant.rows, cube);
    for (int phase = seg_clamp(variant.phases, 1, SEG_MAX_PHASES) - 1; phase >= 0; phase--) {
        const int votes = phase > 0 ? seg_votes(&job->plan, variant.rows, cube, phase) : votes_left;
        const int64_t cost =
            seg_data_cost(term, phase, level) * SEG_ALL_VOTES - job->plan.length_weight * votes;
        const int64_t score = 2 * cost + (phase != own);
        best = score <= least ? phase : best;
        least = score <= least ? score : least;
        votes_left -= votes;
    }
    return best;
}

SEG_RARE_RULE int seg_intensity_at(const seg_job *job, int x, int y, int z) {
    return seg_level_of(&job->state->scale, seg_value(&job->source, x, y, z));
}

SEG_RULE void seg_tally_flip(seg_variant variant, int from, int to, int level, int intensity,
                             seg_tally *tally) {
    tally->value[SEG_FLIPS]++;
    for (int phase = 1; phase < variant.phases; phase++) {
        const int64_t sign = (to == phase) - (from == phase);
        int64_t *gains = tally->value + (ptrdiff_t)SEG_GAINS * (phase - 1);
        gains[SEG_GAINED_COUNT] += sign;
        gains[SEG_GAINED_GUIDE] += sign * level;
        gains[SEG_GAINED_INTENSITY] += sign * intensity;
    }
}

/* Returns the tile's mark as far as this word goes. */
SEG_RULE uint32_t seg_evolve_word(const seg_job *job, const seg_pass *pass, seg_variant variant,
                                  seg_place tile, seg_place word, const seg_surroundings *around,
                                  int lane, seg_word may_move, seg_word may_be_outvoted,
                                  seg_tally *tally) {
    const seg_data_term *term = &pass->state->data_term;
    const seg_word region = seg_region_bits(job, word);
    seg_labels labels = seg_own_labels(around, variant.rows, variant.planes, lane);
    seg_set_labels(&labels, ~region, 0);
    const seg_word mobile = region & may_move;
    /* A voxel stays for certain if both its level and its neighbours speak for its phase. */
    seg_word doubtful = 0;
    if (mobile != 0) {
        const seg_labels preferred = seg_preferred_labels(job, term, word, mobile, variant.phases);
        doubtful = mobile & (seg_labels_differ(&labels, &preferred) | may_be_outvoted);
    }
    const uint16_t *levels = seg_levels_at(job, seg_first_x(word), word.y, word.z);
    seg_word moved = 0;
    SEG_FOR_EACH_BIT (bit, doubtful) {
        const int own = seg_label_at(&labels, bit);
        const seg_cube cube = seg_cube_at(around, variant.rows, variant.planes, lane, bit);
        const int best = seg_cheapest_phase(job, term, variant, &cube, levels[bit], own);
        if (best == own ||
            (best == 1 && job->owners && !seg_claim(job, pass->from, word, bit, true)))
            continue;
        seg_set_labels(&labels, (seg_word)1 << bit, best);
        moved |= (seg_word)1 << bit;
        if (seg_has_bit(seg_core_bits(job, word), bit))
            seg_tally_flip(variant, own, best, levels[bit],
                           seg_intensity_at(job, seg_first_x(word) + bit, word.y, word.z), tally);
    }
    seg_store_labels(job, pass->to, variant.planes, word, &labels);
    const int row = word.y - tile.y * job->tile_size[1];
    const int slice = word.z - tile.z * job->tile_size[2];
    const uint32_t mark = moved != 0 ? seg_tiles_in_reach(job, pass, moved, row, row, slice) : 0;
    if (!job->is_seeded) /* new means can change any voxel, front or not */
        return mark | SEG_MARK_PHASES;
    return mark | seg_phase_marks(labels.plane[0], labels.plane[0] ^ region);
}

/* A tile that did not change holds the same in both masks, so it can be skipped until it is
 * stirred. */
SEG_RULE void seg_evolve_tile(const seg_job *job, const seg_pass *pass, seg_variant variant,
                              seg_place tile, seg_tally *tally) {
    const int y = tile.y * job->tile_size[1];
    const int z = tile.z * job->tile_size[2];
    const int height = seg_min(job->tile_size[1], job->box.size[1] - y);
    const int depth = seg_min(job->tile_size[2], job->box.size[2] - z);
    uint32_t mark = 0;
    const int groups = seg_divide_up(height, SEG_LANES);
    SEG_FOR_EACH_SHARED (i, 0, groups * depth, 1) {
        const seg_place first =
            seg_place_at(tile.column, y + i % groups * SEG_LANES, z + i / groups);
        /* The planes' columns and slices lie too far apart for a CPU to foresee. */
        const seg_word *ahead =
            pass->from + seg_word_index(job, first) + 3 * (int64_t)job->box.size[1];
        SEG_PREFETCH(ahead + seg_column_words(job));
        SEG_PREFETCH(pass->to + (ahead - pass->from));
        seg_surroundings around;
        seg_look_around(job, pass->from, first, variant.rows, variant.planes, &around);
        const seg_lanes none = {};
        const seg_lanes may_move = job->is_seeded ? seg_on_front(&around, variant.rows) : ~none;
        const seg_lanes may_be_outvoted = seg_may_be_outvoted(&around, variant.rows);
        for (int lane = 0; lane < SEG_LANES && first.y + lane < y + height; lane++) {
            const seg_place word = seg_place_at(tile.column, first.y + lane, first.z);
            if (!job->is_seeded && word.z + 1 < job->box.size[2])
                seg_row_prefetch(
                    seg_row_of_guide(job, seg_place_at(word.column, word.y, word.z + 1)));
            mark |=
                seg_evolve_word(job, pass, variant, tile, word, &around, lane,
                                seg_lane(&may_move, lane), seg_lane(&may_be_outvoted, lane), tally);
        }
    }
    seg_mark_tile(job, pass, tile, mark, tally);
}

SEG_RULE void seg_two_phases_visit(const seg_job *job, const seg_pass *pass, seg_place tile,
                                   seg_window_memory *memory, seg_tally *tally) {
    const seg_variant flat = {3, 1, 2};
    const seg_variant deep = {SEG_ROWS_AROUND, 1, 2};
    if (seg_is_flat(job))
        seg_evolve_tile(job, pass, flat, tile, tally);
    else
        seg_evolve_tile(job, pass, deep, tile, tally);
}

SEG_RULE void seg_many_phases_visit(const seg_job *job, const seg_pass *pass, seg_place tile,
                                    seg_window_memory *memory, seg_tally *tally) {
    const seg_variant variant = {SEG_ROWS_AROUND, job->planes, job->plan.phases};
    seg_evolve_tile(job, pass, variant, tile, tally);
}

SEG_RULE void seg_add_gains(seg_phase_sums *sums, const int64_t *gains, int sign) {
    sums->count += sign * gains[SEG_GAINED_COUNT];
    sums->guide += sign * gains[SEG_GAINED_GUIDE];
    sums->intensity += sign * gains[SEG_GAINED_INTENSITY];
}

SEG_RULE void seg_phases_conclude(const seg_job *job, seg_state *state) {
    for (int phase = 1; phase < job->plan.phases; phase++) {
        const int64_t *gains = state->totals + (ptrdiff_t)SEG_GAINS * (phase - 1);
        seg_add_gains(&state->phase[phase], gains, 1);
        seg_add_gains(&state->phase[0], gains, -1);
    }
    state->iteration++;
    seg_widen_scope(job, state);
    state->force_changed = seg_update_means(&job->plan, state);
    if (state->force_changed)
        seg_solve_data_term(&state->data_term, job->plan.phases);
    else if (state->totals[SEG_FLIPS] == 0)
        state->stop = SEG_STOP_CONVERGED;
}

#endif
