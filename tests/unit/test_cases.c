/* Inputs that break other level-set tools, with default options unless the case names others. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trial.h"

static const int64_t SQUARE[3] = {64, 64, 1};
enum { SQUARE_VOXELS = 64 * 64 };

/* Each case runs for each model. */
static seg_options defaults;

static bool is_morphological() {
    return defaults.model == SEG_MODEL_MORPH_CHAN_VESE;
}

static bool in_disk(int x, int y, int centre_x, int radius) {
    return (x - centre_x) * (x - centre_x) + (y - 32) * (y - 32) <= radius * radius;
}

static buffer disk_image(seg_type type, double dark, double bright, int centre_x, int radius) {
    buffer image = new_buffer(SQUARE, type, 1, nullptr);
    FOR_EACH_VOXEL (SQUARE)
        set_sample(&image, x, y, z, 0, in_disk(x, y, centre_x, radius) ? bright : dark);
    return image;
}

/* Morphological curvature may take the disk's four one-pixel tips, and nothing else. */
static void assert_is_disk(uint8_t *mask, int centre_x, int radius, bool inverted) {
    FOR_EACH_VOXEL (SQUARE) {
        const bool is_tip =
            (abs(x - centre_x) == radius && y == 32) || (abs(y - 32) == radius && x == centre_x);
        if (!(is_tip && is_morphological()) &&
            mask[i] != (in_disk(x, y, centre_x, radius) != inverted))
            fail_msg("pixel %d,%d is wrong", x, y);
    }
    free(mask);
}

static void assert_same_mask(const uint8_t *expected, uint8_t *mask, const int64_t size[3]) {
    assert_memory_equal(expected, mask, voxels_in(size));
    free(mask);
}

static void an_earlier_image_leaves_no_trace(void **state) {
    trial *a = new_trial(1, (const int64_t[]){70, 40, 20});
    trial *b = new_trial(2, (const int64_t[]){90, 50, 30});
    seg_options options = defaults;
    options.iterations = 7;
    uint8_t *first = segment(*state, &a->image.view, &options);
    free(segment(*state, &b->image.view, &options));
    assert_same_mask(first, segment(*state, &a->image.view, &options), a->image.view.size);
    free(first);
    free_trial(a);
    free_trial(b);
}

static void any_thread_count_gives_one_mask(void **state) {
    static const int THREADS[] = {1, 2, 3, 64};
    trial *job = new_trial(3, (const int64_t[]){200, 150, 1 + repetitions(69)});
    uint8_t *first = segment(*state, &job->image.view, &defaults);
    const seg_result expected = *seg_get_result(*state);
    assert_in_range(expected.foreground_voxels, 1, expected.roi_voxels - 1);
    for (int i = 0; i < COUNT_OF(THREADS); i++) {
        seg_context *context = new_context(THREADS[i]);
        assert_same_mask(first, segment(context, &job->image.view, &defaults),
                         job->image.view.size);
        assert_int_equal(seg_get_result(context)->iterations, expected.iterations);
        assert_int_equal(seg_get_result(context)->foreground_voxels, expected.foreground_voxels);
        seg_context_destroy(context);
    }
    free(first);
    free_trial(job);
}

static void a_moved_disk_is_never_inverted(void **state) {
    seg_options options = defaults;
    for (int centre = 24; centre <= 39; centre++) {
        buffer image = disk_image(SEG_UINT8, 20, 200, centre, 10);
        for (options.start = SEG_START_AUTO; options.start <= SEG_START_DISK; options.start++) {
            options.foreground = SEG_FOREGROUND_BRIGHT;
            assert_is_disk(segment(*state, &image.view, &options), centre, 10, false);
            options.foreground = SEG_FOREGROUND_DARK;
            assert_is_disk(segment(*state, &image.view, &options), centre, 10, true);
        }
        free_buffer(&image);
    }
}

static void the_sample_type_does_not_matter(void **state) {
    static const struct {
        seg_type type;
        double dark, bright;
    } SCALES[] = {{SEG_UINT8, 0, 255},      {SEG_UINT16, 0, 65535},
                  {SEG_INT16, -1000, -745}, {SEG_FLOAT32, 0, 1},
                  {SEG_FLOAT32, 0, 1e-6},   {SEG_FLOAT64, -1.7e308, 1.7e308},
                  {SEG_INT32, 70000, 70001}};
    for (int i = 0; i < COUNT_OF(SCALES); i++) {
        buffer image = disk_image(SCALES[i].type, SCALES[i].dark, SCALES[i].bright, 32, 15);
        assert_is_disk(segment(*state, &image.view, &defaults), 32, 15, false);
        const seg_result *result = seg_get_result(*state);
        assert_true(fabs(result->foreground_mean / SCALES[i].bright - 1) < 1e-6);
        free_buffer(&image);
    }
}

