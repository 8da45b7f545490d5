#include "terminal.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "text.h"

static atomic_int caught_signal;

double seconds_now() {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void note_signal(int number) {
    caught_signal = number;
}

void catch_interrupts() {
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = note_signal,
                                     .sa_flags = SA_RESETHAND | SA_RESTART};
    for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++) {
        struct sigaction before;
        /* nohup has the signal ignored, and that must stand. */
        if (sigaction(SIGNALS[i], nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &action, nullptr);
    }
    /* A closed pipe or a size limit then shows as a failed write, and the report survives. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

int interruption() {
    return caught_signal;
}

static double percent(const seg_result *result, int64_t voxels) {
    return result->roi_voxels > 0 ? 100.0 * (double)voxels / (double)result->roi_voxels : 0;
}

progress_line new_progress_line() {
    return (progress_line){isatty(STDERR_FILENO) ? seconds_now() : INFINITY, false};
}

void show_progress(progress_line *line, const seg_result *so_far) {
    if (seconds_now() < line->shown_at + 0.2)
        return;
    *line = (progress_line){seconds_now(), true};
    (void)fprintf(stderr, "\riteration %d, %.1f%% foreground\033[K", so_far->iterations,
                  percent(so_far, so_far->foreground_voxels));
}

/* Each summary wipes it, so it is drawn each time. */
void show_batch(progress_line *line, int done, int count, double seconds) {
    static const char BAR[] = "##############################";
    if (done == 0 || seconds_now() < line->shown_at + 0.2)
        return;
    line->is_shown = true;
    const int width = (int)sizeof BAR - 1;
    const long left = lround(seconds / done * (count - done));
    (void)fprintf(stderr, "\r[%-*.*s] %d of %d, %ld:%02ld:%02ld left\033[K", width,
                  (int)((int64_t)width * done / count), BAR, done, count, left / 3600,
                  left / 60 % 60, left % 60);
}

void clear_progress(progress_line *line) {
    if (line->is_shown)
        (void)fputs("\r\033[K", stderr);
    line->is_shown = false;
}

size_text size_of(const seg_image *image) {
    size_text size;
    const int length = snprintf(size.text, sizeof size.text, "%" PRId64 "x%" PRId64, image->size[0],
                                image->size[1]);
    if (image->size[2] > 1)
        (void)snprintf(size.text + length, sizeof size.text - (size_t)length, "x%" PRId64,
                       image->size[2]);
    return size;
}

static const char *polarity(const seg_result *result) {
    if (result->foreground != SEG_FOREGROUND_START)
        return FOREGROUND_NAMES[result->foreground];
    return result->foreground_mean > result->background_mean   ? "bright"
           : result->foreground_mean < result->background_mean ? "dark"
                                                               : "the start's";
}

static bool weighs_channels(const seg_options *options) {
    return options->channel_weights ||
           (options->model == SEG_MODEL_CHAN_VESE && isnan(options->level));
}

static void print_shares(const arguments *given, const seg_result *result) {
    const double foreground_percent = percent(result, result->foreground_voxels);
    if (given->select_phase) {
        printf(", phase %s of %d as foreground %.3g%%", given->select_phase, given->options.phases,
               foreground_percent);
        return;
    }
    if (result->phases == 2) {
        printf(", %s foreground %.3g%%", polarity(result), foreground_percent);
        return;
    }
    printf(", phases from dark to bright");
    for (int label = 0; label < result->phases; label++)
        printf(" %.3g%%", percent(result, result->phase_voxels[label]));
}

/* A limit is NaN, and left out, if it differs between slices or frames. */
static void print_exclusions(const seg_result *result) {
    const char *prefix = ", excluded";
    for (int end = 0; end < 2; end++) {
        const int64_t count = result->excluded_voxels[end];
        if (count == 0)
            continue;
        printf("%s %" PRId64 " voxel%s ", prefix, count, count == 1 ? "" : "s");
        if (isnan(result->range[end]))
            printf("at the %s end", end ? "high" : "low");
        else
            printf("at or %s %.6g", end ? "above" : "below", result->range[end]);
        prefix = " and";
    }
}

static void pool_exclusions(seg_result *pooled, const seg_result *frame) {
    for (int end = 0; end < 2; end++) {
        if (frame->excluded_voxels[end] == 0)
            continue;
        const bool is_shared =
            pooled->excluded_voxels[end] == 0 || pooled->range[end] == frame->range[end];
        pooled->range[end] = is_shared ? frame->range[end] : NAN;
        pooled->excluded_voxels[end] += frame->excluded_voxels[end];
    }
}

/* The counts of all frames, and the stop of the one that went furthest. */
static seg_result pooled_result(const outcome *done) {
    seg_result all = done->frames[0].result;
    all.foreground = done->foreground;
    for (int64_t frame = 1; frame < done->series.frames; frame++) {
        const seg_result *one = &done->frames[frame].result;
        all.foreground_voxels += one->foreground_voxels;
        all.roi_voxels += one->roi_voxels;
        pool_exclusions(&all, one);
        for (int label = 0; label < all.phases; label++)
            all.phase_voxels[label] += one->phase_voxels[label];
        all.iterations = one->iterations > all.iterations ? one->iterations : all.iterations;
        all.stop = one->stop > all.stop ? one->stop : all.stop;
    }
    return all;
}

/* Each once, with how many frames have it. */
static void print_warnings(const outcome *done) {
    struct {
        const char *text;
        int64_t frames;
    } *seen = nullptr;
    size_t seen_count = 0;
    for (int64_t frame = 0; frame < done->series.frames; frame++)
        for (const char *const *warning = done->frames[frame].warnings; *warning; warning++) {
            size_t i = 0;
            while (i < seen_count && seen[i].text != *warning)
                i++;
            if (i == seen_count) {
                seen = with_room_for_one_more(seen, seen_count++, sizeof *seen);
                seen[i] = (typeof(*seen)){*warning, 0};
            }
            seen[i].frames++;
        }
    for (size_t i = 0; i < seen_count; i++) {
        printf("; %s", seen[i].text);
        if (seen[i].frames < done->series.frames)
            printf(" in %" PRId64 " of the frames", seen[i].frames);
    }
    free(seen);
}

static void print_result(const arguments *given, const task *planned, const outcome *done) {
    static const char *const STOPS[] = {[SEG_STOP_CONVERGED] = "converged",
                                        [SEG_STOP_CYCLE] = "settled in a cycle",
                                        [SEG_STOP_LIMIT] = "stopped at the limit"};
    const seg_result pooled = pooled_result(done);
    const seg_result *result = &pooled;
    const seg_image *image = &done->series.image;
    printf("%s", size_of(image).text);
    if (done->series.frames > 1)
        printf(", %" PRId64 " frames", done->series.frames);
    if (given->channel != SEG_AUTO)
        printf(", channel %" PRId64, given->channel);
    else if (image->channels > 1)
        printf(", %s %" PRId64 " channels",
               weighs_channels(&given->options) ? "all" : "mean of all", image->channels);
    if (given->options.per_slice && image->size[2] > 1)
        printf(", slice by slice");
    if (done->series.frames == 1 && result->threshold_range[0] <= result->threshold_range[1])
        printf(", range %.6g:%.6g", result->threshold_range[0], result->threshold_range[1]);
    if (done->series.frames == 1 && !isnan(result->edge_threshold))
        printf(", edge threshold %.4g", result->edge_threshold);
    print_shares(given, result);
    printf("%s", planned->overlays[ROI] ? " of the region" : "");
    int64_t objects = 0;
    for (int64_t frame = 0; frame < done->series.frames; frame++)
        objects += done->frames[frame].object_count;
    if (given->finds_objects)
        printf(", %" PRId64 " object%s", objects, objects == 1 ? "" : "s");
    print_exclusions(result);
    printf(", %s after %d iteration%s (%s)", STOPS[result->stop], result->iterations,
           result->iterations == 1 ? "" : "s", DEVICE_NAMES[result->device]);
    print_warnings(done);
}

void print_summary(const arguments *given, const task *planned, const outcome *done) {
    printf("%s -> %s: ", planned->input, planned->files[MASK].path);
    if (done->kept_lines)
        printf("done before");
    else
        print_result(given, planned, done);
    (void)putchar('\n');
    (void)fflush(stdout);
}

void warn_of_mixed_polarity(int bright_count, int dark_count) {
    if (bright_count > 0 && dark_count > 0)
        (void)fprintf(stderr,
                      "segment-cli: --foreground auto chose bright for %d input%s and dark for %d: "
                      "to treat all alike, pass --foreground bright or --foreground dark\n",
                      bright_count, bright_count == 1 ? "" : "s", dark_count);
}

void print_error(const char *subject, const char *message) {
    (void)fprintf(stderr, "segment-cli: %s: %s\n", subject, message);
}
