#include "edge_map.h"

#include "chan_vese/guide.h"
#include "models/chan_vese/smoothing.h"
#include "models/chan_vese/survey.h"
#include "models/front.h"
#include "models/surroundings.h"
#include "range.h"

/* In root mean squares of the slope that noise alone has. It passes the first once in 8,000 pixels,
 * and an edge should stand well clear of that. */
static const double NOISE_FLOOR = 3;
static const double CLEAR_EDGE = 10;

/* The balloon acts up to so many times the usual slope around the start. In 3D it finds a way
 * through fewer voxels, and through smaller gaps in an edge. */
static const double FLAT_LEEWAY = 2;
static const double DEEP_LEEWAY = 1.1;

/* The automatic sigma, in tenths. */
enum { LEAST_SIGMA = 10, MOST_SIGMA = 40 };

static double blur_weight(const seg_blur *blur, int distance) {
    return abs(distance) <= blur->radius ? blur->weight[abs(distance)] : 0;
}

/* The slopes that a blur leaves of white noise of deviation 1, and of a step of height 1. */
typedef struct slopes {
    double noise;
    double step;
} slopes;

static slopes slopes_after(const seg_box *box, const double sides[3], double sigma) {
    seg_blur blur[3];
    seg_plan_blur(box, sides, sigma, blur);
    double variance = 0;
    double step = 0;
    for (int axis = 0; axis < 3; axis++) {
        double sum = 0;
        double squares = 0;
        double differences = 0;
        for (int d = -blur[axis].radius - 1; d <= blur[axis].radius + 1; d++) {
            const double difference =
                blur_weight(&blur[axis], d + 1) - blur_weight(&blur[axis], d - 1);
            sum += blur_weight(&blur[axis], d);
            squares += blur_weight(&blur[axis], d) * blur_weight(&blur[axis], d);
            differences += difference * difference;
        }
        variance += differences / squares / (4 * sides[axis] * sides[axis]);
        step = fmax(step, (blur_weight(&blur[axis], 0) + blur_weight(&blur[axis], 1)) /
                              (2 * sum * sides[axis]));
    }
    return (slopes){seg_noise_gain(blur) * sqrt(variance), step};
}

static double automatic_sigma(const seg_box *box, const seg_survey *survey) {
    int tenths = LEAST_SIGMA;
    for (; tenths < MOST_SIGMA; tenths++) {
        const slopes left = slopes_after(box, survey->sides, tenths / 10.0);
        if (left.step * survey->contrast >= CLEAR_EDGE * left.noise * survey->noise)
            break;
    }
    return tenths / 10.0;
}

static seg_view scratch_levels(const seg_run *run) {
    return seg_dense_view(run->image.size, SEG_UINT16, 1, (char *)run->job.pulls);
}

/* The value that parts the edge map by Otsu's rule, or NaN if it is constant. */
static seg_status split_edge_map(seg_context *context, double *split) {
    seg_run *run = &context->run;
    seg_job map = run->job;
    map.source = map.edge_map;
    map.levels = seg_holds_levels(&map.source) ? map.source : scratch_levels(run);
    map.region = map.region || seg_is_float(map.source.type) ? map.mask[0] : nullptr;
    SEG_TRY(seg_read_state(context));
    const seg_state before = run->state;
    run->state.scale = seg_narrow_scale(&map.source);
    SEG_TRY(seg_write_state(context));
    SEG_TRY(seg_queue_levels(context, &map, true));
    SEG_TRY(seg_run_variant(context, &map, SEG_PASS_histogram, 0));
    SEG_TRY(seg_read_state(context));
    const seg_interval flat = run->state.bright;
    *split = flat.count > 0 ? seg_value_of(&run->state.scale, flat.first - 0.5) : NAN;
    run->state = before;
    return seg_write_state(context);
}

static double strength_of(const seg_options *options) {
    return options->balloon != 0 ? fabs(options->balloon) : 1;
}

