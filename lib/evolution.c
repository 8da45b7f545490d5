/* The one evolution loop, and the calls around it. */
#include "evolution.h"

#include "image.h"
#include "per_slice.h"
#include "plane.h"
#include "seeds.h"

static int32_t iteration_limit(const seg_options *options) {
    return options->iterations == SEG_AUTO ? options->max_iterations : options->iterations;
}

/* `wanted` iterations were asked for; the state says whether all of them ran. A fixed count stops
 * only at an exact repeat, and then the planes hold every later mask already. */
static void settle(seg_run *run, int32_t wanted) {
    const seg_stop stop = run->state.stop;
    if (stop != SEG_RUNNING && run->options.iterations == SEG_AUTO)
        seg_run_describe(run, run->state.iteration, stop);
    else if (wanted < iteration_limit(&run->options))
        seg_run_describe(run, wanted, SEG_RUNNING);
    else
        seg_run_describe(run, wanted, stop == SEG_RUNNING ? SEG_STOP_LIMIT : stop);
}

static seg_status note_energy(seg_context *context) {
    seg_run *run = &context->run;
    return run->options.measure_energy ? run->model->measure_energy(context, &run->result.energy)
                                       : SEG_OK;
}

static seg_status advance(seg_context *context, int32_t target) {
    seg_run *run = &context->run;
    if (run->state.stop == SEG_RUNNING) {
        const int32_t batch = run->options.measure_energy ? 1 : run->backend->batch;
        SEG_TRY(seg_run_iterations(context, seg_min(target, run->state.iteration + batch)));
        SEG_TRY(seg_read_state(context));
        SEG_TRY(note_energy(context));
    }
    settle(run, run->state.stop == SEG_RUNNING ? run->state.iteration : target);
    return SEG_OK;
}

seg_status seg_set_up_job(seg_context *context) {
    seg_run *run = &context->run;
    run->is_setting_up = true;
    SEG_TRY(run->model->set_up(context));
    run->is_setting_up = false;
    SEG_TRY(seg_find_scope(context));
    SEG_TRY(note_energy(context));
    settle(run, 0);
    return SEG_OK;
}

static seg_status check_job(seg_context *context, const seg_image *image, const seg_options *given,
                            seg_options *options) {
    SEG_TRY(seg_check_options(context, given));
    *options = seg_complete_options(given);
    SEG_TRY(seg_check_image(context, image, "image"));
    if (options->channel_weights && options->channel_weight_count != image->channels)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "there are %d channel weights, but the image has %d channels",
                        options->channel_weight_count, (int)image->channels);
    if (options->start_mask)
        SEG_TRY(seg_check_mask(context, options->start_mask, image->size, "start_mask"));
    if (options->roi)
        SEG_TRY(seg_check_mask(context, options->roi, image->size, "roi"));
    if (options->edge_map)
        SEG_TRY(seg_check_mask(context, options->edge_map, image->size, "edge_map"));
    if (options->edge_map && options->edge_map->channels != 1)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "the edge map must have one channel");
    return seg_check_balls(context, image, options->seeds, options->seed_count, "seed");
}

/* Begins the job. Unless `output` is NULL, also runs it to its end and writes the mask there. */
static seg_status run_on_backend(seg_context *context, const seg_backend *backend,
                                 const seg_image *image, const seg_options *options,
                                 const seg_image *output) {
    const seg_box box = seg_whole_box(image);
    seg_status status = seg_run_open(context, backend, image, options, &box);
    if (status == SEG_OK)
        status = seg_set_up_job(context);
    if (status != SEG_OK)
        return seg_abandon(context, backend, status);
    if (!output)
        return SEG_OK;
    SEG_TRY(seg_step(context, SEG_MAX_ITERATIONS));
    return seg_get_mask(context, output);
}

static seg_status run_job(seg_context *context, const seg_image *image, const seg_options *options,
                          const seg_image *output) {
    const seg_backend *backend = nullptr;
    SEG_TRY(seg_choose_backend(context, image, options, output, &backend));
    if (backend == &seg_cpu_backend)
        seg_note_cpu_job(context, image, options);
    const seg_status status = run_on_backend(context, backend, image, options, output);
    return seg_can_retry_on_cpu(context, backend, status, image, options, output)
               ? run_on_backend(context, &seg_cpu_backend, image, options, output)
               : status;
}

