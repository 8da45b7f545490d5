#include "set_up.h"

#include <float.h>

#include "artifacts.h"
#include "chan_vese/cell_sums.h"
#include "chan_vese/data_term.h"
#include "chan_vese/flatten.h"
#include "chan_vese/local_means.h"
#include "chan_vese/samples.h"
#include "chan_vese/specks.h"
#include "colour.h"
#include "context.h"
#include "doubt.h"
#include "polarity.h"
#include "range.h"
#include "seeds.h"
#include "smoothing.h"
#include "survey.h"

enum { USUAL_LOCAL_RADIUS = 16, LOCAL_ROUNDS = 6, MEAN_STEPS = 128 };

/* A level and a start mask say what is wanted, and other parts of the image must not bend that. */
double seg_local_radius(const seg_options *options, const seg_job *job) {
    if (options->local_radius != SEG_AUTO)
        return options->local_radius;
    return isnan(options->level) && job->foreground != SEG_FOREGROUND_START && options->phases == 2
               ? USUAL_LOCAL_RADIUS
               : 0;
}

/* Without weights a voxel's value is the sum of its channels, and callers speak of their mean. */
static double values_per_unit(const seg_run *run) {
    return run->job.projection.weights ? 1 : (double)run->image.channels;
}

static double units_in(const seg_run *run, double levels) {
    const double per_half = run->job.plan.guide.levels_per_half;
    return per_half > 0 ? levels / per_half * 2 / values_per_unit(run) : 0;
}

static double levels_in(const seg_run *run, double units) {
    return units * values_per_unit(run) / 2 * run->job.plan.guide.levels_per_half;
}

static seg_status find_bounds(seg_context *context) {
    seg_run *run = &context->run;
    seg_bounds *bounds = &run->job.plan.bounds;
    run->job.plan.has_symmetric_samples = true;
    memcpy(bounds->size, run->job.box.image_size, sizeof bounds->size);
    if (!run->job.roi_mask.data)
        return SEG_OK;
    SEG_TRY(seg_run_and_read(context, SEG_PASS_bounds));
    const int64_t *totals = run->state.totals;
    for (int axis = 0; axis < 3 && totals[3] >= 0; axis++) {
        bounds->begin[axis] = (int32_t)-totals[axis];
        bounds->size[axis] = (int32_t)(totals[3 + axis] + totals[axis] + 1);
    }
    return SEG_OK;
}

static seg_status weigh_channels(seg_context *context) {
    seg_run *run = &context->run;
    SEG_TRY(seg_run_and_read(context, SEG_PASS_range));
    const seg_range sums = seg_robust_range(run->state.totals);
    if (seg_finds_colour_axis(&run->options, &run->image))
        SEG_TRY(seg_find_colour_axis(context, sums.low, sums.high));
    run->result.channel_weights = context->channel_weights;
    return run->backend->write(context, (void *)run->job.projection.weights,
                               context->channel_weights,
                               (size_t)run->image.channels * sizeof(double));
}

static double clamped_to_finite(double value) {
    return fmax(fmin(value, DBL_MAX), -DBL_MAX);
}

/* Whole samples above 99.5 are those above 99, which is sure to have a level of its own. */
static double dividing_value(const seg_run *run) {
    const double value = clamped_to_finite(run->options.level * values_per_unit(run));
    return seg_is_float(run->image.type) || run->job.projection.weights ? value : floor(value);
}

static seg_range apply_options(const seg_run *run, seg_range range) {
    const double *clamp = run->options.clamp;
    const double low = clamped_to_finite(clamp[0] * values_per_unit(run));
    const double high = clamped_to_finite(clamp[1] * values_per_unit(run));
    range.low = !isnan(clamp[0]) ? low : !isnan(clamp[1]) ? fmin(range.low, high) : range.low;
    range.high = !isnan(clamp[1]) ? high : fmax(range.high, range.low);
    if (isnan(run->options.level))
        return range;
    /* Clamping must not take a voxel across the level. */
    const double value = dividing_value(run);
    const double room =
        fmax(range.high / 256 - range.low / 256, fmax(fabs(value) * 0x1p-30, 1e-200));
    range.low = fmin(range.low, value);
    range.high = range.high > value ? range.high : clamped_to_finite(value + room);
    return range;
}

/* In levels. An image is not called empty against the word of a level or a start mask. */
static double min_contrast(const seg_run *run, const seg_survey *survey) {
    if (run->options.min_contrast != SEG_AUTO)
        return levels_in(run, run->options.min_contrast);
    return isnan(run->options.level) && !run->job.is_seeded
               ? seg_least_contrast(survey, SEG_MIN_CONTRAST)
               : 0;
}