static seg_status use_given_map(seg_context *context) {
    seg_run *run = &context->run;
    double *threshold = &run->result.edge_threshold;
    if (isnan(*threshold))
        SEG_TRY(split_edge_map(context, threshold));
    run->job.edges.balloon_above =
        isnan(*threshold) ? -HUGE_VAL : *threshold / strength_of(&run->options);
    run->job.edges.ceiling = HUGE_VAL;
    return SEG_OK;
}

/* The job's levels have to be the guide's memory. */
static seg_status find_slopes(seg_context *context, seg_survey *survey) {
    seg_run *run = &context->run;
    seg_job *job = &run->job;
    SEG_TRY(seg_read_state(context));
    const seg_range range = seg_robust_range(run->state.totals);
    memcpy(job->plan.bounds.size, job->box.image_size, sizeof job->plan.bounds.size);
    SEG_TRY(seg_survey_image(context, range.low, range.high, survey));
    run->result.edge_sigma = run->options.edge_sigma == SEG_AUTO
                                 ? automatic_sigma(&job->box, survey)
                                 : run->options.edge_sigma;
    SEG_TRY(seg_blur_guide(context, run->result.edge_sigma, survey));
    return seg_run_pass(context, SEG_PASS_edges, 0);
}

static double median_of(const seg_histogram *histogram) {
    double below = seg_histogram_total(histogram) / 2;
    for (int bin = 0; bin < histogram->bins; bin++) {
        below -= histogram->count[bin];
        if (below < 0)
            return histogram->value[bin];
    }
    return NAN;
}

static seg_status compute_map(seg_context *context) {
    seg_run *run = &context->run;
    seg_job *job = &run->job;
    seg_survey survey;
    const seg_view levels = job->levels;
    job->levels = scratch_levels(run);
    SEG_TRY(find_slopes(context, &survey));
    job->levels = levels;
    job->edge_map = job->field;
    const double levels_per_unit =
        job->plan.guide.levels_per_half / 2 * (double)run->image.channels;
    double *threshold = &run->result.edge_threshold;
    seg_covered around;
    double split = NAN;
    SEG_TRY(split_edge_map(context, &split));
    const seg_start_part whole = {true, run->options.seeds, run->options.seed_count};
    SEG_TRY(seg_look_at_start(context, whole, job->field, true, &around));
    const double noise =
        survey.noise * slopes_after(&job->box, survey.sides, run->result.edge_sigma).noise;
    const double steep = fmax(NOISE_FLOOR * noise, (SEG_TOP_LEVEL - split) / 2);
    if (isnan(*threshold)) {
        const double usual = SEG_TOP_LEVEL - median_of(&around.histogram);
        const double slope =
            fmin(fmax((seg_is_flat(job) ? FLAT_LEEWAY : DEEP_LEEWAY) * usual, steep / 8), steep);
        /* The fraction keeps the choice of a level clear of the rounding between units. */
        *threshold = levels_per_unit > 0 ? (floor(slope) + 0.31) / levels_per_unit : 0;
    }
    /* Without noise there are no gaps to hold at, and smoothing would only stall a thin front. */
    if (run->options.smoothing == SEG_AUTO && 50 * NOISE_FLOOR * noise < steep)
        job->smoothing = 0;
    run->result.noise = levels_per_unit > 0 ? survey.noise / levels_per_unit : 0;
    /* Slopes too slight to stop the balloon must not pull the front back either. */
    job->edges.balloon_above = job->edges.ceiling =
        SEG_TOP_LEVEL - 0.5 -
        floor(fmin(*threshold * strength_of(&run->options) * levels_per_unit, SEG_TOP_LEVEL));
    return SEG_OK;
}

seg_status seg_prepare_edge_map(seg_context *context) {
    seg_run *run = &context->run;
    double sides[3];
    seg_relative_sides(&run->job.box, run->image.spacing, sides);
    for (int axis = 0; axis < 3; axis++) {
        run->job.edges.pull_weights[axis] = 1 / (sides[axis] * sides[axis]);
        run->job.edges.slope_weights[axis] = (float)(0.5 / sides[axis]);
    }
    run->result.edge_threshold = run->options.edge_threshold;
    return run->job.edge_map.data ? use_given_map(context) : compute_map(context);
}