/* A job that fails to begin must not leave the last one to be taken for it. */
seg_status seg_replace_job(seg_context *context, const seg_image *image, const seg_options *given,
                           seg_options *options) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    context->run.backend = nullptr;
    seg_begin_call(context);
    return check_job(context, image, given, options);
}

seg_status seg_begin(seg_context *context, const seg_image *image, const seg_options *options) {
    seg_options checked;
    SEG_TRY(seg_replace_job(context, image, options, &checked));
    if (checked.per_slice)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "per_slice cannot run in steps: begin each slice by itself");
    return run_job(context, image, &checked, nullptr);
}

static seg_status require_job(seg_context *context) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    if (!context->run.backend || context->run.is_summary)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "the context has no job: call seg_begin first");
    return SEG_OK;
}

static seg_status ask_to_cancel(seg_context *context, const seg_options *options) {
    return options->cancel && options->cancel(options->user)
               ? seg_fail(context, SEG_CANCELLED, "cancelled")
               : seg_poll_interrupt(context);
}

seg_status seg_step(seg_context *context, int32_t iterations) {
    SEG_TRY(require_job(context));
    if (iterations < 0)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "iterations is negative");
    seg_run *run = &context->run;
    const seg_options *options = &run->options;
    const int32_t done = run->result.iterations;
    const int32_t target = done + seg_min(iterations, iteration_limit(options) - done);
    while (run->result.stop == SEG_RUNNING && run->result.iterations < target) {
        SEG_TRY(ask_to_cancel(context, options));
        const seg_status status = advance(context, target);
        if (status != SEG_OK)
            return seg_abandon(context, run->backend, status);
        if (options->progress)
            options->progress(options->user, &run->result);
    }
    return SEG_OK;
}

static seg_status draw_on(seg_context *context, const seg_seed *balls, int32_t count,
                          bool are_barriers) {
    seg_run *run = &context->run;
    SEG_TRY(seg_redraw(context, balls, count, are_barriers));
    SEG_TRY(note_energy(context));
    settle(run, run->state.iteration);
    return SEG_OK;
}

static seg_status add_balls(seg_context *context, const seg_seed *balls, int32_t count,
                            bool are_barriers) {
    SEG_TRY(require_job(context));
    const seg_run *run = &context->run;
    if (!run->job.is_seeded)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "the job began without seeds or a start mask, so it cannot be drawn on");
    if (count < 0 || count > SEG_MAX_SEEDS || (count > 0 && !balls))
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "count must lie in 0..1000000, and %s must not be NULL",
                        are_barriers ? "balls" : "seeds");
    SEG_TRY(seg_check_balls(context, &run->image, balls, count, are_barriers ? "barrier" : "seed"));
    const seg_status status = count > 0 ? draw_on(context, balls, count, are_barriers) : SEG_OK;
    return status == SEG_OK || status == SEG_ERROR_ARGUMENT
               ? status
               : seg_abandon(context, run->backend, status);
}

seg_status seg_add_seeds(seg_context *context, const seg_seed *seeds, int32_t count) {
    return add_balls(context, seeds, count, false);
}

seg_status seg_add_barriers(seg_context *context, const seg_seed *balls, int32_t count) {
    return add_balls(context, balls, count, true);
}

static seg_status fetch_words(seg_context *context, const seg_word *from, size_t count,
                              seg_word *to) {
    return context->run.backend->read(context, to, from, count * sizeof *to);
}

/* A mask crosses to the host as bits, and is unpacked there. */
static seg_status unpack_on_host(seg_context *context, seg_job *job, seg_pass *pass) {
    const size_t words = (size_t)seg_word_count(job);
    const size_t mask_words = words * (size_t)job->planes;
    const bool reads_region = (pass->polarity < 0 || job->planes > 1) && job->region;
    char *memory = nullptr;
    const size_t plane_bytes = (mask_words + (reads_region ? words : 0)) * sizeof(seg_word);
    const size_t owner_bytes = (size_t)seg_voxel_count(&context->run.image) * sizeof *job->owners;
    SEG_TRY(
        seg_cpu_backend.reserve(context, plane_bytes + (job->owners ? owner_bytes : 0), &memory));
    seg_word *planes = (seg_word *)memory;
    if (job->owners) {
        SEG_TRY(
            context->run.backend->read(context, memory + plane_bytes, job->owners, owner_bytes));
        job->owners = (uint16_t *)(memory + plane_bytes);
    }
    SEG_TRY(fetch_words(context, pass->from, mask_words, planes));
    if (reads_region)
        SEG_TRY(fetch_words(context, job->region, words, planes + mask_words));
    pass->from = planes;
    job->region = reads_region ? planes + mask_words : nullptr;
    return seg_cpu_backend.run(context, job, pass);
}

