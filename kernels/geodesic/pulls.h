/* Solves the edges' pull before the first iteration, which leaves iterations nothing but bits.
 *
 * A voxel joins where the gradients of the edge map and of the mask agree, and leaves where they
 * oppose each other. The mask's gradient is one of 27 directions (9 in 2D), so a plane for each
 * says where it agrees. The middle one, which is no direction, says where the balloon acts. These
 * planes' words hold their neighbours' voxels too, as a window's do. */
#ifndef SEG_PULLS_H
#define SEG_PULLS_H

#include "source.h"
#include "tally.h"

/* Directions count x fastest, from -1,-1,-1. */
constexpr int SEG_DIRECTIONS = 27;
constexpr int SEG_FLAT_DIRECTIONS = 9;
constexpr int SEG_NO_DIRECTION = 13;

/* The voxels that one thread of a crew takes. */
constexpr int SEG_RUN = 64 / SEG_CREW;

SEG_RULE int seg_first_direction(const seg_job *job) {
    return seg_is_flat(job) ? SEG_FLAT_DIRECTIONS : 0;
}

/* The edge map around a few voxels: before and after them along x, y and z, and then their own. */
constexpr int SEG_OWN_EDGES = 6;
constexpr int SEG_STENCIL = 7;
constexpr int SEG_STENCIL_VOXELS = SEG_CREW == 1 ? SEG_RUN : 1;

/* Beyond the box the map repeats the nearest voxel. */
SEG_RULE void seg_load_stencil(const seg_job *job, seg_place word, int x,
                               double values[SEG_STENCIL][SEG_STENCIL_VOXELS]) {
    const seg_view *map = &job->edge_map;
    const int32_t *size = job->box.size;
    const char *own = seg_voxel_address(map, 0, word.y, word.z);
    const char *rows[SEG_STENCIL] = {own,
                                     own,
                                     own - (word.y > 0 ? map->stride[1] : 0),
                                     own + (word.y + 1 < size[1] ? map->stride[1] : 0),
                                     own - (word.z > 0 ? map->stride[2] : 0),
                                     own + (word.z + 1 < size[2] ? map->stride[2] : 0),
                                     own};
#ifdef __CUDACC__
    seg_with_type(map->type, [&](auto type) {
        SEG_UNROLL
        for (int row = 0; row < SEG_STENCIL; row++)
            values[row][0] = (double)*(
                decltype(type))(rows[row] + seg_clamp(x + (row == 1) - (row == 0), 0, size[0] - 1) *
                                                map->stride[0]);
    });
#else
    for (int row = 0; row < SEG_STENCIL; row++)
        seg_read_clamped(map, rows[row], size[0], x + (row == 1) - (row == 0), SEG_STENCIL_VOXELS,
                         values[row]);
#endif
}

/* At an end of the axis both gradients are one-sided, and so twice what is taken here. */
SEG_RULE double seg_gradient_weight(const seg_job *job, int axis, int position) {
    const double weight = job->edges.pull_weights[axis];
    const bool is_end = (position == 0) | (position == job->box.size[axis] - 1);
    return is_end ? 4 * weight : weight;
}

SEG_RULE seg_reals seg_edge_rise(const seg_job *job, const double *before, const double *after) {
    return seg_at_most(seg_reals_load(after), job->edges.ceiling) -
           seg_at_most(seg_reals_load(before), job->edges.ceiling);
}

SEG_RULE seg_reals seg_add_step(seg_reals sum, int step, seg_reals gradient) {
    return step == 0 ? sum : step > 0 ? sum + gradient : sum - gradient;
}

/* A thread's runs of all planes, packed so that they fit a GPU's registers. */
constexpr int SEG_RUN_WORDS = (SEG_DIRECTIONS + SEG_CREW - 1) / SEG_CREW;

SEG_RULE void seg_add_to_run(seg_word runs[SEG_RUN_WORDS], int direction, seg_word bits) {
    runs[direction / SEG_CREW] |= bits << direction % SEG_CREW * SEG_RUN;
}

