#include "outcome.h"

#include <stdlib.h>
#include <string.h>

#include "inputs.h"
#include "memory.h"
#include "report.h"
#include "results.h"
#include "resume.h"
#include "terminal.h"
#include "text.h"

typedef struct images {
    input input;
    seg_series overlays[OVERLAY_COUNT];
    seg_series mask;
} images;

typedef struct observer {
    progress_line line;
    bool shows_progress;
    frame_outcome *done;
} observer;

static void note_progress(void *user, const seg_result *so_far) {
    observer *watching = user;
    if (watching->shows_progress)
        show_progress(&watching->line, so_far);
    if (watching->done->energies)
        json_array_append_new(watching->done->energies, real_or_null(so_far->energy));
}

void add_warning(frame_outcome *done, cli_warning warning) {
    static const char *const TEXTS[CLI_WARNING_COUNT] = {
        [UNKNOWN_SLICE_SPACING] =
            "the slices' distance is unknown, so it is taken to be a pixel's width",
        [NO_OBJECT_LEFT] = "the clean-up has left no object"};
    const char **next = done->warnings;
    while (*next)
        next++;
    *next = TEXTS[warning];
}

static void list_warnings(const seg_series *series, frame_outcome *done) {
    memcpy(done->warnings, done->result.warnings, sizeof done->result.warnings);
    if (series->image.size[2] > 1 && has_spacing(&series->geometry) &&
        series->geometry.spacing[2] == 0)
        add_warning(done, UNKNOWN_SLICE_SPACING);
}

static seg_image frame_if_any(const seg_series *series, int64_t frame) {
    return series->image.data ? seg_series_frame(series, frame) : (seg_image){};
}

static char *segment_frame(seg_context *context, const arguments *given, const images *held,
                           int64_t frame, bool shows_progress, outcome *file) {
    const double begun = seconds_now();
    frame_outcome *done = &file->frames[frame];
    const seg_image image = seg_series_frame(&held->input.selected, frame);
    const seg_image mask = seg_series_frame(&held->mask, frame);
    const seg_image start_mask = frame_if_any(&held->overlays[START_MASK], frame);
    const seg_image roi = frame_if_any(&held->overlays[ROI], frame);
    const seg_image edge_map = frame_if_any(&held->overlays[EDGE_MAP], frame);
    done->energies = given->options.measure_energy ? checked(json_array()) : nullptr;
    seg_options options = given->options;
    if (options.foreground == SEG_FOREGROUND_AUTO)
        options.foreground = file->foreground;
    memcpy(options.direction, held->input.selected.geometry.direction, sizeof options.direction);
    options.start_mask = start_mask.data ? &start_mask : nullptr;
    options.roi = roi.data ? &roi : nullptr;
    options.edge_map = edge_map.data ? &edge_map : nullptr;
    observer watching = {
        .line = new_progress_line(), .shows_progress = shows_progress, .done = done};
    options.progress = note_progress;
    options.user = &watching;
    const seg_status status = seg_segment(context, &image, &options, &mask);
    clear_progress(&watching.line);
    if (status != SEG_OK)
        return text_of("%s", seg_message(context));
    done->result = *seg_get_result(context);
    file->foreground = done->result.foreground;
    const size_t weight_bytes = (size_t)image.channels * sizeof(double);
    if (done->result.channel_weights)
        done->result.channel_weights =
            memcpy(checked(malloc(weight_bytes)), done->result.channel_weights, weight_bytes);
    list_warnings(&held->input.selected, done);
    char *error = given->finds_objects ? find_objects(context, given, &image, &mask, &options, done)
                                       : nullptr;
    if (error)
        return error;
    if (needs_hashes(given))
        done->product_hashes[MASK] = hash_of(&mask);
    done->seconds = seconds_now() - begun;
    return nullptr;
}

static int64_t bytes_of(const seg_series *series) {
    const seg_image *image = &series->image;
    return image->data ? image->size[0] * image->size[1] * image->size[2] * image->channels *
                             series->frames * (int64_t)seg_type_size(image->type)
                       : 0;
}

