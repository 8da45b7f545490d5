/* Chan-Vese's data term: a voxel goes to the phase with the smaller lambda * (level - mean)^2. That
 * is solved for the level once an iteration, which leaves voxels one integer comparison. */
#ifndef SEG_REGION_FORCE_H
#define SEG_REGION_FORCE_H

#include "phases.h"

typedef struct seg_phase {
    seg_moments moments;
    double lambda;
} seg_phase;

/* The cost of `level` in a phase, times the square of both counts. */
SEG_RULE double seg_cost(seg_phase phase, seg_phase other, int level) {
    const double distance =
        (double)(level * phase.moments.count - phase.moments.sum) * (double)other.moments.count;
    return phase.lambda * (distance * distance);
}

SEG_RULE int seg_compare_costs(seg_phase a, seg_phase b, int level) {
    return seg_compare(seg_cost(a, b, level), seg_cost(b, a, level));
}

SEG_RULE int seg_nearest_level(double level, int top) {
    return level <= 0 ? 0 : level >= top ? top : (int)(level + 0.5);
}

/* The heavier phase wins between two roots around its mean; with equal weights one is at infinity.
 * The level nearest each root is decided by its costs, so a root's rounding does no harm. */
SEG_RULE seg_force seg_heavier_phase_force(seg_phase heavy, seg_phase light, int top) {
    const double a = sqrt(heavy.lambda);
    const double b = sqrt(light.lambda);
    const int side = seg_compare_means(heavy.moments, light.moments);
    seg_force force = {seg_interval_of(0, -1), seg_interval_of(0, top)};
    if (heavy.moments.count == 0 || light.moments.count == 0 || a == 0 || (a == b && side == 0))
        return force;

    const double mean = (double)heavy.moments.sum / (double)heavy.moments.count;
    const double gap = mean - (double)light.moments.sum / (double)light.moments.count;
    const int near_root = seg_nearest_level(mean - gap * b / (a + b), top);
    const int far_root =
        a == b ? (side > 0 ? top : 0) : seg_nearest_level(mean + gap * b / (a - b), top);
    const int first = seg_min(near_root, far_root);
    const int last = seg_max(near_root, far_root);
    const int at_first = seg_compare_costs(heavy, light, first);
    const int at_last = seg_compare_costs(heavy, light, last);
    force.joins = seg_interval_of(first + (at_first >= 0), last - (at_last >= 0));
    force.holds = seg_interval_of(first + (at_first > 0), last - (at_last > 0));
    return force;
}

/* lambda_in weighs the foreground, whether its bits are the set or the clear ones. */
SEG_RULE seg_force seg_region_force(const seg_job *job, const seg_state *state) {
    const seg_type type = job->levels.type;
    const int top = (int)seg_level_count(type) - 1;
    const bool inverted = seg_polarity(job, state, state->iteration) < 0;
    const seg_phase inside = {state->inside[state->iteration & 1],
                              inverted ? job->lambda_out : job->lambda_in};
    const seg_phase outside = {seg_outside(state, state->iteration),
                               inverted ? job->lambda_in : job->lambda_out};
    if (inside.lambda >= outside.lambda)
        return seg_heavier_phase_force(inside, outside, top);
    const seg_force outward = seg_heavier_phase_force(outside, inside, top);
    const seg_force force = {seg_complement(outward.holds, type),
                             seg_complement(outward.joins, type)};
    return force;
}

/* Sets the force for the next iteration, and notes whether it is that of two iterations before. */
SEG_RULE void seg_update_region_force(const seg_job *job, seg_state *state) {
    const seg_force force = seg_region_force(job, state);
    seg_force *slot = &state->force[state->iteration & 1];
    state->force_changed = !seg_same_interval(force.joins, slot->joins) ||
                           !seg_same_interval(force.holds, slot->holds);
    *slot = force;
}

#endif
