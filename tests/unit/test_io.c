/* What only libsegment-io's C interface offers. The formats are tested through the command line. */
#include <locale.h>
#include <segment/io.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

static const char *const NAMES[] = {"io.tif",  "io.ome.tif", "io.nii.gz",
                                    "io.nrrd", "io.mha",     "io.mrc"};
static const int64_t SIZE[] = {4, 3, 2};
static uint8_t VALUES[] = {0, 7, 0, 1, 9, 0, 0, 0, 2, 2, 0, 5, 0, 0, 3, 0, 1, 1, 1, 0, 0, 8, 0, 0};

static seg_series small_series() {
    return (seg_series){.image = seg_image_dense(VALUES, SEG_UINT8, SIZE[0], SIZE[1], SIZE[2]),
                        .frames = 1};
}

static seg_series through_file(const char *name, const seg_series *series) {
    seg_series again;
    assert_int_equal(seg_io_write_series(name, series, SEG_CONTENT_LABELS, nullptr), SEG_OK);
    assert_int_equal(seg_io_read_series(name, nullptr, &again, nullptr), SEG_OK);
    assert_memory_equal(again.image.data, VALUES, sizeof VALUES);
    seg_io_free(&again.image);
    unlink(name);
    return again;
}

static void a_view_is_written_with_its_spacing_in_any_locale(void **state) {
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    seg_image mirrored = small_series().image;
    mirrored.data = VALUES + SIZE[0] - 1;
    mirrored.stride[0] = -1;
    memcpy(mirrored.spacing, (double[]){0.25, 0.1, 1.5}, sizeof mirrored.spacing);
    for (int k = 0; k < COUNT_OF(NAMES); k++) {
        seg_image read;
        assert_int_equal(seg_io_write_mask(NAMES[k], &mirrored, nullptr), SEG_OK);
        assert_string_equal(localeconv()->decimal_point, ",");
        assert_non_null(setlocale(LC_NUMERIC, k % 2 ? "C" : "comma"));
        assert_int_equal(seg_io_read(NAMES[k], nullptr, &read, nullptr), SEG_OK);
        assert_non_null(setlocale(LC_NUMERIC, "comma"));
        assert_memory_equal(read.spacing, mirrored.spacing, sizeof read.spacing);
        const int foreground = strstr(NAMES[k], ".tif") ? 255 : 1;
        FOR_EACH_VOXEL (SIZE)
            assert_int_equal(((uint8_t *)read.data)[i], VALUES[i + 3 - 2 * x] ? foreground : 0);
        seg_io_free(&read);
        unlink(NAMES[k]);
    }
}

static void a_changed_geometry_overrules_the_sources_header(void **state) {
    for (int k = 0; k < COUNT_OF(NAMES); k++) {
        seg_series series = small_series();
        series.geometry = (seg_geometry){.spacing = {1, 2, 3}};
        series.geometry = through_file(NAMES[k], &series).geometry;
        series.geometry.spacing[0] = 5;
        assert_true(through_file(NAMES[k], &series).image.spacing[0] == 5);
    }
}

static void one_image_is_dense_and_has_one_frame(void **state) {
    seg_series series = small_series();
    assert_int_equal(seg_io_write_series("io.npy", &series, SEG_CONTENT_LABELS, nullptr), SEG_OK);
    seg_read_options options;
    seg_read_options_init(&options, sizeof options);
    options.axes = "cyx";
    seg_image image;
    assert_int_equal(seg_io_read("io.npy", &options, &image, nullptr), SEG_OK);
    assert_int_equal(image.channels, 2);
    for (int i = 0; i < COUNT_OF(VALUES); i++)
        assert_int_equal(((uint8_t *)image.data)[i], VALUES[i % 2 * 12 + i / 2]);
    seg_io_free(&image);

    seg_io_error error;
    options.axes = "tyx";
    assert_int_equal(seg_io_read("io.npy", &options, &image, &error), SEG_ERROR_FILE);
    assert_non_null(strstr(error.message, "2 frames"));
    assert_null(image.data);
    options.axes = "xy";
    assert_int_equal(seg_io_read("io.npy", &options, &image, nullptr), SEG_ERROR_ARGUMENT);
    options.size = offsetof(seg_read_options, axes);
    assert_int_equal(seg_io_read("io.npy", &options, &image, nullptr), SEG_OK);
    assert_int_equal(image.size[2], 2);
    seg_io_free(&image);
    unlink("io.npy");
}

