#include "round_trip.h"

#include <math.h>
#include <segment/io.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VOXELS = 1 << 12 };

static void require(bool condition, const char *otherwise) {
    if (condition)
        return;
    (void)fprintf(stderr, "%s\n", otherwise);
    abort();
}

void save(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wbe");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, path);
}

static int64_t voxels_of(const seg_series *series) {
    const int64_t *size = series->image.size;
    return size[0] * size[1] * size[2] * series->frames;
}

/* Reading a view's last byte shows the sanitizer whether it fits its memory. */
static void check_view(const seg_series *series) {
    const seg_image image = seg_series_frame(series, series->frames - 1);
    const volatile char *last = (char *)image.data + (image.channels - 1) * image.channel_stride +
                                seg_type_size(image.type) - 1;
    for (int axis = 0; axis < 3; axis++) {
        require(image.size[axis] >= 1, "an empty side");
        require(image.spacing[axis] > 0 && isfinite(image.spacing[axis]), "an unusable spacing");
        last += (image.size[axis] - 1) * image.stride[axis];
    }
    (void)*last;
}

static void write_mask(const char *path, seg_series mask, const seg_read_options *options) {
    static uint8_t zeros[MOST_VOXELS];
    const int64_t *size = mask.image.size;
    mask.image = seg_image_dense(zeros, SEG_UINT8, size[0], size[1], size[2]);
    mask.frame_stride = 0;
    seg_io_error error;
    seg_series again;
    require(seg_io_write_series(path, &mask, SEG_CONTENT_MASK, &error) == SEG_OK &&
                seg_io_read_series(path, options, &again, &error) == SEG_OK,
            error.message);
    require(voxels_of(&again) * again.image.channels == voxels_of(&mask), "another size");
    seg_io_free(&again.image);
}

static void ignore_file(void *user, const char *file) {
}

void round_trip(const char *path, size_t choice) {
    static const char *const AXES[] = {nullptr, nullptr, nullptr, nullptr, "zyx", "tzyx", "yxc"};
    static const char *const MASKS[] = {"mask.tif",  "mask.ome.tif", "mask.nii",
                                        "mask.nrrd", "mask.mha",     "mask.mrc",
                                        "mask.npy",  "mask.hdr",     "mask.mhd"};
    seg_io_list_files(path, ignore_file, nullptr, nullptr);
    seg_read_options options;
    seg_read_options_init(&options, sizeof options);
    options.threads = 1;
    options.as_mask = choice % 5 == 0;
    options.axes = AXES[choice % (sizeof AXES / sizeof *AXES)];
    seg_series series;
    seg_io_error error = {""};
    if (seg_io_read_series(path, &options, &series, &error) != SEG_OK) {
        require(*error.message && !strchr(error.message, '\n'), "no reason in one line");
        return;
    }
    check_view(&series);
    options.as_mask = 1;
    options.axes = nullptr;
    if (voxels_of(&series) <= MOST_VOXELS)
        write_mask(MASKS[choice % (sizeof MASKS / sizeof *MASKS)], series, &options);
    seg_io_free(&series.image);
}
