#include "survey.h"

#include "blocks.h"
#include "chan_vese/flatten.h"
#include "chan_vese/samples.h"
#include "chan_vese/statistics.h"
#include "context.h"
#include "noise.h"
#include "smoothing.h"

enum { MAX_GUIDES = 6 };

/* Contrasts, in standard deviations of the guide's noise. Noise alone splits with 1.6. */
static const double VISIBLE = 2.5;
static const double CLEAR = 5.5;

/* Each guide that shows nothing is followed by one with this much of its noise, down to the last.
 */
static const double GAIN_STEP = 0.35;
static const double LAST_GAIN = 0.1;

double seg_least_contrast(const seg_survey *survey, double deviations) {
    return fmax(deviations * survey->residual_noise, survey->lighting.error);
}

seg_status seg_gather_samples(seg_context *context, seg_pass_id id, int64_t count,
                              size_t sample_bytes, int spare, void **samples) {
    const seg_run *run = &context->run;
    SEG_TRY(seg_run_pass(context, id, count));
    *samples = run->job.samples;
    if (run->backend->memory == SEG_MEMORY_HOST)
        return SEG_OK;
    char *copy = nullptr;
    SEG_TRY(seg_cpu_backend.reserve(context, (size_t)(count + spare) * sample_bytes, &copy));
    *samples = copy;
    return run->backend->read(context, copy, run->job.samples, (size_t)count * sample_bytes);
}

static seg_status sample_guide(seg_context *context, seg_survey *survey) {
    seg_plan *plan = &context->run.job.plan;
    const int count = seg_guide_sample_count(&plan->bounds);
    void *samples = nullptr;
    SEG_TRY(
        seg_gather_samples(context, SEG_PASS_sample_guide, count, sizeof(uint16_t), 0, &samples));
    memcpy(survey->samples, samples, (size_t)count * sizeof *survey->samples);
    plan->histogram_centre = seg_median_level(survey->samples, count);
    return SEG_OK;
}

static void fit_shading(seg_context *context, seg_survey *survey) {
    seg_plan *plan = &context->run.job.plan;
    survey->lighting = (seg_lighting){};
    if (context->run.job.offsets && !survey->is_shading_rejected)
        seg_fit_shading(plan, survey->samples, context->run.options.phases,
                        survey->gain < 1 ? 0 : survey->quantization_step, &survey->lighting);
    plan->shading = survey->lighting.shading;
    if (plan->shading.terms > 0)
        plan->histogram_centre =
            seg_median_level(survey->samples, seg_guide_sample_count(&plan->bounds));
}

static seg_status remove_shading(seg_context *context) {
    const seg_job *job = &context->run.job;
    if (job->plan.shading.terms == 0)
        return SEG_OK;
    SEG_TRY(seg_run_pass(context, SEG_PASS_shading, seg_cell_count(&job->plan.grid)));
    return seg_run_pass(context, SEG_PASS_flatten, seg_flatten_items(job));
}

static seg_status take_histogram(seg_context *context, seg_survey *survey) {
    seg_histogram *histogram = &survey->histogram;
    SEG_TRY(seg_run_and_read(context, SEG_PASS_guide_histogram));
    const int centre = context->run.job.plan.histogram_centre;
    histogram->bins = 0;
    for (int bin = 0; bin < SEG_BINS; bin++)
        seg_add_bin(
            histogram, (double)context->run.state.bins[bin],
            (seg_first_level_of_bin(bin, centre) + seg_first_level_of_bin(bin + 1, centre) - 1) /
                2.0);
    return SEG_OK;
}

seg_status seg_blur_guide(seg_context *context, double smoothing, seg_survey *survey) {
    seg_job *job = &context->run.job;
    seg_plan_blur(&job->box, survey->sides, smoothing, job->plan.guide.blur);
    survey->smoothing = smoothing;
    survey->gain =
        seg_get_correlated_gain(&job->box, survey->sides, survey->correlation_width, smoothing);
    survey->residual_noise = survey->noise * survey->gain;
    return seg_queue_guide(context, job);
}

