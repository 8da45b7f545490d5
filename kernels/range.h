/* The robust range: from the lowest to the highest value that two voxels with a common face both
 * reach. That drops hot and dead pixels, and keeps objects however sparse they are, which a
 * percentile would not. Its halo is 1. */
#ifndef SEG_RANGE_H
#define SEG_RANGE_H

#include "row.h"
#include "tally.h"

/* The tally takes maxima, so the low ends are kept negated. */
enum { SEG_PAIR_LOW, SEG_PAIR_HIGH, SEG_ANY_LOW, SEG_ANY_HIGH, SEG_RANGE_VALUES };

/* Orders doubles as integers. It is its own inverse. */
SEG_RULE int64_t seg_reorder(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

SEG_RULE void seg_raise(int64_t *key, double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    *key = seg_merge_values(SEG_MERGE_MAX, *key, seg_reorder(bits));
}

SEG_RULE double seg_raised(int64_t key) {
    const int64_t bits = seg_reorder(key);
    double value;
    memcpy(&value, &bits, sizeof value);
    return key == seg_merge_identity(SEG_MERGE_MAX) ? -HUGE_VAL : value;
}

typedef struct seg_range {
    double low;
    double high;
} seg_range;

SEG_RULE seg_range seg_range_of_pairs(const int64_t totals[]) {
    const seg_range pairs = {-seg_raised(totals[SEG_PAIR_LOW]), seg_raised(totals[SEG_PAIR_HIGH])};
    return pairs;
}

/* What a pass over the range is, as constants that the compiler can fold. */
typedef struct seg_pairing {
    const seg_view *view;
    bool holds_levels;
    bool diagonals; /* voxels that share a corner are a pair too, so a thin slanting line counts */
} seg_pairing;

SEG_RULE double seg_paired_value(const seg_job *job, seg_pairing pairing, int x, int y, int z) {
    if (!pairing.holds_levels)
        return seg_value(pairing.view, x, y, z);
    const seg_row row = seg_row_at(job, pairing.view, x, y, z);
    return (int)(seg_row_level(&row, 0) - row.zero_level);
}

/* chan-vese, whose passes have diagonals, leaves out the values beyond the job's range. */
SEG_RULE bool seg_is_value_counted(const seg_job *job, seg_pairing pairing, double value) {
    return pairing.diagonals ? value >= job->range[0] && value <= job->range[1]
                             : seg_is_finite(value);
}

/* Widens `around` by the voxel at place `i` of the 3x3x3 around x, y, z. */
SEG_RULE void seg_range_add_neighbour(const seg_job *job, seg_pairing pairing, int x, int y, int z,
                                      int i, seg_range *around) {
    x += i % 3 - 1;
    y += i / 3 % 3 - 1;
    z += i / 9 - 1;
    if (!seg_in_box(job, x, y, z))
        return;
    const double value = seg_paired_value(job, pairing, x, y, z);
    if ((!job->region || seg_in_region(job, x, y, z)) &&
        seg_is_value_counted(job, pairing, value)) {
        around->low = value < around->low ? value : around->low;
        around->high = value > around->high ? value : around->high;
    }
}

SEG_RULE void seg_range_add_voxel(const seg_job *job, seg_pairing pairing, int x, int y, int z,
                                  seg_tally *tally) {
    const double value = seg_paired_value(job, pairing, x, y, z);
    const seg_range so_far = seg_range_of_pairs(tally->value);
    if (!seg_is_value_counted(job, pairing, value) || (value >= so_far.low && value <= so_far.high))
        return;
    seg_raise(&tally->value[SEG_ANY_LOW], -value);
    seg_raise(&tally->value[SEG_ANY_HIGH], value);
    /* Both voxels of a pair that widens the range come here, so each looks only forward: at the
     * second half of the 3x3x3, in which 14, 16 and 22 share a face with the middle. */
    seg_range around = {HUGE_VAL, -HUGE_VAL};
    if (pairing.holds_levels) {
        SEG_UNROLL /* so that a GPU's loads overlap */
        for (int i = 14; i < 27; i++)
            if (pairing.diagonals || i == 14 || i == 16 || i == 22)
                seg_range_add_neighbour(job, pairing, x, y, z, i, &around);
    } else {
        SEG_KEEP_LOOP
        for (int i = 14; i < 27; i += pairing.diagonals ? 1 : 2 * i - 26)
            seg_range_add_neighbour(job, pairing, x, y, z, i, &around);
    }
    if (around.low > around.high)
        return;
    seg_raise(&tally->value[SEG_PAIR_LOW], -(value > around.low ? value : around.low));
    seg_raise(&tally->value[SEG_PAIR_HIGH], value < around.high ? value : around.high);
}

/* Only a voxel outside the range so far can widen it. */
SEG_RULE seg_word seg_outliers(const seg_job *job, seg_pairing pairing, seg_place word,
                               seg_range so_far) {
    const seg_word core = seg_core_bits(job, word);
    if (!(so_far.low <= so_far.high))
        return pairing.holds_levels ? core : core & seg_share_bits();
    if (pairing.holds_levels) {
        const seg_row row = seg_row_of_word(job, pairing.view, word);
        const int zero = (int)row.zero_level;
        return core &
               ~seg_row_match(&row, core,
                              seg_interval_of((int)so_far.low + zero, (int)so_far.high + zero));
    }
    double values[SEG_SHARE];
    seg_share_values(job, pairing.view, seg_first_x(word), word.y, word.z, values);
    return core & seg_share_outside(values, so_far.low, so_far.high);
}

SEG_RULE void seg_range_add_word(const seg_job *job, seg_pairing pairing, seg_place word,
                                 seg_tally *tally) {
    seg_word outliers = seg_outliers(job, pairing, word, seg_range_of_pairs(tally->value));
    if (outliers != 0)
        outliers &= seg_region_bits(job, word);
    SEG_FOR_EACH_BIT (bit, outliers)
        seg_range_add_voxel(job, pairing, seg_first_x(word) + bit, word.y, word.z, tally);
}

SEG_RULE void seg_range_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                              seg_tally *tally) {
    const seg_pairing pairing = {&job->source, false, false};
    seg_range_add_word(job, pairing, word, tally);
}

