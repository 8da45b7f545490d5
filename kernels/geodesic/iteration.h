/* The morphological geodesic active contour (Marquez-Neila, Baumela and Alvarez 2014). An iteration
 * has a stage for the balloon, one for the edges' pull, and two for each round of smoothing. */
#ifndef SEG_GEODESIC_ITERATION_H
#define SEG_GEODESIC_ITERATION_H

#include "activity.h"
#include "pace.h"
#include "pulls.h"

enum { SEG_BALLOON_STAGE, SEG_PULL_STAGE, SEG_FIRST_SMOOTHING_STAGE };

SEG_RULE int seg_first_geodesic_stage(const seg_job *job) {
    return job->edges.balloon != 0 ? SEG_BALLOON_STAGE : SEG_PULL_STAGE;
}

/* Where a window's words lie in the pulls' planes. */
typedef struct seg_pull_words {
    const seg_word *column; /* in the plane of no direction */
    int64_t plane_words;
    int32_t y;
    int32_t height;
} seg_pull_words;

SEG_RULE seg_pull_words seg_pulls_at(const seg_job *job, const seg_window *window, int index) {
    const seg_place word = seg_window_word(window, index);
    const int64_t plane_words = seg_word_count(job);
    const seg_pull_words words = {
        job->pulls + (SEG_NO_DIRECTION - (window->flat ? SEG_FLAT_DIRECTIONS : 0)) * plane_words +
            seg_word_index(job, seg_place_at(word.column, 0, word.z)),
        plane_words, word.y, job->box.size[1]};
    return words;
}

/* A load that nothing needs is left out. */
SEG_RULE seg_lanes seg_load_pull(seg_pull_words words, int direction, seg_lanes wanted) {
    const seg_word *column = words.column + (direction - SEG_NO_DIRECTION) * words.plane_words;
    return seg_nonzero_lanes(wanted) != 0 ? seg_lanes_load_clamped(column, words.y, words.height)
                                          : wanted;
}

SEG_RULE seg_lanes seg_within(const seg_word *region, int index, seg_lanes bits) {
    return region ? bits & seg_lanes_load(region + index) : bits;
}

/* Dilates by a 3x3x3, along x, y and z in turn. Each step stays in `region`, so none crosses a
 * slanting wall. `flip` is all ones to dilate the background instead. */
SEG_RULE seg_lanes seg_dilate(const seg_window *window, const seg_word *region, int index,
                              int open_axes, seg_word flip) {
    const seg_word along_x = (open_axes & 1) != 0 ? ~(seg_word)0 : 0;
    seg_lanes cube = {};
    SEG_UNROLL_EVERYWHERE
    for (int dz = -1; dz <= 1; dz++) {
        if (dz != 0 && (window->flat || (open_axes & 4) == 0))
            continue;
        const int middle = index + dz * SEG_WINDOW_ROWS;
        seg_lanes square = {};
        SEG_UNROLL_EVERYWHERE
        for (int dy = -1; dy <= 1; dy++) {
            const seg_lanes row = seg_lanes_load(window->now + middle + dy) ^ flip;
            if (dy == 0 || (open_axes & 2) != 0)
                square |= seg_within(region, middle + dy, row | ((row << 1 | row >> 1) & along_x));
        }
        cube |= seg_within(region, middle, square);
    }
    return seg_within(region, index, cube) ^ flip;
}

/* The pull's differences are one-sided at an edge, whatever the border. */
SEG_RULE void seg_inflate(const seg_job *job, const seg_pass *pass, seg_window *window) {
    const seg_extent extent = seg_window_begin_stage(job, window);
    const seg_word repeat = seg_repeats(job, SEG_BORDER_REPLICATE, 0);
    const int open_axes = seg_open_axes(job, pass->iteration);
    const seg_word *region = job->edges.balloon > 0 ? window->region : nullptr;
    const seg_word flip = job->edges.balloon < 0 ? ~(seg_word)0 : 0;
    SEG_FOR_EACH_SHARED (i, extent.begin, extent.end, SEG_LANES) {
        seg_lanes bits = seg_lanes_load(window->now + i);
        const seg_lanes flips =
            (bits ^ seg_dilate(window, region, i, open_axes, flip)) & window->in_image;
        bits ^= flips & seg_load_pull(seg_pulls_at(job, window, i), SEG_NO_DIRECTION, flips);
        seg_lanes_store(window->next + i, SEG_WITH_X_BORDER(bits, window->in_image, repeat));
    }
    seg_window_end_stage(job, window, SEG_BORDER_REPLICATE);
}