seg_status seg_make_guide(seg_context *context, double smoothing, seg_survey *survey) {
    seg_guide_plan *plan = &context->run.job.plan.guide;
    plan->speck = smoothing > 0 ? seg_offset_of(fmax(5 * survey->noise, survey->contrast / 2))
                                : SEG_TOP_LEVEL;
    /* Averaging across a step of two phases would draw a rim of the phase between them. */
    const bool keeps_steps = context->run.options.phases > 2 && survey->contrast > 0;
    plan->reach = keeps_steps ? seg_offset_of(fmax(1.4 * survey->contrast, 4 * survey->noise))
                              : SEG_TOP_LEVEL;
    /* Removing a few outliers does not change the shading, so its fit is kept unless the blur is
     * another. */
    const bool keeps_fit = context->run.job.offsets && smoothing == survey->smoothing;
    SEG_TRY(seg_blur_guide(context, smoothing, survey));
    if (!keeps_fit) {
        SEG_TRY(sample_guide(context, survey));
        fit_shading(context, survey);
    }
    SEG_TRY(remove_shading(context));
    return take_histogram(context, survey);
}

/* Returns the gain for the next guide, or 0 if this one will do. */
static double next_gain(const seg_context *context, seg_survey *survey, bool *is_tailored) {
    const double gain = survey->gain;
    const seg_split split = seg_find_split(&survey->histogram, context->run.options.phases,
                                           seg_least_contrast(survey, VISIBLE));
    const bool can_smooth_more =
        survey->noise > 0 && gain > LAST_GAIN && survey->smoothing < SEG_MOST_SMOOTHING;
    const bool was_tailored = *is_tailored;
    *is_tailored = split.phases > 1;
    if (split.phases == 1)
        return can_smooth_more ? fmax(gain * GAIN_STEP, LAST_GAIN) : 0;
    if (was_tailored &&
        (split.contrast >= CLEAR * survey->residual_noise || !can_smooth_more || split.phases > 2))
        return 0;
    survey->contrast = split.contrast;
    /* Sparse photon counts look like a clear contrast until they are smoothed. */
    return fmin(seg_wanted_gain(survey->noise / split.contrast, split.least_share),
                was_tailored ? 0.6 * gain : 1);
}

seg_status seg_find_robust_range(seg_context *context, seg_range limits, seg_range *range) {
    seg_run *run = &context->run;
    seg_job job = run->job;
    job.range[0] = limits.low;
    job.range[1] = limits.high;
    for (int i = 0; i < SEG_RANGE_VALUES; i++)
        job.plan.range_so_far[i] = seg_merge_identity(SEG_MERGE_MAX);
    const bool is_direct = seg_holds_levels(&job.source) && !job.projection.weights;
    if (!is_direct && seg_bounds_voxels(&job.plan.bounds) > 1 << 22) {
        const seg_pass prepass = {.id = SEG_PASS_projected_range, .row_period = 61};
        SEG_TRY(run->backend->run(context, &job, &prepass));
        SEG_TRY(seg_read_state(context));
        memcpy(job.plan.range_so_far, run->state.totals, sizeof job.plan.range_so_far);
    }
    SEG_TRY(seg_run_variant(
        context, &job, is_direct ? SEG_PASS_own_projected_range : SEG_PASS_projected_range, 0));
    SEG_TRY(seg_read_state(context));
    *range = seg_robust_range(run->state.totals);
    return SEG_OK;
}

static double find_quantization_step(const seg_histogram *histogram) {
    double step = SEG_TOP_LEVEL;
    for (int bin = 1; bin < histogram->bins; bin++)
        step = fmin(step, histogram->value[bin] - histogram->value[bin - 1]);
    return step;
}

