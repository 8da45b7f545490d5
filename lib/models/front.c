#include "front.h"

#include "phases.h"

static bool reads_source(const seg_job *job) {
    return seg_holds_levels(&job->source) && !job->is_clamped;
}

static bool is_scaled(const seg_job *job) {
    return !seg_is_narrow(job->source.type) || job->is_clamped;
}

void seg_lay_out_levels(const seg_image *image, seg_job *job, seg_carver *memory) {
    job->levels = reads_source(job) ? job->source : seg_carve_levels(image, memory);
}

seg_status seg_queue_levels(seg_context *context, const seg_job *job, bool needs_range) {
    if (job->region)
        SEG_TRY(seg_run_variant(context, job, SEG_PASS_region, 0));
    if (needs_range || is_scaled(job))
        SEG_TRY(seg_run_variant(
            context, job, seg_holds_levels(&job->source) ? SEG_PASS_own_range : SEG_PASS_range, 0));
    return reads_source(job) ? SEG_OK : seg_run_variant(context, job, SEG_PASS_convert, 0);
}

seg_status seg_start_front(seg_context *context) {
    seg_run *run = &context->run;
    SEG_TRY(seg_run_and_read(context, SEG_PASS_start));
    if (is_scaled(&run->job)) {
        run->result.range[0] = run->state.scale.low / (double)run->image.channels;
        run->result.range[1] = run->state.scale.high / (double)run->image.channels;
    }
    return SEG_OK;
}

seg_partition seg_front_partition(const seg_job *job, const seg_state *state, int32_t iterations) {
    const int polarity = seg_polarity(job, state, iterations);
    const seg_moments foreground = polarity > 0   ? state->inside[iterations & 1]
                                   : polarity < 0 ? seg_outside(state, iterations)
                                                  : (seg_moments){0, 0};
    return (seg_partition){polarity, {seg_rest_of(state, foreground), foreground}};
}

const char *seg_find_phase_option(const seg_options *options) {
    if (options->lambda_in != SEG_AUTO || options->lambda_out != SEG_AUTO)
        return "the lambdas are for chan-vese and morph-chan-vese";
    if (options->foreground == SEG_FOREGROUND_DARK)
        return "this model's foreground is what grows from the start, so it cannot be set to dark";
    return nullptr;
}
