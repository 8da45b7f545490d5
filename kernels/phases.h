/* What the sums say about the two phases. Means are compared as cross products and never divided:
 * equal products round equally, so an exact tie is seen as one at any scale of the samples. */
#ifndef SEG_PHASES_H
#define SEG_PHASES_H

#include "levels.h"

SEG_RULE seg_moments seg_rest_of(const seg_state *state, seg_moments phase) {
    const seg_moments rest = {state->region.count - phase.count, state->region.sum - phase.sum};
    return rest;
}

SEG_RULE seg_moments seg_outside(const seg_state *state, int iteration) {
    return seg_rest_of(state, state->inside[iteration & 1]);
}

SEG_RULE int seg_compare(double a, double b) {
    return (a > b) - (a < b);
}

/* 0 if the means are equal or a phase is empty. */
SEG_RULE int seg_compare_means(seg_moments a, seg_moments b) {
    return seg_compare((double)a.sum * (double)b.count, (double)b.sum * (double)a.count);
}

/* 1 if the set bits are the foreground, -1 if the clear ones are, and 0 if there is none because
 * neither phase is the brighter. */
SEG_RULE int seg_polarity(const seg_job *job, const seg_state *state, int iteration) {
    if (job->foreground == SEG_FOREGROUND_START)
        return 1;
    const int brighter =
        seg_compare_means(state->inside[iteration & 1], seg_outside(state, iteration));
    return job->foreground == SEG_FOREGROUND_BRIGHT ? brighter : -brighter;
}

#endif