/* Puts lanes of voxels in front of the runs. NaN pulls neither way, and stops the balloon. */
SEG_RULE void seg_add_pulls(const seg_job *job, const seg_reals gradient[3], seg_reals own,
                            bool flat, seg_word runs[SEG_RUN_WORDS]) {
    const seg_reals zeros = {};
    SEG_UNROLL_EVERYWHERE
    for (int i = 0; i < SEG_RUN_WORDS; i++)
        runs[i] <<= SEG_LANES;
    seg_add_to_run(runs, SEG_NO_DIRECTION, seg_lanes_above(own, job->edges.balloon_above));
    SEG_UNROLL_EVERYWHERE
    for (int direction = SEG_NO_DIRECTION + 1; direction < SEG_DIRECTIONS; direction++) {
        if (flat && direction / 9 > 1)
            break;
        const seg_reals pull = seg_add_step(seg_add_step(direction / 9 > 1 ? gradient[2] : -zeros,
                                                         direction / 3 % 3 - 1, gradient[1]),
                                            direction % 3 - 1, gradient[0]);
        seg_add_to_run(runs, direction, seg_lanes_above(pull, 0));
        seg_add_to_run(runs, SEG_DIRECTIONS - 1 - direction, seg_lanes_above(-pull, 0));
    }
}

SEG_RULE void seg_solve_pulls(const seg_job *job, seg_place word, int x,
                              seg_word runs[SEG_RUN_WORDS]) {
    double values[SEG_STENCIL][SEG_STENCIL_VOXELS];
    double weights[SEG_STENCIL_VOXELS];
    seg_load_stencil(job, word, x, values);
    for (int i = 0; i < SEG_STENCIL_VOXELS; i++)
        weights[i] = seg_gradient_weight(job, 0, x + i);
    for (int i = SEG_STENCIL_VOXELS - SEG_LANES; i >= 0; i -= SEG_LANES) {
        const seg_reals gradient[3] = {
            seg_edge_rise(job, values[0] + i, values[1] + i) * seg_reals_load(weights + i),
            seg_edge_rise(job, values[2] + i, values[3] + i) * seg_gradient_weight(job, 1, word.y),
            seg_edge_rise(job, values[4] + i, values[5] + i) * seg_gradient_weight(job, 2, word.z)};
        seg_add_pulls(job, gradient, seg_reals_load(values[SEG_OWN_EDGES] + i), seg_is_flat(job),
                      runs);
    }
}

/* Items are words. They run along y for a band of rows, as the planes do, and then along x, as the
 * map does. */
constexpr int SEG_PULL_BAND = 32;

SEG_RULE int64_t seg_pull_items(const seg_job *job) {
    return (int64_t)job->tiles[0] * seg_divide_up(job->box.size[1], SEG_PULL_BAND) * SEG_PULL_BAND *
           job->box.size[2];
}

SEG_RULE void seg_pulls_visit(const seg_job *job, const seg_pass *pass, int64_t item,
                              seg_tally *tally) {
    const int bands = seg_divide_up(job->box.size[1], SEG_PULL_BAND);
    const int64_t band = item / SEG_PULL_BAND / job->tiles[0];
    const seg_place word = seg_place_at((int)(item / SEG_PULL_BAND % job->tiles[0]),
                                        (int)(band % bands * SEG_PULL_BAND + item % SEG_PULL_BAND),
                                        (int)(band / bands));
    if (word.y >= job->box.size[1])
        return;
    const int x = seg_first_x(word) - SEG_MAX_STAGES + seg_crew_rank() * SEG_RUN;
    /* A band's rows lie too far apart for a CPU to foresee. */
    for (int i = 0; i < 9; i++)
        SEG_PREFETCH(seg_voxel_address(&job->edge_map, x + i % 3 * SEG_RUN / 2, word.y + 3,
                                       word.z + i / 3 - 1));
    seg_word runs[SEG_RUN_WORDS] = {};
    SEG_KEEP_LOOP
    for (int i = SEG_RUN - SEG_STENCIL_VOXELS; i >= 0; i -= SEG_STENCIL_VOXELS)
        if (x + i < job->box.size[0])
            seg_solve_pulls(job, word, x + i, runs);
    const int first = seg_first_direction(job);
    char *stored = (char *)(job->pulls + seg_word_index(job, word)) + seg_crew_rank() * SEG_RUN / 8;
    SEG_UNROLL_EVERYWHERE
    for (int direction = 0; direction < SEG_DIRECTIONS; direction++) {
        if (direction < first || direction >= SEG_DIRECTIONS - first)
            continue;
        const seg_word run = runs[direction / SEG_CREW] >> direction % SEG_CREW * SEG_RUN;
        memcpy(stored, &run, SEG_RUN / 8);
        stored += seg_word_count(job) * sizeof(seg_word);
    }
}

#endif