static void a_hot_pixel_or_nan_does_not_decide(void **state) {
    static const double STRAYS[] = {65535, 1e30, NAN, -INFINITY};
    for (int i = 0; i < COUNT_OF(STRAYS); i++) {
        buffer image = disk_image(i == 0 ? SEG_UINT16 : SEG_FLOAT32, 500, 600, 32, 15);
        set_sample(&image, 5, 5, 0, 0, STRAYS[i]);
        assert_is_disk(segment(*state, &image.view, &defaults), 32, 15, false);
        assert_int_equal(seg_get_result(*state)->roi_voxels, SQUARE_VOXELS - !isfinite(STRAYS[i]));
        free_buffer(&image);
    }
}

static void a_column_is_alike_in_all_slices(void **state) {
    static const int64_t SIZE[3] = {64, 64, 8};
    buffer image = new_buffer(SIZE, SEG_UINT8, 1, nullptr);
    FOR_EACH_VOXEL (SIZE)
        set_sample(&image, x, y, z, 0, x >= 24 && x < 40 && y >= 24 && y < 40 ? 200 : 10);
    uint8_t *mask = segment(*state, &image.view, &defaults);
    assert_in_range(seg_get_result(*state)->foreground_voxels, 8 * (256 - 12), 8 * 256);
    for (size_t z = 1; z < 8; z++)
        assert_memory_equal(mask, mask + z * SQUARE_VOXELS, SQUARE_VOXELS);
    free(mask);
    free_buffer(&image);
}

static void one_slice_is_2d_along_any_axis(void **state) {
    uint64_t random = 4;
    double *scene = random_scene(&random, (const int64_t[]){70, 45, 1});
    const seg_image views[] = {seg_image_dense(scene, SEG_FLOAT64, 70, 45, 1),
                               seg_image_dense(scene, SEG_FLOAT64, 70, 1, 45),
                               seg_image_dense(scene, SEG_FLOAT64, 1, 70, 45)};
    seg_options options = defaults;
    const seg_border last_border = is_morphological() ? SEG_BORDER_ZERO : SEG_BORDER_REPLICATE;
    for (options.border = SEG_BORDER_REPLICATE; options.border <= last_border; options.border++)
        for (options.start = SEG_START_AUTO; options.start <= SEG_START_DISK; options.start++) {
            uint8_t *flat = segment(*state, &views[0], &options);
            assert_true(seg_get_result(*state)->foreground_voxels > 0);
            assert_same_mask(flat, segment(*state, &views[1], &options), views[0].size);
            assert_same_mask(flat, segment(*state, &views[2], &options), views[0].size);
            free(flat);
        }
    free(scene);
}

static void a_line_and_a_point_are_images(void **state) {
    static const uint8_t LINE[8] = {9, 9, 9, 80, 80, 80, 9, 9};
    static const uint8_t EXPECTED[8] = {0, 0, 0, 1, 1, 1, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        const seg_image line = seg_image_dense(LINE, SEG_UINT8, axis == 0 ? 8 : 1,
                                               axis == 1 ? 8 : 1, axis == 2 ? 8 : 1);
        assert_same_mask(EXPECTED, segment(*state, &line, &defaults), line.size);
    }
    const seg_image point = seg_image_dense(LINE, SEG_UINT8, 1, 1, 1);
    assert_same_mask(EXPECTED, segment(*state, &point, &defaults), point.size);
}

static void a_constant_image_gives_an_empty_mask(void **state) {
    static const uint8_t EMPTY[SQUARE_VOXELS];
    static const double VALUES[] = {0, 77, 0.25, NAN};
    seg_options options = defaults;
    for (int i = 0; i < COUNT_OF(VALUES); i++) {
        buffer image = disk_image(i < 2 ? SEG_UINT8 : SEG_FLOAT32, VALUES[i], VALUES[i], 32, 15);
        for (options.start = SEG_START_AUTO; options.start <= SEG_START_DISK; options.start++)
            for (options.foreground = 0; options.foreground <= SEG_FOREGROUND_DARK;
                 options.foreground++) {
                assert_same_mask(EMPTY, segment(*state, &image.view, &options), SQUARE);
                assert_int_equal(seg_get_result(*state)->foreground_voxels, 0);
                assert_true(isnan(seg_get_result(*state)->foreground_mean));
            }
        free_buffer(&image);
    }
}

static void an_excluded_margin_is_as_if_cropped(void **state) {
    static const int64_t WIDE[3] = {200, 180, 1};
    buffer cropped = new_buffer(SQUARE, SEG_UINT8, 1, nullptr);
    buffer image = new_buffer(WIDE, SEG_UINT8, 1, nullptr);
    buffer roi = new_buffer(WIDE, SEG_UINT8, 1, nullptr);
    memset(image.host.data, 0, voxels_in(WIDE));
    memset(roi.host.data, 0, voxels_in(WIDE));
    uint64_t random = 5;
    FOR_EACH_VOXEL (SQUARE) {
        const int value = (in_disk(x, y, 32, 15) ? 150 : 120) + random_below(&random, 34);
        set_sample(&cropped, x, y, 0, 0, value);
        set_sample(&image, x + 70, y + 50, 0, 0, value);
        set_sample(&roi, x + 70, y + 50, 0, 0, 1);
    }
    seg_options options = defaults;
    options.iterations = 20;
    options.local_radius = is_morphological() ? SEG_AUTO : 0;
    uint8_t *expected = segment(*state, &cropped.view, &options);
    const seg_result alone = *seg_get_result(*state);
    assert_in_range(alone.foreground_voxels, 690, 725);
    options.roi = &roi.view;
    uint8_t *mask = segment(*state, &image.view, &options);
    FOR_EACH_VOXEL (WIDE) {
        if (x >= 74 && x < 130 && y >= 54 && y < 110) /* away from the region's edge */
            assert_int_equal(mask[i], expected[(y - 50) * SQUARE[0] + x - 70]);
        else if (get_sample(&roi.host, x, y, z, 0) == 0)
            assert_int_equal(mask[i], 0);
    }
    assert_int_equal(seg_get_result(*state)->roi_voxels, SQUARE_VOXELS);
    assert_true(fabs(seg_get_result(*state)->background_mean - alone.background_mean) < 0.1);
    free(mask);
    free(expected);
    free_buffer(&cropped);
    free_buffer(&image);
    free_buffer(&roi);
}

