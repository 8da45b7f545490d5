/* Chan and Vese's data term: a voxel in a phase costs (level - mean)^2, and the area term adds a
 * constant in phase 1. */
#ifndef SEG_DATA_TERM_H
#define SEG_DATA_TERM_H

#include "labels.h"
#include "row.h"

/* Below 2^34 in size, since means lie within 2^15 of the levels' range. */
SEG_RULE int64_t seg_data_cost(const seg_data_term *term, int phase, int level) {
    const int64_t distance = level - term->mean[phase];
    return distance * distance + (phase == 1 ? term->area_cost : 0);
}

SEG_RULE int64_t seg_divide_down(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

/* The levels that cost least in `phase`. A tie goes to the lower phase. */
SEG_RULE seg_interval seg_preferred_levels(const seg_data_term *term, int phases, int phase) {
    int64_t first = 0;
    int64_t last = SEG_TOP_LEVEL;
    for (int other = 0; other < phases; other++) {
        /* It wins where slope * level > handicap. */
        const int64_t slope = 2 * (int64_t)(term->mean[phase] - term->mean[other]);
        const int64_t handicap =
            seg_data_cost(term, phase, 0) - seg_data_cost(term, other, 0) - (other >= phase);
        const int64_t from = slope > 0 ? seg_divide_down(handicap, slope) + 1 : 0;
        const int64_t to = slope < 0                   ? seg_divide_down(-handicap - 1, -slope)
                           : slope > 0 || handicap < 0 ? last
                                                       : -1;
        first = from > first ? from : first;
        last = to < last ? to : last;
    }
    return first > last ? seg_interval_of(0, -1) : seg_interval_of((int)first, (int)last);
}

SEG_RULE void seg_solve_data_term(seg_data_term *term, int phases) {
    for (int phase = 1; phase < phases; phase++)
        term->preferred[phase] = seg_preferred_levels(term, phases, phase);
}

/* The area term that puts the dividing level at the balance, for the means as they stand. */
SEG_RULE int64_t seg_area_cost(const seg_plan *plan, const seg_data_term *term) {
    const double contrast = term->mean[1] - term->mean[0];
    return (int64_t)((2 * plan->balance - 1) * contrast * contrast);
}

/* Rounded to the nearest multiple of the plan's step, which is the cheapest among those. Coarse
 * means soon stand still, and then quiet tiles can sleep. Returns whether any has moved. */
SEG_RULE bool seg_update_means(const seg_plan *plan, seg_state *state) {
    bool moved = false;
    for (int phase = 0; plan->mean_step > 0 && phase < plan->phases; phase++) {
        const seg_phase_sums *sums = &state->phase[phase];
        if (sums->count == 0)
            continue;
        const int64_t unit = sums->count * plan->mean_step;
        const int32_t first = plan->first_mean[phase];
        const int32_t mean = seg_clamp((int32_t)((sums->guide + unit / 2) / unit) * plan->mean_step,
                                       first - plan->mean_leeway, first + plan->mean_leeway);
        moved |= mean != state->data_term.mean[phase];
        state->data_term.mean[phase] = mean;
    }
    return moved;
}

/* The phase that the data alone gives each of the `wanted` voxels. */
SEG_RULE seg_labels seg_preferred_labels(const seg_job *job, const seg_data_term *term,
                                         seg_place word, seg_word wanted, int phases) {
    const seg_row row = seg_row_of_guide(job, word);
    seg_labels labels = {{0}};
    for (int phase = 1; phase < phases; phase++)
        seg_set_labels(&labels, seg_row_match(&row, wanted, term->preferred[phase]), phase);
    return labels;
}

#endif