/* An image that holds anything is divided as was asked, even if some phases then lie closer. */
static seg_split split_of(const seg_run *run, const seg_survey *survey, double least) {
    const seg_histogram *histogram = &survey->histogram;
    const int phases = run->options.phases;
    const seg_split split = seg_find_split(histogram, phases, least);
    return split.phases == 1 && seg_find_split(histogram, 2, least).phases == 2
               ? seg_find_split(histogram, phases, 0)
               : split;
}

/* A level says how to treat every voxel, and seeds may lie on what would pass for an artifact. */
static seg_artifact_kind get_max_artifact_kind(const seg_run *run) {
    return !isnan(run->options.level) ? SEG_ARTIFACT_NONE
           : run->job.is_seeded       ? SEG_ARTIFACT_STRAYS
                                      : SEG_ARTIFACT_CONSTANT;
}

/* An exclusion is a hypothesis. If the rest of the image does not confirm it, the survey is
 * repeated without that kind of artifact. Each repeat lowers one of `max_kinds`. */
static seg_status survey_without_artifacts(seg_context *context, seg_range range,
                                           seg_survey *survey, seg_exclusion exclusions[2]) {
    const seg_run *run = &context->run;
    const seg_guide_range whole = {.limits = {range.low, range.high}};
    seg_artifact_kind max_kinds[2] = {get_max_artifact_kind(run), get_max_artifact_kind(run)};
    for (;; seg_reject_exclusions(exclusions, survey, max_kinds)) {
        SEG_TRY(seg_begin_survey(context, &whole, survey));
        SEG_TRY(seg_exclude_artifacts(context, max_kinds, survey, exclusions));
        const int found_kind = seg_max((int)exclusions[0].kind, (int)exclusions[1].kind);
        if (survey->is_noise_free)
            continue;
        SEG_TRY(seg_finish_survey(context, survey));
        if (found_kind == SEG_ARTIFACT_NONE)
            return SEG_OK;
        const double least = min_contrast(run, survey);
        const seg_split split =
            found_kind == SEG_ARTIFACT_STRAYS
                ? split_of(run, survey, least)
                : seg_find_split(&survey->histogram, run->options.phases, least);
        if (seg_confirm_exclusions(exclusions, survey, &split))
            return SEG_OK;
    }
}

static void choose_foreground(seg_run *run, const seg_survey *survey, const seg_split *split) {
    seg_polarity_decision decision = {run->job.foreground, false};
    if (decision.foreground == SEG_FOREGROUND_AUTO)
        decision = seg_decide_polarity(&run->job.plan, survey, split);
    run->job.foreground = decision.foreground;
    if (split->phases > 1)
        run->result.foreground = decision.foreground;
    run->result.doubt = seg_find_doubt(run, survey, split, decision.is_doubtful);
}

/* The foreground's weight. The dividing level moves away from the phase that varies more, since its
 * faint members would be lost. It stays put where noise is near, or accounts for the spreads. */
static double automatic_lambda(const seg_survey *survey, const seg_split *split, bool is_dark) {
    const double excess = (split->spread[!is_dark] - split->spread[is_dark]) / split->contrast;
    const double clarity = fmax(1 - 6 * survey->residual_noise / split->contrast, 0);
    const double share = 0.5 - fmax(fmin(excess / 3, 0.1), -0.1) * clarity;
    return round(share * share / ((1 - share) * (1 - share)) * 1000) / 1000;
}

/* Sets the lambdas in the result, and returns the balance that they give. */
static double choose_balance(seg_run *run, const seg_survey *survey, const seg_split *split) {
    const seg_options *options = &run->options;
    const bool is_dark = run->job.foreground == SEG_FOREGROUND_DARK;
    double in = options->lambda_in == SEG_AUTO ? 1 : options->lambda_in;
    const double out = options->lambda_out == SEG_AUTO ? 1 : options->lambda_out;
    if (options->phases > 2 || !isnan(options->level))
        return 0.5;
    if (options->lambda_in == SEG_AUTO && options->lambda_out == SEG_AUTO && !run->job.is_seeded &&
        split->phases == 2)
        in = automatic_lambda(survey, split, is_dark);
    run->result.lambda_in = in;
    run->result.lambda_out = out;
    return in + out > 0 ? sqrt(is_dark ? out : in) / (sqrt(in) + sqrt(out)) : 0.5;
}