/* The voxels where the mask falls, is level and rises along an axis. */
SEG_RULE void seg_sort_slopes(seg_lanes before, seg_lanes after, seg_lanes slopes[3]) {
    slopes[0] = before & ~after;
    slopes[1] = ~(before ^ after);
    slopes[2] = after & ~before;
}

/* A voxel can only flip, so those outside need the plane of their direction, and those inside the
 * opposite one. That is the same as mirroring the slopes of those inside. */
SEG_RULE seg_lanes seg_pulled_voxels(const seg_job *job, const seg_window *window, int index,
                                     seg_lanes front) {
    const seg_word *centre = window->now + index;
    const int slice = window->flat ? 0 : SEG_WINDOW_ROWS;
    const seg_lanes own = seg_lanes_load(centre);
    seg_lanes slopes[3][3];
    seg_sort_slopes(own << 1 ^ own, own >> 1 ^ own, slopes[0]);
    seg_sort_slopes(seg_lanes_load(centre - 1) ^ own, seg_lanes_load(centre + 1) ^ own, slopes[1]);
    seg_sort_slopes(seg_lanes_load(centre - slice) ^ own, seg_lanes_load(centre + slice) ^ own,
                    slopes[2]);
    const seg_pull_words words = seg_pulls_at(job, window, index);
    seg_lanes pulled = {};
    SEG_UNROLL_EVERYWHERE
    for (int dz = 0; dz < 3; dz++) {
        if (window->flat && dz != 1)
            continue;
        /* Apart from their use, a GPU's loads overlap. */
        seg_lanes voxels[9];
        seg_lanes pulls[9];
        SEG_UNROLL_EVERYWHERE
        for (int i = 0; i < 9; i++) {
            voxels[i] = front & slopes[0][i % 3] & slopes[1][i / 3] & slopes[2][dz];
            pulls[i] = seg_load_pull(words, 9 * dz + i, voxels[i]);
        }
        SEG_UNROLL_EVERYWHERE
        for (int i = 0; i < 9; i++)
            pulled |= voxels[i] & pulls[i];
    }
    return pulled;
}

SEG_RULE void seg_pull(const seg_job *job, seg_window *window) {
    const seg_extent extent = seg_window_begin_stage(job, window);
    const seg_word repeat = seg_repeats(job, job->border, 0);
    SEG_FOR_EACH_SHARED (i, extent.begin, extent.end, SEG_LANES) {
        seg_lanes bits = seg_lanes_load(window->now + i);
        const seg_lanes front = seg_within(
            window->region, i, seg_front(window->now + i, window->flat) & window->in_image);
        const int row = seg_window_row(window, i);
        if (row + SEG_LANES > extent.first_row && row < extent.end_row &&
            seg_nonzero_lanes(front) != 0)
            bits ^= seg_pulled_voxels(job, window, i, front);
        seg_lanes_store(window->next + i, SEG_WITH_X_BORDER(bits, window->in_image, repeat));
    }
    seg_window_end_stage(job, window, job->border);
}

SEG_RULE void seg_geodesic_tile(const seg_job *job, const seg_pass *pass, seg_place tile, bool flat,
                                seg_window_memory *memory, seg_tally *tally) {
    seg_window window = seg_window_around(job, tile, pass->stages, flat, memory);
    const int first = pass->first_stage + seg_first_geodesic_stage(job);
    const seg_border border = first == SEG_PULL_STAGE ? SEG_BORDER_REPLICATE : job->border;
    if (seg_window_load(job, &window, pass->from, border)) {
        if (window.region && first == SEG_BALLOON_STAGE)
            seg_window_apply_border(job, &window, window.region, SEG_BORDER_REPLICATE);
        for (int stage = first; stage < first + pass->stages; stage++) {
            if (stage == SEG_BALLOON_STAGE)
                seg_inflate(job, pass, &window);
            else if (stage == SEG_PULL_STAGE)
                seg_pull(job, &window);
            else
                seg_window_smooth(job, &window, pass->iteration, stage - SEG_FIRST_SMOOTHING_STAGE);
        }
    }
    seg_commit_tile(job, pass, tile, &window, tally);
}

SEG_RULE void seg_geodesic_visit(const seg_job *job, const seg_pass *pass, seg_place tile,
                                 seg_window_memory *memory, seg_tally *tally) {
    if (seg_is_flat(job))
        seg_geodesic_tile(job, pass, tile, true, memory, tally);
    else
        seg_geodesic_tile(job, pass, tile, false, memory, tally);
}

SEG_RULE void seg_geodesic_conclude(const seg_job *job, seg_state *state) {
    seg_conclude_iteration(job, state);
    state->force_changed = job->period > 1 && seg_open_axes(job, state->iteration) !=
                                                  seg_open_axes(job, state->iteration - 2);
}

#endif