seg_status seg_begin_survey(seg_context *context, const seg_guide_range *range,
                            seg_survey *survey) {
    seg_job *job = &context->run.job;
    const double *limits = range->limits;
    const double levels_per_half = (SEG_TOP_LEVEL - 1) / (limits[1] * 0.5 - limits[0] * 0.5);
    job->plan.guide =
        (seg_guide_plan){.low = limits[0],
                         .high = limits[1],
                         .levels_per_half = isfinite(levels_per_half) ? levels_per_half : 0,
                         .excluded_level = {range->is_excluded[0] ? 1 : 0,
                                            range->is_excluded[1] ? SEG_TOP_LEVEL : 0},
                         .speck = SEG_TOP_LEVEL};
    *survey = (seg_survey){};
    seg_relative_sides(&job->box, context->run.image.spacing, survey->sides);
    SEG_TRY(seg_blur_guide(context, SEG_LEAST_SMOOTHING, survey));
    SEG_TRY(seg_measure_white_noise(context, survey));
    SEG_TRY(sample_guide(context, survey));
    SEG_TRY(take_histogram(context, survey));
    survey->quantization_step = find_quantization_step(&survey->histogram);
    return SEG_OK;
}

static seg_status select_smoothing(seg_context *context, seg_survey *survey) {
    survey->residual_noise = survey->noise;
    bool is_tailored = false;
    for (int guides = 1; guides < MAX_GUIDES; guides++) {
        const double gain = next_gain(context, survey, &is_tailored);
        if (gain == 0)
            break;
        const double smoothing = seg_smoothing_for_gain(&context->run.job.box, survey->sides,
                                                        survey->correlation_width, gain);
        SEG_TRY(seg_make_guide(context, smoothing, survey));
    }
    return SEG_OK;
}

/* Fine, dense objects can pass for correlated noise. But blurring them does not make the phases
 * more distinct, and their histogram is not Gaussian. `before` is the histogram before the blur. */
static bool confirm_correlated_noise(const seg_survey *survey, const seg_histogram *before) {
    const seg_split unblurred = seg_find_split(before, 2, 0);
    const seg_split split =
        seg_find_split(&survey->histogram, 2, seg_least_contrast(survey, SEG_MIN_CONTRAST));
    return (survey->has_noise_plateau && seg_is_gaussian(before)) ||
           (split.phases == 2 && seg_get_overlap(&split) < 0.9 * seg_get_overlap(&unblurred));
}

/* A shading that leaves no phases must have explained the image. Otherwise it has been fitted to an
 * object's edge, and would hide that. */
static bool confirm_shading(const seg_survey *survey) {
    const seg_split split =
        seg_find_split(&survey->histogram, 2, seg_least_contrast(survey, SEG_MIN_CONTRAST));
    return split.phases == 2 ||
           split.spread[0] < fmax(survey->lighting.span / 20, 2 * survey->residual_noise);
}

seg_status seg_finish_survey(seg_context *context, seg_survey *survey) {
    fit_shading(context, survey);
    if (survey->lighting.shading.terms > 0) {
        SEG_TRY(remove_shading(context));
        SEG_TRY(take_histogram(context, survey));
    }
    const seg_histogram unblurred = survey->histogram;
    const double white_noise = survey->noise;
    SEG_TRY(seg_refine_noise(context, survey));
    SEG_TRY(select_smoothing(context, survey));
    const bool is_noise_rejected =
        survey->correlation_width > 0 && !confirm_correlated_noise(survey, &unblurred);
    survey->is_shading_rejected = survey->lighting.shading.terms > 0 && !confirm_shading(survey);
    if (!is_noise_rejected && !survey->is_shading_rejected)
        return SEG_OK;
    if (is_noise_rejected) {
        survey->noise = white_noise;
        survey->correlation_width = 0;
    }
    survey->contrast = survey->smoothing = 0;
    SEG_TRY(seg_make_guide(context, SEG_LEAST_SMOOTHING, survey));
    return select_smoothing(context, survey);
}

seg_status seg_survey_image(seg_context *context, double low, double high, seg_survey *survey) {
    SEG_TRY(seg_begin_survey(context, &(seg_guide_range){.limits = {low, high}}, survey));
    seg_discount_clean_pattern(survey);
    return select_smoothing(context, survey);
}
