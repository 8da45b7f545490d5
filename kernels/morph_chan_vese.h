/* Morphological Chan-Vese (Marquez-Neila, Baumela and Alvarez 2014). Stage 0 of an iteration moves
 * the front by the region force. Two stages follow for each round of smoothing. */
#ifndef SEG_MORPH_CHAN_VESE_H
#define SEG_MORPH_CHAN_VESE_H

#include "activity.h"
#include "region_force.h"

SEG_RULE seg_row seg_window_levels(const seg_job *job, const seg_window *window, int index) {
    const seg_place word = seg_window_word(window, index);
    return seg_row_at(job, &job->levels, seg_first_x(word) - SEG_MAX_STAGES, word.y, word.z);
}

SEG_RULE seg_word seg_apply_force(seg_row row, seg_force force, seg_word bits, seg_word front) {
    const seg_word joins = seg_row_match(&row, front, force.joins);
    const seg_word holds =
        force.holds.count == force.joins.count ? joins : seg_row_match(&row, front, force.holds);
    return (bits & (~front | holds)) | joins;
}

/* Fills `fronts` for a batch of rows from index `first` on, and returns a bit for each that has
 * one. */
SEG_RULE seg_word seg_find_fronts(const seg_window *window, int first, seg_word fronts[SEG_BATCH]) {
    seg_word rows = 0;
    for (int i = 0; i < SEG_BATCH; i += SEG_LANES) {
        seg_lanes front = seg_front(window->now + first + i, window->flat) & window->in_image;
        if (window->region)
            front &= seg_lanes_load(window->region + first + i);
        seg_lanes_store(fronts + i, front);
        rows |= seg_nonzero_lanes(front) << i;
    }
    return rows;
}

/* Uses up a batch's `rows` if they are wide and no level ties. A CPU would else make those tests
 * again for each row. */
SEG_RULE void seg_move_plain_rows(seg_row first, const int64_t stride[3], bool flat,
                                  seg_force force, seg_word *rows, const seg_word *fronts,
                                  seg_word *moved) {
    if (first.width < 64 || force.joins.count == 0 || force.holds.count != force.joins.count)
        return;
    force.holds = force.joins;
    SEG_UNROLL_EVERYWHERE
    for (int bytes = 1; bytes <= 2; bytes++)
        if (first.bytes == bytes)
            SEG_FOR_EACH_ROW (i, *rows) {
                seg_row row = first;
                row.bytes = bytes;
                row.data += i * stride[1];
                moved[i] = seg_apply_force(row, force, moved[i], fronts[i]);
                row.data += stride[2]; /* the next slice's front is much like this one's */
                if (!flat)
                    seg_row_prefetch(row);
            }
}

SEG_RULE void seg_move_front(const seg_job *job, seg_window *window, seg_force force) {
    const seg_extent extent = seg_window_begin_stage(job, window);
    const seg_word in_image = window->in_image;
    const seg_word repeat = seg_repeats(job, job->border, 0);
    SEG_FOR_EACH_SHARED (first, extent.begin, extent.end, SEG_BATCH) {
        seg_word fronts[SEG_BATCH];
        seg_word moved[SEG_BATCH];
        const int row = seg_window_row(window, first);
        seg_word rows = seg_find_fronts(window, first, fronts) &
                        seg_batch_rows(extent.first_row - row, extent.end_row - row);
        memcpy(moved, window->now + first, sizeof moved);
        if (SEG_BATCH > 1)
            seg_move_plain_rows(seg_window_levels(job, window, first), job->levels.stride,
                                window->flat, force, &rows, fronts, moved);
        SEG_FOR_EACH_ROW (i, rows)
            moved[i] = seg_apply_force(seg_window_levels(job, window, first + i), force, moved[i],
                                       fronts[i]);
        for (int i = 0; i < SEG_BATCH; i += SEG_LANES)
            seg_lanes_store(window->next + first + i,
                            SEG_WITH_X_BORDER(seg_lanes_load(moved + i), in_image, repeat));
    }
    seg_window_end_stage(job, window, job->border);
}

SEG_RULE void seg_morph_chan_vese_tile(const seg_job *job, const seg_pass *pass, seg_place tile,
                                       bool flat, seg_window_memory *memory, seg_tally *tally) {
    seg_window window = seg_window_around(job, tile, pass->stages, flat, memory);
    /* Differences are one-sided at an edge, whatever the border. */
    const seg_border border = pass->first_stage == 0 ? SEG_BORDER_REPLICATE : job->border;
    if (seg_window_load(job, &window, pass->from, border)) {
        for (int stage = pass->first_stage; stage < pass->first_stage + pass->stages; stage++) {
            if (stage == 0)
                seg_move_front(job, &window, pass->state->force[pass->iteration & 1]);
            else
                seg_window_smooth(job, &window, pass->iteration, stage - 1);
        }
    }
    seg_commit_tile(job, pass, tile, &window, tally);
}

SEG_RULE void seg_morph_chan_vese_visit(const seg_job *job, const seg_pass *pass, seg_place tile,
                                        seg_window_memory *memory, seg_tally *tally) {
    if (seg_is_flat(job))
        seg_morph_chan_vese_tile(job, pass, tile, true, memory, tally);
    else
        seg_morph_chan_vese_tile(job, pass, tile, false, memory, tally);
}

SEG_RULE void seg_morph_chan_vese_conclude(const seg_job *job, seg_state *state) {
    seg_conclude_iteration(job, state);
    seg_update_region_force(job, state);
}

#endif
