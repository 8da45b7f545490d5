/* chan-vese: its options, memory and results. docs/chan-vese.md has the definition. */
#include "chan_vese/energy.h"
#include "chan_vese/grid.h"
#include "colour.h"
#include "context.h"
#include "set_up.h"
#include "smoothing.h"
#include "survey.h"

static const char *find_phases_fault(const seg_options *options) {
    if (seg_is_seeded(options) || options->start != SEG_START_AUTO)
        return "more than 2 phases need the automatic start, and no seeds or start mask";
    if (options->foreground == SEG_FOREGROUND_DARK)
        return "more than 2 phases are numbered from dark to bright, so foreground has no use";
    if (!isnan(options->level) || options->lambda_in != SEG_AUTO || options->lambda_out != SEG_AUTO)
        return "a level and the lambdas are for 2 phases";
    return nullptr;
}

static const char *find_fault(const seg_options *options) {
    if (options->smoothing > SEG_MAX_BLUR)
        return "smoothing must lie in 0..8 for chan-vese";
    if (options->border != SEG_BORDER_REPLICATE)
        return "a zero border needs the model morph-chan-vese or geodesic";
    if (options->selected_phases && options->phases == 2)
        return "selected_phases needs phases of 3 or more; with 2, foreground selects the phase";
    if (options->selected_phases >> options->phases)
        return "selected_phases names a phase that is not below phases; they are numbered from 0";
    if (options->phases > 2)
        return find_phases_fault(options);
    if (!isnan(options->level) && (options->local_radius > 0 || options->lambda_in != SEG_AUTO ||
                                   options->lambda_out != SEG_AUTO))
        return "a level fixes the dividing intensity, so a local radius and the lambdas have no "
               "use";
    return nullptr;
}

static void lay_out_grid(const seg_image *image, double radius, seg_job *job) {
    double sides[3];
    seg_relative_sides(&job->box, image->spacing, sides);
    for (int axis = 0; axis < 3; axis++) {
        const double side = fmin(fmax(radius / 2, 2) / sides[axis], job->box.image_size[axis]);
        job->plan.grid.side[axis] = seg_max((int)(side + 0.5), 1);
        job->plan.grid.cells[axis] =
            seg_divide_up(job->box.image_size[axis], job->plan.grid.side[axis]);
        job->plan.grid.held[axis] = job->plan.grid.cells[axis];
    }
    if (job->box.core_end[0] > 0) /* the leader of parts has no core, and all cells */
        seg_hold_cells(&job->plan.grid, &job->box);
}

static void lay_out(const seg_image *image, const seg_options *options, seg_job *job,
                    seg_carver *memory) {
    job->planes = options->phases > 4 ? 3 : options->phases > 2 ? 2 : 1;
    job->levels = seg_carve_levels(image, memory);
    job->projection = job->source;
    size_t sample_bytes = SEG_MAX_GUIDE_SAMPLES * sizeof(uint16_t);
    if (options->channel_weights || seg_finds_colour_axis(options, image))
        job->projection.weights = seg_carve(memory, image->channels, sizeof(double));
    if (seg_finds_colour_axis(options, image))
        sample_bytes += seg_colour_bytes(job);
    job->samples = seg_carve(memory, 1, sample_bytes);
    const double radius = seg_local_radius(options, job);
    if (radius > 0) {
        lay_out_grid(image, radius, job);
        const int64_t cells = seg_cell_count(&job->plan.grid);
        job->cell_sums = seg_carve(memory, cells * options->phases, sizeof(seg_cell_sum));
        job->offsets = seg_carve(memory, cells, sizeof(int32_t));
    }
}

static int32_t stages(const seg_job *job) {
    return 1;
}

static seg_pass_id iteration_pass(const seg_job *job) {
    return job->planes == 1 ? SEG_PASS_two_phases : SEG_PASS_many_phases;
}

/* A plan of one phase found nothing, and then neither polarity has a foreground. */
static seg_partition partition(const seg_job *job, const seg_state *state, int32_t iterations) {
    const bool inverted = job->foreground == SEG_FOREGROUND_DARK && job->plan.phases == 2;
    seg_partition sums = {.polarity = inverted ? -1 : 1};
    for (int phase = 0; phase < job->plan.phases; phase++) {
        seg_moments *moments = &sums.label[inverted ? 1 - phase : job->plan.label[phase]];
        moments->count += state->phase[phase].count;
        moments->sum += state->phase[phase].intensity;
    }
    return sums;
}

static double joined(const int64_t *totals, int high, int low) {
    const int64_t carried = totals[high] + seg_divide_down(totals[low], SEG_ENERGY_SPLIT);
    const int64_t rest = totals[low] - (carried - totals[high]) * SEG_ENERGY_SPLIT;
    return (double)carried * SEG_ENERGY_SPLIT + (double)rest;
}

static seg_status measure_energy(seg_context *context, double *energy) {
    seg_run *run = &context->run;
    const seg_plan *plan = &run->job.plan;
    const seg_pass pass = {.id = SEG_PASS_energy, .from = run->job.mask[run->state.iteration & 1]};
    SEG_TRY(run->backend->run(context, &run->job, &pass));
    SEG_TRY(seg_read_state(context));
    const double votes = joined(run->state.totals, SEG_VOTES_HIGH, SEG_VOTES_LOW) / SEG_ALL_VOTES;
    const double sum = joined(run->state.totals, SEG_DATA_HIGH, SEG_DATA_LOW) +
                       (double)plan->length_weight * votes / 2;
    *energy = plan->contrast > 0 ? sum / ((double)plan->contrast * plan->contrast) : NAN;
    return SEG_OK;
}

const seg_model_info seg_chan_vese = {
    .name = "chan-vese",
    .revision = 2,
    .set_up_halo = SEG_GUIDE_HALO + 1, /* noise is measured a little further */
    .core_seconds_per_voxel = 2e-8,
    .find_fault = find_fault,
    .lay_out = lay_out,
    .stages = stages,
    .set_up = seg_set_up_chan_vese,
    .start = seg_start_phases,
    .iteration_pass = iteration_pass,
    .partition = partition,
    .measure_energy = measure_energy,
};
