#include "support.h"

#include <math.h>
#include <segment/cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static seg_device device = SEG_DEVICE_CPU;

seg_device tested_device() {
    return device;
}

static bool gpu_is_usable() {
    seg_context *context = nullptr;
    seg_context_options options;
    seg_context_options_init(&options, sizeof options);
    options.gpu = 0;
    seg_context_create(&options, &context);
    const bool usable = seg_cuda_start(context) == SEG_OK;
    if (!usable)
        puts(seg_message(context));
    seg_context_destroy(context);
    return usable;
}

int run_on_device(int argc, char **argv, const struct CMUnitTest *tests, size_t count) {
    if (argc > 1 && strcmp(argv[1], "cuda") == 0) {
        const char *required = getenv("SEG_REQUIRE_GPU");
        if (!gpu_is_usable())
            return required && strcmp(required, "1") == 0 ? EXIT_FAILURE : 77;
        device = SEG_DEVICE_CUDA;
    }
    return _cmocka_run_group_tests(argv[0], tests, count, nullptr, nullptr) == 0 ? EXIT_SUCCESS
                                                                                 : EXIT_FAILURE;
}

void assert_names(const seg_context *context, seg_status status, const char *cause) {
    if (status != SEG_ERROR_ARGUMENT || !strstr(seg_message(context), cause))
        fail_msg("status %d, \"%s\" does not name \"%s\"", status, seg_message(context), cause);
}

int repetitions(int usual) {
    const char *percent = getenv("SEG_TEST_PERCENT");
    return percent ? (int)(usual * strtol(percent, nullptr, 10) / 100) + 1 : usual;
}

seg_context *new_context(int threads) {
    seg_context_options options;
    seg_context_options_init(&options, sizeof options);
    options.device = device;
    options.threads = threads;
    seg_context *context = nullptr;
    assert_int_equal(seg_context_create(&options, &context), SEG_OK);
    return context;
}

int create_context(void **state) {
    *state = new_context(SEG_AUTO);
    return 0;
}

int destroy_context(void **state) {
    seg_context_destroy(*state);
    return 0;
}

seg_options default_options() {
    seg_options options;
    seg_options_init(&options, sizeof options);
    return options;
}

seg_options morph_options() {
    seg_options options = default_options();
    options.model = SEG_MODEL_MORPH_CHAN_VESE;
    return options;
}

void *allocate_zeroed(size_t bytes) {
    void *memory = calloc(bytes, 1);
    if (!memory)
        abort();
    return memory;
}

size_t voxels_in(const int64_t size[3]) {
    return (size_t)(size[0] * size[1] * size[2]);
}

static seg_image poisoned_mask(const int64_t size[3]) {
    seg_image mask = seg_image_dense(nullptr, SEG_UINT8, size[0], size[1], size[2]);
    mask.data = memset(allocate_zeroed(voxels_in(size)), 0xAB, voxels_in(size));
    return mask;
}

uint8_t *segment(seg_context *context, const seg_image *image, const seg_options *options) {
    const seg_image mask = poisoned_mask(image->size);
    assert_ok(context, seg_segment(context, image, options, &mask));
    return mask.data;
}

uint8_t *current_mask(seg_context *context, const int64_t size[3]) {
    const seg_image mask = poisoned_mask(size);
    assert_ok(context, seg_get_mask(context, &mask));
    return mask.data;
}

/* SplitMix64. */
uint64_t random_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

int random_below(uint64_t *state, int count) {
    return (int)(random_bits(state) % (uint64_t)count);
}

double random_unit(uint64_t *state) {
    return (double)(random_bits(state) >> 11) * 0x1p-53;
}

double *random_scene(uint64_t *state, const int64_t size[3]) {
    const double noise = random_unit(state) * 0.6;
    const double frequency = 0.02 + 0.3 * random_unit(state) * random_unit(state);
    const double level = random_unit(state) * 1.5 - 0.5;
    const double phase = 6 * random_unit(state);
    double *scene = allocate_zeroed(voxels_in(size) * sizeof *scene);
    FOR_EACH_VOXEL (size) {
        const double wave =
            sin(frequency * (x + 0.3 * z) + phase) + cos(frequency * (y - 0.6 * z) - phase);
        const double shape = fmin(fmax(2 * (wave - level), 0), 1);
        scene[i] = (1 - noise) * shape + noise * random_unit(state);
    }
    return scene;
}
