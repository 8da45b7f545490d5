/* Objects through the C interface. Their values are checked against SciPy, in Python. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "buffer.h"
#include "context.h"
#include "digest.h"
#include "ledger.h"

/* A voxel's volume is 0.8 * 0.8 times the product of its spacings, and its area 0.8 times. */
static const double SHEARED[3][3] = {{1, 0, 0}, {0.6, 0.8, 0}, {0, 0.6, 0.8}};

static buffer random_mask(uint64_t *random) {
    const int64_t size[3] = {1 + random_below(random, 70), 1 + random_below(random, 20),
                             1 + random_below(random, 3) * random_below(random, 6)};
    const buffer mask = new_buffer(size, (seg_type)random_below(random, SEG_INT32 + 1), 1, random);
    double *scene = random_scene(random, size);
    FOR_EACH_VOXEL (size)
        set_sample(&mask, x, y, z, 0, (scene[i] > 0.4) + (scene[i] > 0.8));
    free(scene);
    return mask;
}

static seg_object_options every_step(const seg_image *mask) {
    seg_object_options options;
    seg_object_options_init(&options, sizeof options);
    options.fill_holes = options.split = true;
    options.image = mask;
    options.largest = 3;
    return options;
}

static void threads_and_instruction_sets_change_nothing(void **state) {
    seg_context *contexts[2] = {new_context(1), new_context(4)};
    contexts[0]->schedule.instruction_set = &seg_instruction_sets[0];
    contexts[1]->schedule.share_small_jobs = true;
    uint64_t random = 11;
    for (int trial = 0; trial < repetitions(30); trial++) {
        buffer mask = random_mask(&random);
        mask.host.spacing[random_below(&random, 3)] = 2.5;
        seg_object_options options = every_step(&mask.host);
        options.per_slice = trial % 4 == 3;
        options.connectivity = 1 + trial % 3;
        options.largest = trial % 2 * 5L;
        options.phases = trial % 7 < 3 ? 3 : 0;
        if (trial % 5 < 2)
            memcpy(options.direction, SHEARED, sizeof SHEARED);
        uint64_t digests[2] = {};
        for (int i = 0; i < 2; i++)
            assert_ok(contexts[i], digest_results(contexts[i], &mask.host, &options, &digests[i]));
        assert_int_equal(digests[0], digests[1]);
        free_buffer(&mask);
    }
    seg_context_destroy(contexts[0]);
    seg_context_destroy(contexts[1]);
}

static void check_allocation_failures(bool is_sheared, int32_t phases) {
    static uint8_t stripes[5][6][40];
    const seg_image mask = seg_image_dense(stripes, SEG_UINT8, 40, 6, 5);
    FOR_EACH_VOXEL (mask.size)
        stripes[z][y][x] = x % 8 < 5 && i != 601;
    seg_object_options options = every_step(&mask);
    options.phases = phases;
    options.split = phases == 0;
    if (is_sheared)
        memcpy(options.direction, SHEARED, sizeof SHEARED);
    ledger book = {};
    seg_context *context = nullptr;
    assert_int_equal(create_counted(&book, &context), SEG_OK);
    uint64_t expected = 0;
    assert_ok(context, digest_results(context, &mask, &options, &expected));
    const int allocations = book.calls - 1;
    assert_true(allocations > 40);
    for (int failing = 1; failing <= allocations + 1; failing++) {
        book = (ledger){.fail_at = failing, .live = book.live};
        uint64_t digest = 0;
        const seg_status status = digest_results(context, &mask, &options, &digest);
        assert_int_equal(status, failing <= allocations ? SEG_ERROR_MEMORY : SEG_OK);
        assert_int_equal(digest, failing <= allocations ? 0 : expected);
        assert_int_equal(book.live, 1);
    }
    seg_context_destroy(context);
}

static void each_allocation_may_fail(void **state) {
    check_allocation_failures(false, 0);
    check_allocation_failures(true, 0);
    check_allocation_failures(false, 3);
}

static const uint8_t TWO_VOXELS[2][2][2] = {{{0, 0}, {0, 0}}, {{0, 0}, {9, 9}}};

/* A program compiled before `direction` existed passes the smaller size. */
static void direction_is_read_only_within_the_options_size(void **state) {
    seg_context *context = *state;
    const seg_image image = seg_image_dense(TWO_VOXELS, SEG_UINT8, 2, 2, 2);
    seg_object_options object_options;
    seg_object_options_init(&object_options, sizeof object_options);
    seg_options options = default_options();
    options.start_mask = &image;
    options.iterations = 0;
    memcpy(object_options.direction, SHEARED, sizeof SHEARED);
    memcpy(options.direction, SHEARED, sizeof SHEARED);
    for (int is_truncated = 0; is_truncated < 2; is_truncated++) {
        seg_objects *objects = nullptr;
        seg_table *table = nullptr;
        assert_ok(context, seg_find_objects(context, &image, &object_options, &objects));
        assert_ok(context, seg_measure(context, objects, nullptr, &table));
        free(segment(context, &image, &options));
        const double expected = is_truncated ? 2 : 2 * 0.64;
        assert_true(fabs(table->rows[0].volume - expected) < 1e-12);
        assert_true(fabs(seg_get_result(context)->volume - expected) < 1e-12);
        seg_free(table);
        seg_free(objects);
        object_options.size = offsetof(seg_object_options, direction);
        options.size = offsetof(seg_options, direction);
    }
}