/* The means lie evenly about the level, and stay there. */
static void plan_fixed_means(const seg_run *run, seg_plan *plan) {
    const int level = seg_guide_level(&plan->guide, dividing_value(run));
    plan->first_mean[0] = level - plan->contrast / 2;
    plan->first_mean[1] = level + 1 + plan->contrast / 2;
    plan->mean_step = 0;
}

static void plan_phases(seg_run *run, const seg_survey *survey, const seg_split *split) {
    seg_plan *plan = &run->job.plan;
    plan->phases = split->phases;
    plan->contrast = (int32_t)ceil(split->contrast);
    plan->mean_step = seg_max(plan->contrast / MEAN_STEPS, 1);
    /* The histogram's means are nearly right. Left free, that of a rare phase could slide into the
     * background. */
    plan->mean_leeway = run->job.is_seeded ? 2 * SEG_TOP_LEVEL : MEAN_STEPS / 8 * plan->mean_step;
    plan->balance = choose_balance(run, survey, split);
    for (int phase = 0; phase < SEG_MAX_PHASES; phase++) {
        plan->first_mean[phase] =
            (int32_t)round(split->mean[phase] / plan->mean_step) * plan->mean_step;
        plan->label[phase] = (uint8_t)phase;
    }
    const bool may_be_empty = min_contrast(run, survey) > 0 || run->options.min_contrast > 0;
    if (!may_be_empty && (run->job.is_seeded || !isnan(run->options.level)))
        plan->phases = 2;
    if (!isnan(run->options.level))
        plan_fixed_means(run, plan);
    seg_plan_length_term(survey->sides, survey->smoothing, plan);
}

/* The first round counts all that stands clear of the commoner phase as the other, so that faint
 * objects come to have a local mean of their own. */
static double first_balance(const seg_plan *plan, const seg_split *split) {
    if (split->phases > 2)
        return plan->balance;
    const int common = split->share[1] > split->share[0];
    const double clear = fmax(3 * split->spread[common] / split->contrast, 0.25);
    return common == 0 ? fmin(clear, plan->balance) : fmax(1 - clear, plan->balance);
}

static seg_status even_out_locally(seg_context *context, const seg_split *split) {
    seg_job *job = &context->run.job;
    const double balance = job->plan.balance;
    job->plan.balance = first_balance(&job->plan, split);
    for (int round = 0; round < LOCAL_ROUNDS; round++) {
        const seg_pass sums = {
            .id = SEG_PASS_cell_sums, .items = seg_cell_sums_items(job), .iteration = round};
        SEG_TRY(context->run.backend->run(context, job, &sums));
        job->plan.balance = balance;
        SEG_TRY(seg_run_pass(context, SEG_PASS_local_means, seg_local_means_items(job)));
    }
    return seg_run_pass(context, SEG_PASS_flatten, seg_flatten_items(job));
}

/* Phases lie in order along the colour axis, which need not run from dark to bright. */
static void label_by_brightness(const seg_phase_sums *sums, seg_plan *plan) {
    double brightness[SEG_MAX_PHASES];
    for (int phase = 0; phase < plan->phases; phase++)
        brightness[phase] = sums[phase].count > 0
                                ? (double)sums[phase].intensity / (double)sums[phase].count
                                : INFINITY;
    for (int phase = 0; phase < plan->phases; phase++) {
        plan->label[phase] = 0;
        for (int other = 0; other < plan->phases; other++)
            plan->label[phase] += brightness[other] < brightness[phase] ||
                                  (brightness[other] == brightness[phase] && other < phase);
    }
}

seg_status seg_start_phases(seg_context *context) {
    SEG_TRY(seg_run_pass(context, SEG_PASS_first_phases, 0));
    return seg_run_and_read(context, seg_holds_levels(&context->run.job.source)
                                         ? SEG_PASS_own_intensities
                                         : SEG_PASS_intensities);
}

/* The length term was planned for the image's strongest contrast, and would erase a fainter seed.
 */
static void spare_faint_seeds(const seg_data_term *term, seg_plan *plan) {
    const double share = abs(term->mean[1] - term->mean[0]) / (double)plan->contrast;
    if (share < 1)
        plan->length_weight = (int64_t)((double)plan->length_weight * share * share);
}

static seg_status remove_partial_volume(seg_context *context) {
    SEG_TRY(seg_run_pass(context, SEG_PASS_first_phases, 0));
    SEG_TRY(seg_run_pass(context, SEG_PASS_find_partial_volume, 0));
    SEG_TRY(seg_run_pass(context, SEG_PASS_move_partial_volume, 0));
    return seg_write_state(context); /* first_phases has moved the means */
}

