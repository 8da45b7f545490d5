/* The calls around the model: arguments, stepping, callbacks, memory and threads. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "ledger.h"
#include "trial.h"

enum { SIDE = 200 };

/* From a small start the front needs some 100 iterations to fill this image's bright part. */
typedef struct slow_job {
    uint8_t samples[SIDE * SIDE];
    uint8_t start[SIDE * SIDE];
    uint8_t bytes[SIDE * SIDE];
    seg_image image, start_mask, mask;
    seg_options options;
} slow_job;

static slow_job *new_slow_job() {
    slow_job *job = allocate_zeroed(sizeof *job);
    job->image = seg_image_dense(job->samples, SEG_UINT8, SIDE, SIDE, 1);
    job->start_mask = seg_image_dense(job->start, SEG_UINT8, SIDE, SIDE, 1);
    job->mask = seg_image_dense(job->bytes, SEG_UINT8, SIDE, SIDE, 1);
    FOR_EACH_VOXEL (job->image.size) {
        job->samples[i] = x < 100 ? 200 : 50;
        job->start[i] = x < 5;
    }
    job->options = default_options();
    job->options.start_mask = &job->start_mask;
    return job;
}

static void assert_refused(seg_context *context, slow_job *job, const char *cause) {
    assert_names(context, seg_segment(context, &job->image, &job->options, &job->mask), cause);
    assert_null(seg_get_result(context));
    free(job);
}

#define REFUSES(fault, cause)                                                                      \
    job = new_slow_job();                                                                          \
    job->fault;                                                                                    \
    assert_refused(*state, job, cause)

static void bad_arguments_are_named(void **state) {
    slow_job *job;
    REFUSES(image.data = nullptr, "image.data");
    REFUSES(image.size[1] = 0, "image.size");
    REFUSES(image.size[2] = INT64_MAX, "image.size");
    REFUSES(image = seg_image_dense(job, SEG_UINT8, 1 << 30, 1 << 30, 1 << 30), "image.size");
    REFUSES(image.stride[1] = INT64_MIN, "image.stride");
    REFUSES(image.channels = 0, "image.channels");
    REFUSES(image.type = (seg_type)99, "image.type");
    REFUSES(image.spacing[2] = NAN, "image.spacing");
    REFUSES(start_mask.size[0] = 3, "start_mask is 3x200x1, but the image is 200x200x1");
    REFUSES(mask.type = SEG_UINT16, "SEG_UINT8");
    REFUSES(mask.stride[0] = 0, "mask.stride");
    REFUSES(options.size = 0, "seg_options_init");
    REFUSES(options.model = (seg_model)99, "model");
    REFUSES(options.start = SEG_START_DISK, "start_mask");
    REFUSES(options.smoothing = NAN, "smoothing");
    REFUSES(options.smoothing = 9, "0..8");
    REFUSES(options.size = sizeof(seg_options) + 8, "seg_options_init");
    REFUSES(options.border = SEG_BORDER_ZERO, "morph-chan-vese");
    REFUSES(options.phases = 9, "phases");
    REFUSES(options.phases = 3, "automatic start");
    REFUSES(options.local_radius = NAN, "local_radius");
    REFUSES(options.min_contrast = NAN, "min_contrast");
    REFUSES(options.level = INFINITY, "level");
    REFUSES(options.clamp[1] = -INFINITY, "clamp");
    REFUSES(options.channel_weights = job->image.spacing, "channel_weight_count");
    REFUSES(options.lambda_in = NAN, "lambda_in");
    REFUSES(options.lambda_out = -2, "lambda_out");
    REFUSES(options.iterations = -2, "iterations");
    REFUSES(options.max_iterations = -1, "max_iterations");
    REFUSES(options.seed_count = 1, "seeds is NULL");
    REFUSES(options.balloon = NAN, "balloon");
    REFUSES(options.edge_sigma = NAN, "edge sigma");
    REFUSES(mask.data = nullptr, "mask.data");
    REFUSES(start_mask.data = nullptr, "start_mask.data");
}

static void bad_calls_are_named(void **state) {
    seg_context *context = *state;
    slow_job *job = new_slow_job();
    const seg_image *image = &job->image;
    const seg_image map = seg_image_dense(job, SEG_FLOAT32, SIDE, SIDE, 1);
    const double *ones = image->spacing;
    size_t bytes = 0;
    assert_names(context, seg_step(context, 1), "seg_begin");
    assert_names(nullptr, seg_begin(nullptr, image, nullptr), "context is NULL");
    assert_names(context, seg_begin(context, nullptr, nullptr), "image is NULL");
    assert_names(context, seg_segment(context, image, nullptr, nullptr), "mask is NULL");
    assert_names(context, seg_memory_need(context, image, nullptr, nullptr, nullptr),
                 "bytes is NULL");
    assert_names(context, seg_memory_need(context, image, nullptr, &bytes, nullptr),
                 "device is NULL");
    assert_names(context, seg_inverse_gaussian_gradient(context, image, 1, ones, nullptr),
                 "map is");
    assert_names(context, seg_inverse_gaussian_gradient(context, image, 1, ones, image),
                 "map must");
    assert_names(context, seg_inverse_gaussian_gradient(context, image, NAN, ones, &map), "alpha");
    assert_names(context, seg_inverse_gaussian_gradient(context, image, 1, nullptr, &map), "sigma");
    assert_ok(context, seg_begin(context, image, &job->options));
    assert_names(context, seg_get_mask(context, nullptr), "mask is NULL");
    assert_names(context, seg_add_seeds(context, nullptr, 1), "seeds");
    assert_names(context, seg_add_barriers(context, &(seg_seed){.radius = NAN}, 1), "radius");
    free(job);

    seg_context_options options;
    seg_context_options_init(&options, sizeof options);
    assert_null(seg_context_options_fault(&options));
    options.threads = 0;
    assert_int_equal(seg_context_create(&options, &context), SEG_ERROR_ARGUMENT);
    assert_null(context);
    assert_non_null(strstr(seg_context_options_fault(&options), "threads"));
}