static char *load(worker *own, const arguments *given, const task *planned, images *held) {
    static const char *const OPTIONS[] = {"--init", "--roi", "--edge-map"};
    char *error = load_input(given, planned->input, &held->input);
    note_bytes(own, bytes_of(&held->input.stored));
    for (int i = 0; !error && i < OVERLAY_COUNT; i++)
        error = load_overlay(given, OPTIONS[i], planned->overlays[i], i != EDGE_MAP, &held->input,
                             &held->overlays[i]);
    if (!error && given->seed_without_z && held->input.selected.image.size[2] > 1)
        error = text_of("--seed %s has no Z, but the image is %s", given->seed_without_z,
                        size_of(&held->input.selected.image).text);
    return error || given->verify ? error : check_frame_names(planned, held->input.selected.frames);
}

static void describe_inputs(const arguments *given, const images *held, outcome *done) {
    done->series = held->input.selected;
    done->series.image.data = nullptr;
    done->series.image.channels = held->input.stored.image.channels;
    done->frames = checked(calloc((size_t)done->series.frames, sizeof *done->frames));
    for (int64_t frame = 0; needs_hashes(given) && frame < done->series.frames; frame++) {
        const seg_image stored = seg_series_frame(&held->input.stored, frame);
        done->frames[frame].input_hash = hash_of(&stored);
        for (int i = 0; i < OVERLAY_COUNT; i++) {
            const seg_image overlay = frame_if_any(&held->overlays[i], frame);
            done->frames[frame].overlay_hashes[i] = hash_of(&overlay);
        }
    }
}

/* The context is given back for the writing, so that another input can use it meanwhile. */
static char *segment_and_store(worker *own, const arguments *given, const task *planned,
                               images *held, outcome *done) {
    done->channels = done->series.image.channels;
    char *error = make_room_for(&held->input.selected,
                                given->options.keep_apart ? SEG_UINT16 : SEG_UINT8, &held->mask);
    seg_context *context = take_context(own);
    for (int64_t frame = 0; !error && frame < done->series.frames; frame++)
        error = segment_frame(context, given, held, frame, is_alone(own), done);
    give_context(own);
    if (!error)
        error = store_series(given, &planned->files[MASK], &held->mask, content_of_mask(given),
                             has_old_records(planned) ? &done->mask_update : nullptr);
    if (error || !given->finds_objects)
        return error;
    error = write_results(take_context(own), given, planned, &held->input.stored,
                          &held->input.selected, done);
    give_context(own);
    return error;
}

outcome segment_input(worker *own, const arguments *given, const task *planned) {
    arguments shared_out = *given;
    shared_out.context.threads = wait_to_read(own, planned->input);
    given = &shared_out;
    const double begun = seconds_now();
    images held = {};
    outcome done = {.error = load(own, given, planned, &held), .foreground = SEG_FOREGROUND_AUTO};
    if (!done.error)
        describe_inputs(given, &held, &done);
    if (!done.error && !(given->resume && keep_if_finished(given, planned, &done)))
        done.error = segment_and_store(own, given, planned, &held, &done);
    seg_io_free(&held.input.stored.image);
    for (int i = 0; i < OVERLAY_COUNT; i++)
        seg_io_free(&held.overlays[i].image);
    give_memory(nullptr, held.mask.image.data);
    double shared_seconds = seconds_now() - begun;
    for (int64_t frame = 0; frame < done.series.frames; frame++)
        shared_seconds -= done.frames[frame].seconds;
    for (int64_t frame = 0; frame < done.series.frames; frame++) {
        done.frames[frame].seconds += shared_seconds / (double)done.series.frames;
        seg_free(done.frames[frame].objects);
        done.frames[frame].objects = nullptr;
    }
    return done;
}

void free_outcome(outcome *done) {
    for (int64_t frame = 0; frame < done->series.frames; frame++) {
        json_decref(done->frames[frame].energies);
        free((void *)done->frames[frame].result.channel_weights);
    }
    free(done->frames);
    free(done->mask_update.previous_voxel_counts);
    free(done->rows);
    free(done->kept_lines);
    free(done->error);
}
