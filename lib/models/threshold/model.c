/* threshold: its options, memory and set-up. docs/seeds.md has the definition. */
#include <float.h>

#include "models/chan_vese/blocks.h"
#include "models/chan_vese/smoothing.h"
#include "models/front.h"
#include "seed_range.h"

/* The least that holds a front back at a leak of one voxel. A tube of 3x3 still fills. */
static const double USUAL_SMOOTHING = 0.7;

static const char *find_fault(const seg_options *options) {
    if (!seg_is_seeded(options))
        return "threshold grows from seeds: give a seed or a start mask";
    if (options->threshold_range[0] > options->threshold_range[1])
        return "the range must have its low end first";
    if (options->smoothing > SEG_MAX_BLUR)
        return "smoothing must lie in 0..8 for threshold";
    if (options->border != SEG_BORDER_REPLICATE)
        return "a zero border needs the model morph-chan-vese or geodesic";
    return seg_find_phase_option(options);
}

static void lay_out(const seg_image *image, const seg_options *options, seg_job *job,
                    seg_carver *memory) {
    seg_lay_out_levels(image, job, memory);
    job->projection = job->source;
    job->passable = seg_carve(memory, seg_word_count(job), sizeof(seg_word));
    if (options->smoothing != 0)
        job->field = seg_carve_levels(image, memory);
}

static int32_t stages(const seg_job *job) {
    return 1;
}

/* A typed 0.1 has to take in the samples that hold 0.1 as a float. */
static double bound_on_sums(const seg_image *image, double value) {
    const bool rounds = image->type == SEG_FLOAT32 && fabs(value) <= FLT_MAX;
    const double sum = (rounds ? (float)value : value) * (double)image->channels;
    return fmax(fmin(sum, DBL_MAX), -DBL_MAX);
}

static seg_status choose_range(seg_context *context) {
    seg_run *run = &context->run;
    const double *given = run->options.threshold_range;
    double *range = run->result.threshold_range;
    range[0] = isnan(given[0]) ? -INFINITY : given[0];
    range[1] = isnan(given[1]) ? INFINITY : given[1];
    if (isnan(given[0]) && isnan(given[1]))
        SEG_TRY(seg_estimate_range(context, range));
    for (int end = 0; end < 2; end++)
        run->job.range[end] = bound_on_sums(&run->image, range[end]);
    return SEG_OK;
}

static seg_status measure_breadths(seg_context *context, double smoothing) {
    const seg_run *run = &context->run;
    seg_job blurring = run->job;
    blurring.levels = run->job.field;
    blurring.plan.guide = (seg_guide_plan){.high = 1,
                                           .levels_per_half = 2 * (SEG_TOP_LEVEL - 1),
                                           .selects = true,
                                           .speck = SEG_TOP_LEVEL,
                                           .reach = SEG_TOP_LEVEL};
    double sides[3];
    seg_relative_sides(&run->job.box, run->image.spacing, sides);
    seg_plan_blur(&run->job.box, sides, smoothing, blurring.plan.guide.blur);
    return seg_queue_guide(context, &blurring);
}

static seg_status start(seg_context *context) {
    SEG_TRY(seg_run_pass(context, SEG_PASS_passable, 0));
    return seg_start_front(context);
}

static seg_status set_up(seg_context *context) {
    seg_run *run = &context->run;
    const double smoothing = run->options.smoothing;
    run->result.smoothing = smoothing == SEG_AUTO ? USUAL_SMOOTHING : smoothing;
    SEG_TRY(seg_queue_levels(context, &run->job, false));
    SEG_TRY(choose_range(context));
    SEG_TRY(seg_draw_start(context));
    if (run->job.field.data)
        SEG_TRY(measure_breadths(context, run->result.smoothing));
    return start(context);
}

static seg_pass_id iteration_pass(const seg_job *job) {
    return SEG_PASS_threshold;
}

const seg_model_info seg_threshold = {
    .name = "threshold",
    .revision = 1,
    .set_up_halo = SEG_GUIDE_HALO,
    .core_seconds_per_voxel = 6e-8,
    .find_fault = find_fault,
    .lay_out = lay_out,
    .stages = stages,
    .set_up = set_up,
    .start = start,
    .iteration_pass = iteration_pass,
    .partition = seg_front_partition,
};