static void the_result_is_in_the_callers_units(void **state) {
    slow_job *job = new_slow_job();
    job->image.spacing[0] = 0.5;
    job->image.spacing[2] = 7; /* no part of an area */
    assert_ok(*state, seg_segment(*state, &job->image, nullptr, &job->mask));
    const seg_result *result = seg_get_result(*state);
    assert_int_equal(result->stop, SEG_STOP_CONVERGED);
    assert_int_equal(result->foreground_voxels, 100 * SIDE);
    assert_int_equal(result->roi_voxels, SIDE * SIDE);
    assert_true(result->foreground_mean == 200 && result->background_mean == 50);
    assert_true(result->volume == 50 * SIDE && result->smoothing == 0.25);
    assert_true(result->start_threshold > 50 && result->start_threshold <= 200);
    free(job);
}

static void fields_past_the_options_size_take_their_defaults(void **state) {
    slow_job *job = new_slow_job();
    memset(&job->options, 0xFF, sizeof job->options);
    seg_options_init(&job->options, offsetof(seg_options, per_slice));
    assert_ok(*state, seg_segment(*state, &job->image, &job->options, &job->mask));
    assert_int_equal(seg_get_result(*state)->foreground_voxels, 100 * SIDE);
    free(job);
}

static void slices_are_segmented_in_one_call_only(void **state) {
    slow_job *job = new_slow_job();
    job->image = seg_image_dense(job->samples, SEG_UINT8, SIDE, SIDE / 4, 4);
    job->mask = seg_image_dense(job->bytes, SEG_UINT8, SIDE, SIDE / 4, 4);
    job->options.start_mask = nullptr;
    job->options.per_slice = true;
    assert_ok(*state, seg_segment(*state, &job->image, &job->options, &job->mask));
    assert_int_equal(seg_get_result(*state)->foreground_voxels, 100 * SIDE);
    assert_int_equal(seg_get_mask(*state, &job->mask), SEG_ERROR_ARGUMENT);
    assert_int_equal(seg_begin(*state, &job->image, &job->options), SEG_ERROR_ARGUMENT);
    free(job);
}

static void a_limit_stops_the_front(void **state) {
    slow_job *job = new_slow_job();
    job->options.max_iterations = 31;
    assert_ok(*state, seg_segment(*state, &job->image, &job->options, &job->mask));
    assert_int_equal(seg_get_result(*state)->stop, SEG_STOP_LIMIT);
    assert_int_equal(seg_get_result(*state)->foreground_voxels, (5 + 31) * SIDE);

    /* This returns only because an exact repeat cuts it short. */
    job->options.iterations = SEG_MAX_ITERATIONS;
    assert_ok(*state, seg_segment(*state, &job->image, &job->options, &job->mask));
    assert_int_equal(seg_get_result(*state)->stop, SEG_STOP_CONVERGED);
    assert_int_equal(seg_get_result(*state)->iterations, SEG_MAX_ITERATIONS);
    assert_int_equal(seg_get_result(*state)->foreground_voxels, 100 * SIDE);
    free(job);
}

typedef struct watcher {
    int iterations;
    int cancel_at;
} watcher;

static void note_progress(void *user, const seg_result *so_far) {
    watcher *seen = user;
    assert_true(so_far->iterations > seen->iterations);
    seen->iterations = so_far->iterations;
}

static int wants_to_cancel(void *user) {
    const watcher *seen = user;
    return seen->iterations >= seen->cancel_at;
}

static void a_cancelled_job_can_go_on(void **state) {
    slow_job *job = new_slow_job();
    watcher seen = {.cancel_at = 10};
    job->options.progress = note_progress;
    job->options.cancel = wants_to_cancel;
    job->options.user = &seen;
    assert_int_equal(seg_segment(*state, &job->image, &job->options, &job->mask), SEG_CANCELLED);
    const seg_result *result = seg_get_result(*state);
    assert_int_equal(result->stop, SEG_RUNNING);
    assert_int_equal(result->foreground_voxels, (5 + seen.iterations) * SIDE);

    seen.cancel_at = INT32_MAX;
    memset(job->start, 0, sizeof job->start); /* it was needed only to begin */
    assert_ok(*state, seg_step(*state, INT32_MAX));
    assert_int_equal(result->stop, SEG_STOP_CONVERGED);
    assert_int_equal(result->iterations, seen.iterations);
    assert_int_equal(result->foreground_voxels, 100 * SIDE);
    free(job);
}