static seg_geometry read_geometry(const char *path) {
    seg_series series;
    assert_int_equal(seg_io_read_series(path, nullptr, &series, nullptr), SEG_OK);
    seg_io_free(&series.image);
    unlink(path);
    return series.geometry;
}

static void a_preview_keeps_the_exif_orientation(void **state) {
    /* One pixel, with Orientation 3. An entry is a tag, type SHORT, count 1 and a value. */
    static const struct {
        uint16_t header[5], entries[6][6], next_directory[2];
    } TIFF = {{0x4949, 42, 8, 0, 6},
              {{256, 3, 1, 0, 1},
               {257, 3, 1, 0, 1},
               {258, 3, 1, 0, 8},
               {273, 3, 1, 0, 1},
               {274, 3, 1, 0, 3},
               {279, 3, 1, 0, 1}},
              {}};
    FILE *file = fopen("io.tif", "wbe");
    assert_true(file && fwrite(&TIFF, sizeof TIFF, 1, file) == 1 && fclose(file) == 0);
    const seg_geometry source = read_geometry("io.tif");
    seg_image preview = seg_image_dense(VALUES, SEG_UINT8, 4, 2, 1);
    preview.channels = 3;
    preview.channel_stride = 1;
    memcpy(preview.stride, (int64_t[]){3, 12, 24}, sizeof preview.stride);

    assert_int_equal(seg_io_write_oriented_preview("io.png", &preview, &source, nullptr), SEG_OK);
    seg_geometry written = read_geometry("io.png");
    assert_null(seg_geometry_difference(&source, &written));
    assert_int_equal(seg_io_write_preview("io.png", &preview, nullptr), SEG_OK);
    written = read_geometry("io.png");
    assert_string_equal(seg_geometry_difference(&source, &written), "EXIF orientation");
}

#define REFUSES(call, cause)                                                                       \
    assert_int_equal(call, SEG_ERROR_ARGUMENT);                                                    \
    assert_non_null(strstr(error.message, cause))

static void bad_arguments_are_named(void **state) {
    seg_io_error error;
    seg_series series = small_series();
    seg_read_options options = {};
    REFUSES(seg_io_read_series(nullptr, nullptr, &series, &error), "path");
    REFUSES(seg_io_read_series("a.png", nullptr, nullptr, &error), "series");
    REFUSES(seg_io_read("a.png", nullptr, nullptr, &error), "image");
    REFUSES(seg_io_read_series("a.png", &options, &series, &error), "options.size");
    seg_read_options_init(&options, sizeof options);
    options.slices = 0;
    REFUSES(seg_io_read_series("a.png", &options, &series, &error), "slices");
    REFUSES(seg_io_list_files("a.png", nullptr, nullptr, &error), "visit");
    REFUSES(seg_io_begin_file("a.png", nullptr, &error), "file");
    REFUSES(seg_io_finish_file(nullptr, &error), "file");
    REFUSES(seg_io_write_mask(nullptr, &series.image, &error), "path");
    REFUSES(seg_io_write_mask("a.png", nullptr, &error), "mask");
    REFUSES(seg_io_write_series("a.png", nullptr, SEG_CONTENT_MASK, &error), "series");
    series.image.size[1] = 0;
    REFUSES(seg_io_write_mask("a.png", &series.image, &error), "size");
    series.image.size[1] = series.image.size[2] = INT64_MAX;
    REFUSES(seg_io_write_mask("a.png", &series.image, &error), "size");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_is_written_with_its_spacing_in_any_locale),
        cmocka_unit_test(a_changed_geometry_overrules_the_sources_header),
        cmocka_unit_test(one_image_is_dense_and_has_one_frame),
        cmocka_unit_test(a_preview_keeps_the_exif_orientation),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
