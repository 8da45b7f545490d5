#include "run.h"

#include <float.h>

#include "context.h"
#include "image.h"
#include "inputs.h"
#include "levels.h"
#include "pace.h"
#include "sweeps.h"

/* Slots limit how many blocks a GPU runs. There are as many as can be of use, yet few enough to
 * stay small beside the planes. */
enum { MAX_SLOTS = 2048, WORDS_PER_SLOT = 32, MAX_HISTOGRAMS = 1024, WORDS_PER_HISTOGRAM = 640 };
enum { USUAL_TALLY_VALUES = 7 };

/* A tile without a window gives each thread of a GPU's team one word. */
enum { BARE_TILE_DEPTH = 8 };

seg_box seg_whole_box(const seg_image *image) {
    seg_box box = {};
    for (int axis = 0; axis < 3; axis++)
        box.image_size[axis] = box.size[axis] = box.core_end[axis] = (int32_t)image->size[axis];
    return box;
}

static void cut_into_tiles(const seg_context *context, const seg_backend *backend,
                           const seg_model_info *model, seg_job *job) {
    const int32_t rows = seg_is_flat(job) ? backend->flat_window_rows : SEG_WINDOW_ROWS;
    const int32_t depth = context->schedule.tile_depth;
    job->margin = model->uses_windows ? seg_min(model->stages(job), SEG_MAX_STAGES) : 0;
    job->tile_size[0] = SEG_WORD_VOXELS;
    job->tile_size[1] = rows - 2 * job->margin;
    job->tile_size[2] = depth ? depth : model->uses_windows ? backend->tile_depth : BARE_TILE_DEPTH;
    job->tiles[1] = seg_divide_up(job->box.size[1], job->tile_size[1]);
    /* Half a window takes half the time, which pays while each tile still finds a team. */
    const int32_t shallow = SEG_WINDOW_ROWS / 2 - 2 * job->margin;
    if (!depth && model->uses_windows &&
        (int64_t)job->tiles[0] * job->tiles[1] * seg_divide_up(job->box.size[2], shallow) <=
            backend->teams * 2 / 3)
        job->tile_size[2] = shallow;
    job->tiles[2] = seg_divide_up(job->box.size[2], job->tile_size[2]);
}

seg_view seg_carve_levels(const seg_image *image, seg_carver *memory) {
    return seg_dense_view(image->size, SEG_UINT16, 1,
                          seg_carve_bulk(memory, seg_voxel_count(image), sizeof(uint16_t)));
}

static int64_t slot_values(int64_t words) {
    const int64_t slots = words / WORDS_PER_SLOT + 1;
    const int64_t histograms = words / WORDS_PER_HISTOGRAM + 1;
    return (slots < MAX_SLOTS ? slots : MAX_SLOTS) * USUAL_TALLY_VALUES +
           (histograms < MAX_HISTOGRAMS ? histograms : MAX_HISTOGRAMS) * SEG_BINS;
}

static void set_pace(const seg_image *image, seg_job *job) {
    double sides[3];
    seg_relative_sides(&job->box, image->spacing, sides);
    for (int axis = 0; axis < 3; axis++)
        job->pace[axis] = job->box.image_size[axis] == 1
                              ? SEG_FINEST_SIDE
                              : (int32_t)(SEG_FINEST_SIDE * fmin(sides[axis], SEG_MOST_PERIOD));
}

seg_job seg_lay_out_job(const seg_context *context, const seg_backend *backend,
                        const seg_image *image, const seg_options *options, const seg_box *box,
                        seg_carver *memory) {
    const seg_model_info *model = seg_find_model(options->model);
    seg_job job = {.box = *box,
                   .tiles = {seg_divide_up(box->size[0], SEG_WORD_VOXELS)},
                   .planes = 1,
                   .start = options->start,
                   .foreground = seg_get_initial_foreground(options),
                   .range = {-DBL_MAX, DBL_MAX},
                   .clamp = {NAN, NAN},
                   .period = 1,
                   .is_seeded = seg_is_seeded(options),
                   .border = options->border};
    job.state = seg_carve(memory, 1, sizeof(seg_state));
    job.source = seg_place_input(backend, image, memory);
    job.start_mask = seg_place_input(backend, options->start_mask, memory);
    job.roi_mask = seg_place_input(backend, options->roi, memory);
    job.edge_map = seg_place_input(backend, options->edge_map, memory);
    set_pace(image, &job);
    model->lay_out(image, options, &job, memory);
    cut_into_tiles(context, backend, model, &job);
    const int64_t words = seg_word_count(&job);
    const int32_t sweeps = seg_divide_up(model->stages(&job), SEG_MAX_STAGES);
    for (int i = 0; i < 2; i++) {
        job.mask[i] = seg_carve(memory, words * job.planes, sizeof(seg_word));
        job.marks[i] = seg_carve(memory, seg_tile_count(&job), sizeof(seg_mark));
        if (sweeps > i + 1)
            job.scratch[i] = seg_carve(memory, words, sizeof(seg_word));
    }
    if (options->roi || seg_is_float(image->type))
        job.region = seg_carve(memory, words, sizeof(seg_word));
    else if (job.is_seeded)
        job.spare_region = seg_carve(memory, words, sizeof(seg_word));
    if (options->keep_apart)
        job.owners = seg_carve(memory, seg_voxel_count(image), sizeof(uint16_t));
    if (options->seed_count > 0 || options->keep_apart || job.passable)
        job.drawn = job.mask[1];
    if (backend->memory == SEG_MEMORY_DEVICE) {
        job.slot_values = slot_values(words);
        job.slots = seg_carve(memory, job.slot_values, sizeof(int64_t));
    }
    return job;
}

