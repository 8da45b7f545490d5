/* read_file PATH [AXES]: reads through libsegment-io, for tests and benchmarks.
 *
 * It prints a line of type, frames, z, y, x, channels and seconds, and then the samples in that
 * order. With SEG_REPEAT=N it prints that line for each of N reads, and no samples. */
#include <inttypes.h>
#include <segment/io.h>
#include <stdlib.h>
#include <time.h>

static double now() {
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void print_frame(seg_image image) {
    for (int64_t z = 0; z < image.size[2]; z++)
        for (int64_t y = 0; y < image.size[1]; y++)
            for (int64_t x = 0; x < image.size[0]; x++)
                for (int64_t c = 0; c < image.channels; c++)
                    (void)fwrite_unlocked((char *)image.data + z * image.stride[2] +
                                              y * image.stride[1] + x * image.stride[0] +
                                              c * image.channel_stride,
                                          seg_type_size(image.type), 1, stdout);
}

int main(int argc, char **argv) {
    const char *repeat = getenv("SEG_REPEAT");
    seg_read_options options;
    seg_read_options_init(&options, sizeof options);
    options.axes = argc > 2 ? argv[2] : nullptr;
    for (long left = repeat ? strtol(repeat, nullptr, 10) : 1; left > 0; left--) {
        seg_series series;
        seg_io_error error;
        const double begun = now();
        if (seg_io_read_series(argv[1], &options, &series, &error) != SEG_OK) {
            (void)fprintf(stderr, "%s\n", error.message);
            return EXIT_FAILURE;
        }
        const seg_image *image = &series.image;
        printf("%s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %.7f\n",
               seg_type_name(image->type), series.frames, image->size[2], image->size[1],
               image->size[0], image->channels, now() - begun);
        for (int64_t frame = 0; !repeat && frame < series.frames; frame++)
            print_frame(seg_series_frame(&series, frame));
        seg_io_free(&series.image);
    }
    return EXIT_SUCCESS;
}
