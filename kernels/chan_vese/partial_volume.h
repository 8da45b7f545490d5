/* With three or more phases, a blurred edge between two of them passes through the levels of those
 * in between. These passes move such voxels to the nearer side. The first reads the guide and
 * writes two bit planes, and the second reads those and writes the guide. */
#ifndef SEG_PARTIAL_VOLUME_H
#define SEG_PARTIAL_VOLUME_H

#include "data_term.h"
#include "tally.h"

/* The planes of mask[1] that hold the voxels which move to a lower and to a higher phase. */
enum { SEG_MOVES_DOWN, SEG_MOVES_UP };

/* Whether the guide rises steadily through the voxel at `center`, from below its phase's mean to
 * above it. A layer of that phase would show a plateau on one side. */
SEG_RULE bool seg_is_on_slope(const int32_t mean[3], const uint16_t *center, ptrdiff_t stride) {
    const int low = seg_min(center[-stride], center[stride]);
    const int high = seg_max(center[-stride], center[stride]);
    return low != SEG_NO_LEVEL && 6 * seg_min(*center - low, high - *center) > mean[2] - mean[0] &&
           8 * (mean[1] - low) > mean[1] - mean[0] && 8 * (high - mean[1]) > mean[2] - mean[1];
}

/* The means of the phase below a voxel's, of its own, and of that above. */
SEG_RULE const int32_t *seg_get_adjacent_means(const seg_job *job, const seg_labels *labels,
                                               int bit) {
    return job->plan.first_mean + seg_clamp(seg_label_at(labels, bit) - 1, 0, SEG_MAX_PHASES - 3);
}

/* The voxels of a word that have a face neighbor in another phase, in mask[0]. */
SEG_RULE seg_word seg_find_phase_boundary(const seg_job *job, seg_place word) {
    seg_word boundary = 0;
    for (int plane = 0; plane < job->planes; plane++) {
        const seg_word *bits = job->mask[0] + plane * seg_word_count(job);
        const seg_word widened = seg_widened_word(job, bits, word);
        boundary |= (widened >> 1 ^ widened) | (widened >> 1 ^ widened >> 2);
        SEG_UNROLL
        for (int i = 0; i < 4; i++) {
            const int y = seg_clamp(word.y + (i == 0) - (i == 1), 0, job->box.size[1] - 1);
            const int z = seg_clamp(word.z + (i == 2) - (i == 3), 0, job->box.size[2] - 1);
            boundary |= widened >> 1 ^ bits[seg_word_index(job, seg_place_at(word.column, y, z))];
        }
    }
    return boundary & seg_region_bits(job, word);
}

SEG_RULE void seg_find_partial_volume_visit(const seg_job *job, const seg_pass *pass,
                                            seg_place word, seg_tally *tally) {
    const seg_labels labels = seg_load_labels(job, job->mask[0], word);
    seg_word candidates = seg_find_phase_boundary(job, word) & ~seg_voxels_labelled(&labels, 0) &
                          ~seg_voxels_labelled(&labels, job->plan.phases - 1);
    seg_labels moves = {{0}};
    SEG_FOR_EACH_BIT (bit, candidates) {
        const int position[3] = {seg_first_x(word) + bit, word.y, word.z};
        const uint16_t *center = seg_levels_at(job, position[0], word.y, word.z);
        const int32_t *mean = seg_get_adjacent_means(job, &labels, bit);
        bool is_on_slope = false;
        SEG_UNROLL
        for (int axis = 0; axis < 3; axis++)
            is_on_slope |= position[axis] > 0 && position[axis] + 1 < job->box.size[axis] &&
                           seg_is_on_slope(mean, center, job->levels.stride[axis] / 2);
        const bool is_high = 2 * *center > mean[0] + mean[2];
        moves.plane[SEG_MOVES_DOWN] |= (seg_word)(is_on_slope && !is_high) << bit;
        moves.plane[SEG_MOVES_UP] |= (seg_word)(is_on_slope && is_high) << bit;
    }
    seg_store_labels(job, job->mask[1], SEG_MOVES_UP + 1, word, &moves);
}

SEG_RULE void seg_move_partial_volume_visit(const seg_job *job, const seg_pass *pass,
                                            seg_place word, seg_tally *tally) {
    const seg_labels labels = seg_load_labels(job, job->mask[0], word);
    const seg_labels moves = seg_load_labels(job, job->mask[1], word);
    uint16_t *levels = seg_levels_at(job, seg_first_x(word), word.y, word.z);
    seg_word voxels = moves.plane[SEG_MOVES_DOWN] | moves.plane[SEG_MOVES_UP];
    SEG_FOR_EACH_BIT (bit, voxels) {
        const int32_t *mean = seg_get_adjacent_means(job, &labels, bit);
        levels[bit] = (uint16_t)seg_clamp(mean[seg_has_bit(moves.plane[SEG_MOVES_UP], bit) ? 2 : 0],
                                          1, SEG_TOP_LEVEL);
    }
}

#endif