static int count_and_interrupt(void *calls) {
    return ++*(int *)calls;
}

static void an_interrupt_ends_a_long_job(void **state) {
    enum { LENGTH = 1 << 22 }; /* and as many iterations */
    uint8_t *samples = allocate_zeroed(LENGTH);
    const seg_image line = seg_image_dense(samples, SEG_UINT8, 1, LENGTH, 1);
    seg_options options = default_options();
    options.model = SEG_MODEL_THRESHOLD;
    options.smoothing = options.threshold_range[0] = 0;
    options.seeds = &(seg_seed){};
    options.seed_count = 1;
    int calls = 0;
    assert_ok(*state, seg_begin(*state, &line, &options));
    assert_ok(*state, seg_set_interrupt(*state, count_and_interrupt, &calls));
    assert_int_equal(seg_step(*state, LENGTH), SEG_CANCELLED);
    assert_int_equal(calls, 1);
    const int32_t done = seg_get_result(*state)->iterations;
    assert_ok(*state, seg_set_interrupt(*state, nullptr, nullptr));
    assert_ok(*state, seg_step(*state, 3));
    assert_int_equal(seg_get_result(*state)->foreground_voxels, 1 + done + 3);
    free(samples);
}

static void each_host_allocation_may_fail(void **state) {
    ledger book;
    fail_each_allocation(&book, 5);
}

static void the_memory_need_is_what_is_taken(void **state) {
    slow_job *job = new_slow_job();
    ledger book = {};
    seg_context *context = nullptr;
    assert_int_equal(create_counted(&book, &context), SEG_OK);
    size_t bytes = 0;
    seg_device device = SEG_DEVICE_AUTO;
    assert_ok(context, seg_memory_need(context, &job->image, nullptr, &bytes, &device));
    assert_int_equal(device, tested_device());
    assert_ok(context, seg_begin(context, &job->image, nullptr));
    if (device == SEG_DEVICE_CPU)
        assert_int_equal(book.last_bytes, bytes);

    /* 2^45 voxels, all of them one byte. */
    seg_image vast = seg_image_dense(job->samples, SEG_UINT8, 1 << 15, 1 << 15, 1 << 15);
    memset(vast.stride, 0, sizeof vast.stride);
    book.fail_at = book.calls + 1;
    assert_int_equal(seg_begin(context, &vast, nullptr), SEG_ERROR_MEMORY);
    assert_non_null(strstr(seg_message(context), "the job needs"));
    seg_context_destroy(context);
    free(job);
}

typedef struct rival {
    seg_context *context;
    const seg_image *image;
    seg_image mask;
    seg_status status;
} rival;

static void *segment_as_rival(void *argument) {
    rival *self = argument;
    self->status = seg_segment(self->context, self->image, nullptr, &self->mask);
    return nullptr;
}

static void contexts_run_side_by_side(void **state) {
    enum { RIVALS = 8 };
    static const int64_t SIZE[3] = {170, 110, 50};
    trial *job = new_trial(6, SIZE);
    uint8_t *expected = segment(*state, &job->image.view, nullptr);
    rival rivals[RIVALS];
    pthread_t threads[RIVALS];
    for (int i = 0; i < RIVALS; i++) {
        rivals[i] = (rival){.context = new_context(2),
                            .image = &job->image.view,
                            .mask = seg_image_dense(allocate_zeroed(voxels_in(SIZE)), SEG_UINT8,
                                                    SIZE[0], SIZE[1], SIZE[2])};
        assert_int_equal(pthread_create(&threads[i], nullptr, segment_as_rival, &rivals[i]), 0);
    }
    for (int i = 0; i < RIVALS; i++) {
        pthread_join(threads[i], nullptr);
        assert_int_equal(rivals[i].status, SEG_OK);
        assert_memory_equal(rivals[i].mask.data, expected, voxels_in(SIZE));
        free(rivals[i].mask.data);
        seg_context_destroy(rivals[i].context);
    }
    free(expected);
    free_trial(job);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_CONTEXT(bad_arguments_are_named),
        TEST_WITH_CONTEXT(bad_calls_are_named),
        TEST_WITH_CONTEXT(the_result_is_in_the_callers_units),
        TEST_WITH_CONTEXT(fields_past_the_options_size_take_their_defaults),
        TEST_WITH_CONTEXT(slices_are_segmented_in_one_call_only),
        TEST_WITH_CONTEXT(a_limit_stops_the_front),
        TEST_WITH_CONTEXT(a_cancelled_job_can_go_on),
        TEST_WITH_CONTEXT(an_interrupt_ends_a_long_job),
        cmocka_unit_test(each_host_allocation_may_fail),
        cmocka_unit_test(the_memory_need_is_what_is_taken),
        TEST_WITH_CONTEXT(contexts_run_side_by_side),
    };
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
