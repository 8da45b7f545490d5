/* What an iteration has changed, and when iterating stops.
 *
 * Morphological fronts mostly settle into a period of 2, so everything is compared with two
 * iterations before. The plane that an iteration writes still holds that state. A tile whose
 * surroundings and force are as they were then would write what is already there, and is skipped.
 */
#ifndef SEG_ACTIVITY_H
#define SEG_ACTIVITY_H

#include "owners.h"
#include "row.h"
#include "scope.h"

/* Differences from two iterations before, and the voxels that flip for the first time. */
enum {
    SEG_COUNT_CHANGE = SEG_SCOPE_VALUES,
    SEG_SUM_CHANGE,
    SEG_FLIPPING_CHANGE,
    SEG_CHANGED,
    SEG_FIRST_FLIPS
};

/* A front that has made no headway for this long is going round in circles. */
constexpr int SEG_CYCLE_PATIENCE = 8;

/* Takes the bits of the mark that each thread of the team has found. Its wait also frees the window
 * for the next tile. */
SEG_RULE void seg_mark_tile(const seg_job *job, const seg_pass *pass, seg_place tile,
                            uint32_t found, seg_tally *tally) {
    const uint32_t bits = seg_team_or(found);
    if (pass->partial || seg_team_rank() != 0)
        return;
    pass->marks_to[seg_tile_index(job, tile)] =
        (seg_mark)(pass->iteration + 1) << SEG_MARK_SHIFT | bits;
    if (job->is_seeded && (bits & SEG_MARK_SET) != 0)
        seg_tally_occupied(job, pass->state, tile, tally);
}

/* Accounts for a word that differs from two iterations before. */
SEG_RULE void seg_tally_change(const seg_job *job, const seg_pass *pass, seg_place word,
                               seg_word older, seg_word newest, seg_tally *tally) {
    const int64_t index = seg_word_index(job, word);
    const seg_word core = seg_core_bits(job, word);
    const seg_word last = pass->last[index];
    const seg_word gained = newest & ~older & core;
    const seg_word lost = older & ~newest & core;
    const seg_row row = seg_row_of_word(job, &job->levels, word);
    tally->value[SEG_COUNT_CHANGE] += seg_count_bits(gained) - seg_count_bits(lost);
    tally->value[SEG_SUM_CHANGE] += seg_row_balance(&row, gained | lost, lost);
    tally->value[SEG_FLIPPING_CHANGE] +=
        seg_count_bits((newest ^ last) & core) - seg_count_bits((older ^ last) & core);
    tally->value[SEG_CHANGED] += seg_count_bits(gained | lost);
    if (job->flipped) {
        const seg_word first_flips = (newest ^ last) & core & ~job->flipped[index];
        job->flipped[index] |= first_flips;
        tally->value[SEG_FIRST_FLIPS] += seg_count_bits(first_flips);
    }
}

/* Writes the tile back. After an iteration's last sweep it also tallies and marks the tile. */
SEG_RULE void seg_commit_tile(const seg_job *job, const seg_pass *pass, seg_place tile,
                              seg_window *window, seg_tally *tally) {
    if (job->owners && !pass->partial)
        seg_claim_window(job, pass, window);
    window->rim = 0;
    const seg_extent extent = seg_window_extent(job, window);
    const seg_word voxels = seg_image_bits(job, tile);
    seg_lanes set = {};
    seg_lanes clear = {};
    uint32_t mark = 0;
    /* Here a row counts from the tile's first, not the window's. */
    SEG_FOR_EACH_SHARED (batch, extent.begin, extent.end, SEG_BATCH) {
        const int first = seg_window_row(window, batch);
        const int count = seg_min(window->height - first, SEG_BATCH);
        if (count <= 0)
            continue;
        const int index = batch + job->margin;
        seg_word *stored = &pass->to[seg_word_index(job, seg_window_word(window, index))];
        seg_word rows = pass->partial ? ~(seg_word)0 : 0;
        for (int i = 0; i < SEG_BATCH && i < count; i += SEG_LANES) {
            const seg_lanes newest =
                seg_lanes_load_clamped(window->now + index, i, count) >> SEG_MAX_STAGES & voxels;
            set |= newest;
            clear |= newest ^ voxels;
            if (!pass->partial)
                rows |= seg_nonzero_lanes(newest ^ seg_lanes_load_clamped(stored, i, count)) << i;
        }
        rows &= seg_batch_rows(0, count);
        if (rows == 0)
            continue;
        const int first_row = first + seg_first_bit(rows);
        const int last_row = first + seg_last_bit(rows);
        seg_word changes = 0;
        SEG_FOR_EACH_ROW (i, rows) {
            const seg_word newest = window->now[index + i] >> SEG_MAX_STAGES & voxels;
            if (!pass->partial) {
                seg_tally_change(job, pass, seg_window_word(window, index + i), stored[i], newest,
                                 tally);
                changes |= stored[i] ^ newest;
            }
            stored[i] = newest;
        }
        if (changes != 0)
            mark |= seg_tiles_in_reach(job, pass, changes, first_row, last_row,
                                       seg_window_slice(window, batch) - window->z_margin);
    }
    seg_mark_tile(job, pass, tile, mark | seg_phase_marks(seg_lanes_or(set), seg_lanes_or(clear)),
                  tally);
}

/* A front that retreats flips no voxel for the first time, but it takes the count somewhere new. */
SEG_RULE bool seg_makes_headway(seg_state *state) {
    const int64_t count = state->inside[state->iteration & 1].count;
    const bool on_new_ground = state->totals[SEG_FIRST_FLIPS] > 0;
    const bool is_fewest = on_new_ground || count < state->fewest_inside;
    const bool is_most = on_new_ground || count > state->most_inside;
    state->fewest_inside = is_fewest ? count : state->fewest_inside;
    state->most_inside = is_most ? count : state->most_inside;
    return is_fewest || is_most;
}

SEG_RULE void seg_conclude_iteration(const seg_job *job, seg_state *state) {
    const int64_t *totals = state->totals;
    state->iteration++;
    state->inside[state->iteration & 1].count += totals[SEG_COUNT_CHANGE];
    state->inside[state->iteration & 1].sum += totals[SEG_SUM_CHANGE];
    state->flipping += totals[SEG_FLIPPING_CHANGE];
    state->idle_iterations = seg_makes_headway(state) ? 0 : state->idle_iterations + 1;
    seg_widen_scope(job, state);
    const bool repeats = state->iteration >= state->first_iteration + 2 && totals[SEG_CHANGED] == 0;
    /* Where iterations differ, a repeat says nothing of the next one. */
    if ((repeats && job->period == 1) ||
        (job->flipped && state->idle_iterations >= SEG_CYCLE_PATIENCE * job->period))
        state->stop = repeats && state->flipping == 0 ? SEG_STOP_CONVERGED : SEG_STOP_CYCLE;
}

#endif