seg_status seg_get_mask(seg_context *context, const seg_image *mask) {
    SEG_TRY(require_job(context));
    const seg_run *run = &context->run;
    SEG_TRY(seg_check_output(context, mask, run->image.size, run->options.keep_apart));
    const int32_t iterations = run->result.iterations;
    seg_job job = run->job;
    job.output = seg_view_of(mask);
    seg_pass pass = {.id = job.owners ? SEG_PASS_output_objects : SEG_PASS_output,
                     .polarity = run->polarity,
                     .from = job.mask[iterations & 1]};
    if (run->backend->memory == SEG_MEMORY_HOST)
        return mask->memory == SEG_MEMORY_HOST
                   ? run->backend->run(context, &job, &pass)
                   : seg_fail(context, SEG_ERROR_ARGUMENT,
                              "mask is in device memory, but the job runs on the CPU");
    if (mask->memory == SEG_MEMORY_HOST)
        return unpack_on_host(context, &job, &pass);
    SEG_TRY(run->backend->check_view(context, mask, "mask"));
    SEG_TRY(run->backend->run(context, &job, &pass));
    return run->backend->wait(context);
}

const seg_result *seg_get_result(const seg_context *context) {
    return context && context->run.backend ? &context->run.result : nullptr;
}

static seg_status segment_slices(seg_context *context, const seg_image *image,
                                 const seg_options *options, const seg_image *mask) {
    seg_run *run = &context->run;
    seg_result all = {};
    /* The first slice that has two phases decides the foreground of all. The middle one comes
     * first, since it is the likeliest to cut through the subject. */
    for (int64_t i = 0; i < image->size[2]; i++) {
        const int64_t z = (image->size[2] / 2 + i) % image->size[2];
        seg_slice slice;
        seg_take_slice(image, options, z, &slice);
        if (i > 0 && options->foreground == SEG_FOREGROUND_AUTO)
            slice.options.foreground = all.foreground;
        const seg_image output = seg_slice_of(mask, z);
        /* An empty slice takes no step, and so would never ask. */
        seg_status status = ask_to_cancel(context, options);
        if (status == SEG_OK)
            status = run_job(context, &slice.image, &slice.options, &output);
        if (status != SEG_OK) {
            run->backend = nullptr;
            return status;
        }
        if (i == 0)
            all = run->result;
        else
            seg_merge_results(&all, &run->result);
    }
    all.volume = (double)all.foreground_voxels * seg_voxel_volume(image, options->direction, false);
    all.channel_weights = options->channel_weights ? all.channel_weights : nullptr;
    seg_list_warnings(options, &all);
    run->result = all;
    run->is_summary = true;
    return SEG_OK;
}

seg_status seg_segment(seg_context *context, const seg_image *image, const seg_options *options,
                       const seg_image *mask) {
    seg_options checked;
    SEG_TRY(seg_replace_job(context, image, options, &checked));
    SEG_TRY(seg_check_output(context, mask, image->size, checked.keep_apart));
    return checked.per_slice && image->size[2] > 1 ? segment_slices(context, image, &checked, mask)
                                                   : run_job(context, image, &checked, mask);
}

seg_status seg_memory_need(seg_context *context, const seg_image *image, const seg_options *options,
                           size_t *bytes, seg_device *device) {
    seg_options checked;
    SEG_TRY(check_job(context, image, options, &checked));
    if (!bytes || !device)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "%s is NULL", bytes ? "device" : "bytes");
    const seg_image part = checked.per_slice ? seg_slice_of(image, 0) : *image;
    seg_slice slice;
    seg_take_slice(image, &checked, 0, &slice);
    const seg_options *used = checked.per_slice ? &slice.options : &checked;
    const seg_backend *backend = nullptr;
    SEG_TRY(seg_choose_backend(context, &part, used, nullptr, &backend));
    *bytes = seg_run_memory(context, backend, &part, used) + SEG_ALIGNMENT;
    *device = backend->device;
    return SEG_OK;
}
