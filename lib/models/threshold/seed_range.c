#include "seed_range.h"

#include "context.h"
#include "models/surroundings.h"
#include "range.h"

/* Of a Gaussian's voxels, 1 in 370 lies further out. */
static const double DEVIATIONS = 3;

/* Halves of one Gaussian are 2.7 of their own deviations apart, and of an even spread 3.5. */
static const double TWO_TISSUES = 4.5;

/* A seed near a boundary sees two tissues, and then the one that holds more of `marked` counts. */
static seg_range range_of_tissue(const seg_histogram *around, const seg_histogram *marked) {
    seg_split split = seg_find_split(around, 2, 0);
    int phase = 0;
    if (split.phases == 2 &&
        split.contrast > TWO_TISSUES * sqrt(split.share[0] * split.spread[0] * split.spread[0] +
                                            split.share[1] * split.spread[1] * split.spread[1])) {
        double bright = 0;
        for (int bin = 0; bin < marked->bins; bin++)
            bright +=
                2 * marked->value[bin] > split.mean[0] + split.mean[1] ? marked->count[bin] : 0;
        phase = 2 * bright >= seg_histogram_total(marked);
    } else {
        split = seg_find_split(around, 1, 0);
    }
    return (seg_range){split.mean[phase] - DEVIATIONS * split.spread[phase],
                       split.mean[phase] + DEVIATIONS * split.spread[phase]};
}

static seg_status take_in(seg_context *context, seg_start_part part, double range[2]) {
    const seg_run *run = &context->run;
    seg_covered around;
    seg_covered marked;
    SEG_TRY(seg_look_at_start(context, part, run->job.levels, true, &around));
    SEG_TRY(seg_look_at_start(context, part, run->job.levels, false, &marked));
    if (around.histogram.bins == 0)
        return SEG_OK;
    seg_range levels = range_of_tissue(&around.histogram, &marked.histogram);
    if (!part.has_mask) /* whatever was clicked on belongs to it */
        levels = (seg_range){fmin(levels.low, marked.lowest), fmax(levels.high, marked.highest)};
    const double low = floor(levels.low) - 0.5;
    const double high = ceil(levels.high) + around.bin_width - 0.5;
    /* The outermost levels of wide samples also stand for all that was clamped to them. */
    const bool is_clamped = !seg_is_narrow(run->image.type);
    range[0] = fmin(range[0], is_clamped && low < 0 ? -INFINITY : seg_run_intensity(run, low));
    range[1] = fmax(range[1],
                    is_clamped && high > SEG_TOP_LEVEL ? INFINITY : seg_run_intensity(run, high));
    return SEG_OK;
}

/* Seeds may lie in objects of unequal brightness, so each end comes from the seed nearest to it. */
static seg_status take_in_seeds(seg_context *context, double range[2]) {
    const seg_options *options = &context->run.options;
    const seg_seed *darkest = options->seeds;
    const seg_seed *brightest = options->seeds;
    seg_range values = {INFINITY, -INFINITY};
    for (int32_t i = 0; i < options->seed_count; i++) {
        double value = NAN;
        SEG_TRY(seg_read_seed(context, options->seeds[i], &value));
        darkest = value < values.low ? &options->seeds[i] : darkest;
        brightest = value > values.high ? &options->seeds[i] : brightest;
        values = (seg_range){fmin(values.low, value), fmax(values.high, value)};
    }
    SEG_TRY(take_in(context, (seg_start_part){false, darkest, 1}, range));
    return brightest == darkest ? SEG_OK
                                : take_in(context, (seg_start_part){false, brightest, 1}, range);
}

seg_status seg_estimate_range(seg_context *context, double range[2]) {
    const seg_run *run = &context->run;
    double found[2] = {NAN, NAN};
    if (run->job.start_mask.data)
        SEG_TRY(take_in(context, (seg_start_part){.has_mask = true}, found));
    if (run->options.seed_count > 0)
        SEG_TRY(take_in_seeds(context, found));
    if (!isnan(found[0]))
        memcpy(range, found, sizeof found);
    return SEG_OK;
}