/* The same for a source whose samples are its levels. */
SEG_RULE void seg_own_range_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                  seg_tally *tally) {
    const seg_pairing pairing = {&job->source, true, false};
    seg_range_add_word(job, pairing, word, tally);
}

/* Diagonals make an outlier costly. So a first pass over a few rows can give all threads a start.
 */
SEG_RULE void seg_projected_range_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                        seg_tally *tally) {
    if (pass->row_period > 1 &&
        ((unsigned)word.y + 5U * (unsigned)word.z) % (unsigned)pass->row_period != 0)
        return;
    SEG_UNROLL
    for (int i = 0; i < SEG_RANGE_VALUES; i++)
        tally->value[i] =
            seg_merge_values(SEG_MERGE_MAX, tally->value[i], job->plan.range_so_far[i]);
    const seg_pairing pairing = {&job->projection, false, true};
    seg_range_add_word(job, pairing, word, tally);
}

SEG_RULE void seg_own_projected_range_visit(const seg_job *job, const seg_pass *pass,
                                            seg_place word, seg_tally *tally) {
    const seg_pairing pairing = {&job->source, true, true};
    seg_range_add_word(job, pairing, word, tally);
}

SEG_RULE seg_range seg_robust_range(const int64_t totals[]) {
    const seg_range pairs = seg_range_of_pairs(totals);
    /* For images in which isolated voxels are all the contrast there is, or no voxel counts. */
    const seg_range any = {-seg_raised(totals[SEG_ANY_LOW]), seg_raised(totals[SEG_ANY_HIGH])};
    const seg_range none = {0, 0};
    return pairs.low < pairs.high ? pairs : any.low <= any.high ? any : none;
}

SEG_RULE void seg_range_conclude(const seg_job *job, seg_state *state) {
    const seg_range found = seg_robust_range(state->totals);
    const double low =
        seg_is_finite(job->clamp[0]) ? job->clamp[0] : fmin(found.low, job->clamp[1]);
    const double high = seg_is_finite(job->clamp[1]) ? job->clamp[1] : fmax(found.high, low);
    if (!seg_is_narrow(job->source.type) || job->is_clamped)
        state->scale = seg_scale_over(low, high, SEG_TOP_LEVEL);
    state->histogram_first = (uint32_t)seg_level_of(&state->scale, low);
    state->histogram_span = (uint32_t)seg_level_of(&state->scale, high) - state->histogram_first;
    const uint64_t span = (uint64_t)seg_max((int)state->histogram_span, 1);
    state->bins_per_level = (((uint64_t)(SEG_BINS - 1) << 32) + span - 1) / span;
}

#endif
