/* A background is the commoner phase, surrounds the objects, and varies by little but noise. */
#include "polarity.h"

#include "chan_vese/samples.h"

enum { RING_COUNT = 64 };

/* The bright phase's fraction of the outermost eighth of the samples. z is left out, since the
 * first and last slices of a scan cut through its subject. */
static double get_bright_border_fraction(const seg_plan *plan, const seg_survey *survey,
                                         double threshold) {
    int counts[RING_COUNT] = {};
    int bright_counts[RING_COUNT] = {};
    int total = 0;
    const int sample_count = seg_guide_sample_count(&plan->bounds);
    for (int i = 0; i < sample_count; i++) {
        int position[3];
        seg_sample_position(plan, i, sample_count, position);
        int ring = 0;
        for (int axis = 0; axis < (seg_is_volume(&plan->bounds) ? 2 : 3); axis++) {
            const int64_t size = plan->bounds.size[axis];
            const int64_t offset = 2 * (int64_t)(position[axis] - plan->bounds.begin[axis]) + 1;
            ring = seg_max(ring, (int)(llabs(offset - size) * RING_COUNT / size));
        }
        counts[ring] += survey->samples[i] != SEG_NO_LEVEL;
        bright_counts[ring] += survey->samples[i] > threshold;
        total += survey->samples[i] != SEG_NO_LEVEL;
    }
    int count = 0;
    int bright_count = 0;
    for (int ring = RING_COUNT - 1; ring >= 0 && 8 * count < total; ring--) {
        count += counts[ring];
        bright_count += bright_counts[ring];
    }
    return count > 0 ? (double)bright_count / count : 0;
}

seg_polarity_decision seg_decide_polarity(const seg_plan *plan, const seg_survey *survey,
                                          const seg_split *split) {
    const seg_polarity_decision bright = {SEG_FOREGROUND_BRIGHT, false};
    const seg_polarity_decision dark = {SEG_FOREGROUND_DARK, false};
    const double fraction = split->share[1];
    if (split->phases != 2 || fraction < 0.3)
        return bright;
    const double border_fraction =
        get_bright_border_fraction(plan, survey, (split->mean[0] + split->mean[1]) / 2);
    double stddev[2];
    bool is_constant = true;
    for (int phase = 0; phase < 2; phase++) {
        const int *bins = split->first_bin + phase;
        stddev[phase] = seg_get_peak_stddev(&survey->histogram, bins[0], bins[1], 0.25);
        is_constant &= seg_get_peak_stddev(&survey->histogram, bins[0], bins[1], 0.5) == 0;
    }
    /* A mask marks its foreground as bright, so only a whole bright frame overrules that. */
    if (is_constant)
        return border_fraction >= 0.95 ? dark : bright;
    bool is_flatter[2];
    for (int phase = 0; phase < 2; phase++)
        is_flatter[phase] = stddev[!phase] > fmax(3 * stddev[phase], 1.5 * survey->residual_noise);
    if (fraction >= 0.97 || border_fraction >= (is_flatter[0] ? 0.99 : 0.85))
        return dark;
    if (is_flatter[0] || border_fraction < fmin(fraction - 0.15, 0.6))
        return (seg_polarity_decision){SEG_FOREGROUND_BRIGHT, border_fraction >= 0.6};
    const bool is_flat = stddev[1] < split->contrast / 4;
    if (fraction >= (is_flat ? 0.625 : 0.75) || (is_flatter[1] && border_fraction >= 0.5))
        return dark;
    return (seg_polarity_decision){SEG_FOREGROUND_BRIGHT, fraction >= 0.4};
}
