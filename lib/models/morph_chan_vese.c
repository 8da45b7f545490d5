#include "front.h"

static const char *find_fault(const seg_options *options) {
    if (options->smoothing != (int)options->smoothing)
        return "smoothing must be a whole number for morph-chan-vese";
    return nullptr;
}

static void lay_out(const seg_image *image, const seg_options *options, seg_job *job,
                    seg_carver *memory) {
    job->smoothing = options->smoothing == SEG_AUTO ? 1 : (int32_t)options->smoothing;
    job->lambda_in = options->lambda_in == SEG_AUTO ? 1 : options->lambda_in;
    job->lambda_out = options->lambda_out == SEG_AUTO ? 1 : options->lambda_out;
    for (int end = 0; end < 2; end++) {
        job->clamp[end] = options->clamp[end] * (double)image->channels;
        job->is_clamped |= !isnan(job->clamp[end]);
    }
    seg_lay_out_levels(image, job, memory);
    if (options->iterations == SEG_AUTO)
        job->flipped = seg_carve(memory, seg_word_count(job), sizeof(seg_word));
}

static int32_t stages(const seg_job *job) {
    return 1 + 2 * job->smoothing;
}

static void note_choices(seg_run *run) {
    const seg_state *state = &run->state;
    seg_result *result = &run->result;
    result->smoothing = run->job.smoothing;
    result->lambda_in = run->job.lambda_in;
    result->lambda_out = run->job.lambda_out;
    if (state->bright.count > 0)
        result->start_threshold = seg_run_intensity(run, state->bright.first);
}

static seg_status set_up(seg_context *context) {
    const seg_job *job = &context->run.job;
    const bool splits_histogram = job->start == SEG_START_AUTO && !job->is_seeded;
    SEG_TRY(seg_queue_levels(context, job, splits_histogram));
    if (splits_histogram)
        SEG_TRY(seg_run_pass(context, SEG_PASS_histogram, 0));
    context->run.point_radius = job->smoothing > 0 ? 3 : 0;
    SEG_TRY(seg_draw_start(context));
    SEG_TRY(seg_start_front(context));
    note_choices(&context->run);
    return SEG_OK;
}

static seg_pass_id iteration_pass(const seg_job *job) {
    return SEG_PASS_morph_chan_vese;
}

const seg_model_info seg_morph_chan_vese = {
    .name = "morph-chan-vese",
    .revision = 1,
    .uses_windows = true,
    .core_seconds_per_voxel = 1e-8,
    .find_fault = find_fault,
    .lay_out = lay_out,
    .stages = stages,
    .set_up = set_up,
    .start = seg_start_front,
    .iteration_pass = iteration_pass,
    .partition = seg_front_partition,
};