static seg_status lay_start(seg_context *context, seg_scale scale) {
    seg_run *run = &context->run;
    const seg_plan *plan = &run->job.plan;
    run->state =
        (seg_state){.scale = scale, .stop = plan->phases == 1 ? SEG_STOP_CONVERGED : SEG_RUNNING};
    seg_data_term *term = &run->state.data_term;
    memcpy(term->mean, plan->first_mean, sizeof term->mean);
    term->area_cost = seg_area_cost(plan, term);
    seg_solve_data_term(term, plan->phases);
    if (plan->phases == 2 && run->job.start == SEG_START_AUTO && !run->job.is_seeded)
        run->result.start_threshold =
            plan->guide.low / values_per_unit(run) + units_in(run, term->preferred[1].first - 1.0);
    SEG_TRY(seg_write_state(context));
    SEG_TRY(seg_draw_start(context));
    if (plan->phases > 2 && plan->length_weight > 0)
        SEG_TRY(remove_partial_volume(context));
    SEG_TRY(seg_start_phases(context));
    if (run->options.seed_count > 0 && plan->contrast > 0)
        spare_faint_seeds(term, &run->job.plan);
    if (run->job.planes > 1 && run->job.projection.weights)
        label_by_brightness(run->state.phase, &run->job.plan);
    for (int phase = 0; run->options.selected_phases && phase < plan->phases; phase++)
        run->job.plan.label[phase] =
            plan->phases > 1 && (run->options.selected_phases >> plan->label[phase] & 1);
    return SEG_OK;
}

/* Whether there is anything to find is judged at the automatic smoothing, whatever the caller's. */
static seg_status choose_split(seg_context *context, seg_survey *survey, seg_split *split) {
    seg_run *run = &context->run;
    const double least = min_contrast(run, survey);
    const double smoothing = run->options.smoothing;
    run->result.min_contrast =
        run->options.min_contrast == SEG_AUTO ? units_in(run, least) : run->options.min_contrast;
    *split = split_of(run, survey, least);
    if (smoothing == SEG_AUTO || smoothing == survey->smoothing)
        return SEG_OK;
    SEG_TRY(seg_make_guide(context, smoothing, survey));
    if (split->phases == 1)
        return SEG_OK;
    *split = split_of(run, survey, least);
    if (split->phases == 1)
        *split = split_of(run, survey, 0);
    return SEG_OK;
}

static void note_measures(seg_run *run, const seg_survey *survey, const seg_split *split) {
    const seg_guide_plan *guide = &run->job.plan.guide;
    seg_result *result = &run->result;
    result->range[0] = guide->low / values_per_unit(run);
    result->range[1] = guide->high / values_per_unit(run);
    result->smoothing = survey->smoothing;
    result->local_radius = seg_local_radius(&run->options, &run->job);
    result->noise = units_in(run, survey->noise);
    result->contrast = split->phases > 1 ? units_in(run, split->contrast) : NAN;
}

seg_status seg_set_up_chan_vese(seg_context *context) {
    seg_run *run = &context->run;
    seg_job *job = &run->job;
    seg_range range;
    seg_survey survey;
    seg_split split;
    seg_exclusion exclusions[2];
    if (job->region)
        SEG_TRY(seg_run_pass(context, SEG_PASS_region, 0));
    SEG_TRY(find_bounds(context));
    if (job->projection.weights)
        SEG_TRY(weigh_channels(context));
    SEG_TRY(seg_find_robust_range(context, (seg_range){-DBL_MAX, DBL_MAX}, &range));
    SEG_TRY(survey_without_artifacts(context, apply_options(run, range), &survey, exclusions));
    SEG_TRY(choose_split(context, &survey, &split));
    choose_foreground(run, &survey, &split);
    plan_phases(run, &survey, &split);
    note_measures(run, &survey, &split);
    if (job->offsets && split.phases > 1)
        SEG_TRY(even_out_locally(context, &split));
    SEG_TRY(seg_fill_excluded(context, exclusions));
    /* Wide samples are summed over the range that was kept, since strays would use up the levels.
     */
    const bool rescales = !seg_is_narrow(run->image.type) && !job->projection.weights;
    return lay_start(
        context, rescales ? seg_scale_over(job->plan.guide.low, job->plan.guide.high, SEG_TOP_LEVEL)
                          : run->state.scale);
}