static void a_start_mask_is_inside_where_not_zero(void **state) {
    static const struct {
        seg_type type;
        double inside;
    } MASKS[] = {{SEG_UINT8, 1}, {SEG_UINT8, 255},     {SEG_UINT16, 256},
                 {SEG_INT8, -1}, {SEG_FLOAT32, 0.001}, {SEG_FLOAT64, -1}};
    /* A dark disk: the start, not the default polarity, has to decide. */
    buffer image = disk_image(SEG_UINT8, 200, 20, 32, 15);
    for (int i = 0; i < COUNT_OF(MASKS); i++) {
        buffer start = disk_image(MASKS[i].type, 0, MASKS[i].inside, 30, 6);
        seg_options options = defaults;
        options.start_mask = &start.view;
        assert_is_disk(segment(*state, &image.view, &options), 32, 15, false);
        free_buffer(&start);
    }
    free_buffer(&image);
}

static void a_front_does_not_cross_a_wall(void **state) {
    buffer image = disk_image(SEG_UINT8, 20, 200, 32, 25);
    buffer start = disk_image(SEG_UINT8, 0, 1, 18, 5);
    buffer roi = new_buffer(SQUARE, SEG_UINT8, 1, nullptr);
    seg_options options = defaults;
    options.start_mask = &start.view;
    options.roi = &roi.view;
    for (int slope = 0; slope < 2; slope++) {
        FOR_EACH_VOXEL (SQUARE)
            set_sample(&roi, x, y, z, 0, x != 32 + slope * (y - 32));
        uint8_t *mask = segment(*state, &image.view, &options);
        assert_true(seg_get_result(*state)->foreground_voxels > 900);
        FOR_EACH_VOXEL (SQUARE)
            assert_false(mask[i] && x >= 32 + slope * (y - 32));
        free(mask);
    }
    free_buffer(&image);
    free_buffer(&start);
    free_buffer(&roi);
}

/* The front spreads over grey, meets a bright spot that lifts the mean, and has to give all of the
 * grey back. */
static void a_retreating_front_is_no_cycle(void **state) {
    static const int64_t LINE[3] = {20000, 1, 1};
    buffer image = new_buffer(LINE, SEG_UINT16, 1, nullptr);
    buffer start = new_buffer(LINE, SEG_UINT8, 1, nullptr);
    FOR_EACH_VOXEL (LINE) {
        set_sample(&image, x, y, z, 0, x < 300 ? 100 : x < 305 ? 5000 : 0);
        set_sample(&start, x, y, z, 0, x >= 230 && x < 240);
    }
    seg_options options = morph_options();
    options.start_mask = &start.view;
    free(segment(*state, &image.view, &options));
    assert_int_equal(seg_get_result(*state)->stop, SEG_STOP_CONVERGED);
    assert_int_equal(seg_get_result(*state)->foreground_voxels, 5);
    free_buffer(&image);
    free_buffer(&start);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_CONTEXT(an_earlier_image_leaves_no_trace),
        TEST_WITH_CONTEXT(any_thread_count_gives_one_mask),
        TEST_WITH_CONTEXT(a_moved_disk_is_never_inverted),
        TEST_WITH_CONTEXT(the_sample_type_does_not_matter),
        TEST_WITH_CONTEXT(a_hot_pixel_or_nan_does_not_decide),
        TEST_WITH_CONTEXT(a_column_is_alike_in_all_slices),
        TEST_WITH_CONTEXT(one_slice_is_2d_along_any_axis),
        TEST_WITH_CONTEXT(a_line_and_a_point_are_images),
        TEST_WITH_CONTEXT(a_constant_image_gives_an_empty_mask),
        TEST_WITH_CONTEXT(an_excluded_margin_is_as_if_cropped),
        TEST_WITH_CONTEXT(a_start_mask_is_inside_where_not_zero),
        TEST_WITH_CONTEXT(a_front_does_not_cross_a_wall),
        TEST_WITH_CONTEXT(a_retreating_front_is_no_cycle),
    };
    defaults = default_options();
    const int status = run_on_device(argc, argv, tests, COUNT_OF(tests));
    defaults = morph_options();
    return status | run_on_device(argc, argv, tests, COUNT_OF(tests));
}