size_t seg_run_memory(const seg_context *context, const seg_backend *backend,
                      const seg_image *image, const seg_options *options) {
    const seg_box box = seg_whole_box(image);
    seg_carver memory = {};
    seg_lay_out_job(context, backend, image, options, &box, &memory);
    return memory.used;
}

seg_status seg_run_open(seg_context *context, const seg_backend *backend, const seg_image *image,
                        const seg_options *options, const seg_box *box) {
    seg_run *run = &context->run;
    *run = (seg_run){.model = seg_find_model(options->model), .options = *options, .image = *image};
    run->result = seg_blank_result(options, backend);
    run->options.start_mask = run->options.roi = run->options.edge_map = nullptr;
    if (options->channel_weights)
        run->options.channel_weights = memmove(context->channel_weights, options->channel_weights,
                                               (size_t)image->channels * sizeof(double));

    seg_carver memory = {};
    seg_lay_out_job(context, backend, image, options, box, &memory);
    SEG_TRY(seg_reserve_pieces(context, backend, &memory));
    run->job = seg_lay_out_job(context, backend, image, options, box, &memory);
    const seg_job *job = &run->job;
    SEG_TRY(seg_bring_input(context, backend, image, &job->source, "image"));
    SEG_TRY(seg_bring_input(context, backend, options->start_mask, &job->start_mask, "start_mask"));
    SEG_TRY(seg_bring_input(context, backend, options->roi, &job->roi_mask, "roi"));
    SEG_TRY(seg_bring_input(context, backend, options->edge_map, &job->edge_map, "edge_map"));
    if (seg_is_narrow(image->type))
        run->state.scale = seg_narrow_scale(&job->source);
    SEG_TRY(backend->write(context, job->state, &run->state, sizeof run->state));
    run->backend = backend;
    return SEG_OK;
}

seg_status seg_abandon(seg_context *context, const seg_backend *backend, seg_status status) {
    if (backend->wait) {
        char cause[sizeof context->message];
        memcpy(cause, context->message, sizeof cause);
        backend->wait(context);
        memcpy(context->message, cause, sizeof cause);
    }
    context->run.backend = nullptr;
    return status;
}

seg_status seg_run_pass(seg_context *context, seg_pass_id id, int64_t items) {
    return seg_run_variant(context, &context->run.job, id, items);
}

seg_status seg_run_variant(seg_context *context, const seg_job *variant, seg_pass_id id,
                           int64_t items) {
    if (context->run.is_setting_up)
        SEG_TRY(seg_poll_interrupt(context));
    return context->run.backend->run(context, variant, &(seg_pass){.id = id, .items = items});
}

seg_status seg_write_state(seg_context *context) {
    const seg_run *run = &context->run;
    return run->backend->write(context, run->job.state, &run->state, sizeof run->state);
}

seg_status seg_read_state(seg_context *context) {
    seg_run *run = &context->run;
    return run->backend->read(context, &run->state, run->job.state, sizeof run->state);
}

seg_status seg_run_and_read(seg_context *context, seg_pass_id id) {
    SEG_TRY(seg_run_pass(context, id, 0));
    return seg_read_state(context);
}

seg_status seg_run_iterations(seg_context *context, int32_t end) {
    const seg_run *run = &context->run;
    const seg_job *job = &run->job;
    const seg_iterations iterations = {.id = run->model->iteration_pass(job),
                                       .first = run->state.iteration,
                                       .end = end,
                                       .stages = run->model->stages(job),
                                       .skips_from = context->schedule.visit_all_tiles
                                                         ? INT32_MAX
                                                         : run->state.first_iteration + 2};
    if (run->backend->iterate)
        return run->backend->iterate(context, job, &iterations);
    for (int32_t iteration = iterations.first; iteration < end; iteration++)
        for (int sweep = 0; sweep < seg_sweep_count(&iterations); sweep++) {
            const seg_pass pass = seg_sweep(job, &iterations, iteration, sweep);
            SEG_TRY(run->backend->run(context, job, &pass));
        }
    return SEG_OK;
}