static void phases_are_read_only_within_the_options_size(void **state) {
    static const uint8_t PHASES[] = {0, 0, 1, 2, 2};
    seg_context *context = *state;
    const seg_image mask = seg_image_dense(PHASES, SEG_UINT8, COUNT_OF(PHASES), 1, 1);
    seg_object_options options;
    seg_object_options_init(&options, sizeof options);
    options.phases = 3;
    for (int is_truncated = 0; is_truncated < 2; is_truncated++) {
        seg_objects *objects = nullptr;
        assert_ok(context, seg_find_objects(context, &mask, &options, &objects));
        assert_int_equal(objects->count, is_truncated ? 2 : 3);
        assert_int_equal(objects->voxels, 3);
        seg_free(objects);
        options.size = offsetof(seg_object_options, phases);
    }
}

static void voxel_volume_includes_shear(void **state) {
    seg_image image = {.size = {4, 4, 4}, .spacing = {2, 3, 5}};
    assert_true(seg_compute_voxel_volume(&image, nullptr) == 30);
    assert_true(fabs(seg_compute_voxel_volume(&image, SHEARED) - 30 * 0.64) < 1e-12);
    image.size[2] = 1;
    assert_true(fabs(seg_compute_voxel_volume(&image, SHEARED) - 6 * 0.8) < 1e-12);
    assert_true(isnan(seg_compute_voxel_volume(&image, (const double[3][3]){{1}, {1}, {1}})));
    assert_true(isnan(seg_compute_voxel_volume(nullptr, SHEARED)));
}

static void assert_spacing_status(seg_context *context, seg_status status, bool is_accepted) {
    if (is_accepted)
        assert_int_equal(status, SEG_OK);
    else
        assert_names(context, status, "give both views the same spacing");
}

static void spacings_of_mask_and_image_must_agree(void **state) {
    static const struct {
        double mask[3];
        double image[3];
        int64_t depth;
        bool is_accepted;
    } CASES[] = {
        {{1, 1, 1}, {0.5, 0.5, 2}, 2, false}, {{2, 2, 3}, {2, 2, 4}, 2, false},
        {{2, 2, 3}, {2, 2, 4}, 1, true},      {{2, 2, 3}, {1, 1, 1}, 2, true},
        {{2, 2, 3}, {0, 0, 0}, 2, true},      {{0.3, 0.3, 3}, {0.3F, 0.3F, 3}, 2, true},
    };
    seg_context *context = *state;
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        seg_image mask = seg_image_dense(TWO_VOXELS, SEG_UINT8, 2, 2, CASES[i].depth);
        seg_image image = mask;
        memcpy(mask.spacing, CASES[i].mask, sizeof mask.spacing);
        memcpy(image.spacing, CASES[i].image, sizeof image.spacing);
        const bool is_accepted = CASES[i].is_accepted;
        const seg_object_options options = every_step(&image);
        seg_objects *objects = nullptr;
        assert_spacing_status(context, seg_find_objects(context, &mask, &options, &objects),
                              is_accepted);
        seg_free(objects);
        assert_ok(context, seg_find_objects(context, &mask, nullptr, &objects));
        seg_image *preview = nullptr;
        assert_spacing_status(context, seg_draw_preview(context, objects, &image, &preview),
                              is_accepted);
        seg_free(preview);
        seg_table *table = nullptr;
        assert_spacing_status(context, seg_measure(context, objects, &image, &table), is_accepted);
        seg_free(table);
        seg_free(objects);
    }
}

static void bad_arguments_are_named(void **state) {
    seg_context *context = *state;
    static uint8_t bytes[600];
    seg_image mask = seg_image_dense(bytes, SEG_UINT8, COUNT_OF(bytes), 1, 1);
    for (int x = 0; x < COUNT_OF(bytes); x += 2)
        bytes[x] = 1;
    seg_objects *objects = nullptr;
    seg_mesh *mesh = nullptr;
    seg_image *picture = nullptr;
    assert_names(context, seg_find_objects(context, nullptr, nullptr, &objects), "mask is NULL");
    assert_names(context, seg_find_objects(context, &mask, nullptr, nullptr), "objects is NULL");
    assert_names(context, seg_find_objects(context, &mask, &(seg_object_options){}, &objects),
                 "size");
    assert_names(context, seg_build_mesh(context, nullptr, 0, &mesh), "objects is NULL");
    assert_ok(context, seg_find_objects(context, &mask, nullptr, &objects));
    assert_names(context, seg_get_labels(context, objects, &mask), "cannot hold 300");
    assert_names(context, seg_get_distance(context, objects, &mask), "distance must be");
    assert_names(context, seg_measure(context, objects, nullptr, nullptr), "table is NULL");
    assert_names(context, seg_trace_outlines(context, objects, nullptr), "outlines is NULL");
    assert_names(context, seg_draw_preview(context, objects, nullptr, &picture), "image is NULL");
    mask.memory = SEG_MEMORY_DEVICE;
    assert_names(context, seg_get_clean_mask(context, objects, &mask), "host memory");
    seg_free(objects);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_and_instruction_sets_change_nothing),
        cmocka_unit_test(each_allocation_may_fail),
        TEST_WITH_CONTEXT(direction_is_read_only_within_the_options_size),
        TEST_WITH_CONTEXT(phases_are_read_only_within_the_options_size),
        cmocka_unit_test(voxel_volume_includes_shear),
        TEST_WITH_CONTEXT(spacings_of_mask_and_image_must_agree),
        TEST_WITH_CONTEXT(bad_arguments_are_named),
    };
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
