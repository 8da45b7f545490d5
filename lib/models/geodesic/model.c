/* geodesic: its options, memory and set-up. docs/seeds.md has the definition. */
#include "edge_map.h"
#include "geodesic/iteration.h"
#include "models/chan_vese/shading.h"
#include "models/chan_vese/smoothing.h"
#include "models/front.h"

static const char *find_fault(const seg_options *options) {
    if (!seg_is_seeded(options) && options->start == SEG_START_AUTO)
        return "geodesic needs a start: give a seed or a start mask";
    if (options->smoothing != (int)options->smoothing)
        return "smoothing must be a whole number for geodesic";
    if (!(fabs(options->balloon) <= 1e12))
        return "balloon must lie in -1e12..1e12";
    if (options->edge_sigma != SEG_AUTO &&
        !(options->edge_sigma >= 0 && options->edge_sigma <= SEG_MAX_BLUR))
        return "the edge sigma must lie in 0..8";
    if (options->edge_sigma != SEG_AUTO && options->edge_map)
        return "an edge map is used as it is given, so the edge sigma has no use";
    if (isinf(options->edge_threshold) || (options->edge_threshold < 0 && !options->edge_map))
        return "the edge threshold must be finite, and without an edge map not negative";
    return seg_find_phase_option(options);
}

static void lay_out(const seg_image *image, const seg_options *options, seg_job *job,
                    seg_carver *memory) {
    const int64_t words = seg_word_count(job);
    job->smoothing = options->smoothing == SEG_AUTO ? 1 : (int32_t)options->smoothing;
    job->projection = job->source;
    job->edges.balloon = (options->balloon > 0) - (options->balloon < 0);
    for (int axis = 0; axis < 3 && options->balloon != 0; axis++)
        job->period = seg_max(job->period, seg_divide_up(job->pace[axis], SEG_FINEST_SIDE));
    seg_lay_out_levels(image, job, memory);
    /* Until the pulls are solved, their memory holds 16-bit levels. */
    const int64_t pull_bytes =
        8 * words * (seg_is_flat(job) ? SEG_FLAT_DIRECTIONS : SEG_DIRECTIONS);
    const int64_t level_bytes = 2 * seg_voxel_count(image);
    job->pulls = seg_carve_bulk(memory, pull_bytes > level_bytes ? pull_bytes : level_bytes, 1);
    if (!options->edge_map) {
        job->field = seg_carve_levels(image, memory);
        job->samples = seg_carve(memory, SEG_MAX_GUIDE_SAMPLES, sizeof(uint16_t));
    }
    if (options->iterations == SEG_AUTO)
        job->flipped = seg_carve(memory, words, sizeof(seg_word));
}

static int32_t stages(const seg_job *job) {
    return SEG_FIRST_SMOOTHING_STAGE - seg_first_geodesic_stage(job) + 2 * job->smoothing;
}

static seg_status set_up(seg_context *context) {
    seg_run *run = &context->run;
    SEG_TRY(seg_queue_levels(context, &run->job, !run->job.edge_map.data));
    SEG_TRY(seg_prepare_edge_map(context));
    run->result.smoothing = run->job.smoothing;
    run->point_radius = run->job.smoothing > 0 ? 2 : 0;
    run->result.balloon = run->options.balloon;
    SEG_TRY(seg_run_pass(context, SEG_PASS_pulls, seg_pull_items(&run->job)));
    SEG_TRY(seg_draw_start(context));
    return seg_start_front(context);
}

static seg_pass_id iteration_pass(const seg_job *job) {
    return SEG_PASS_geodesic;
}

const seg_model_info seg_geodesic = {
    .name = "geodesic",
    .revision = 1,
    .set_up_halo = SEG_GUIDE_HALO + 2, /* for the slopes, and then for theirs */
    .uses_windows = true,
    .core_seconds_per_voxel = 8e-8,
    .find_fault = find_fault,
    .lay_out = lay_out,
    .stages = stages,
    .set_up = set_up,
    .start = seg_start_front,
    .iteration_pass = iteration_pass,
    .partition = seg_front_partition,
};
