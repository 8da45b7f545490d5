/* Writes the sample, a noisy phantom of balls and a ring:  make_volume volume.png */
#include <png.h>
#include <stdint.h>
#include <stdlib.h>

enum { WIDTH = 96, HEIGHT = 96, DEPTH = 48, DARK = 80, BRIGHT = 160 };

/* x, y, z and radius. The last one touches the border. */
static const int BALLS[][4] = {
    {20, 22, 16, 13}, {74, 18, 30, 10}, {48, 54, 24, 8}, {90, 86, 10, 14}};

static int is_inside(int x, int y, int z) {
    for (size_t i = 0; i < sizeof BALLS / sizeof *BALLS; i++) {
        const int dx = x - BALLS[i][0];
        const int dy = y - BALLS[i][1];
        const int dz = z - BALLS[i][2];
        if (dx * dx + dy * dy + dz * dz <= BALLS[i][3] * BALLS[i][3])
            return 1;
    }
    /* A torus around the third ball, in integers so that every machine makes the same file. */
    const long planar = (x - 48L) * (x - 48) + (y - 54L) * (y - 54);
    const long sum = planar + (z - 24L) * (z - 24) + 22L * 22 - 6L * 6;
    return sum * sum <= 4L * 22 * 22 * planar;
}

/* Roughly Gaussian with a deviation of 23, in steps of 8 to keep the file small. */
static int noise(uint32_t *state) {
    int sum = 0;
    for (int i = 0; i < 4; i++) {
        *state = *state * 1664525U + 1013904223U;
        sum += (int)((*state >> 16) % 5) - 2;
    }
    return 8 * sum;
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "wb") : NULL;
    if (!file) {
        (void)fputs("usage: make_volume OUTPUT.png, in a folder that can be written\n", stderr);
        return EXIT_FAILURE;
    }
    /* Without a handler, libpng reports an error and aborts. */
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, WIDTH, HEIGHT * DEPTH, 8, PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    char depth[16];
    (void)snprintf(depth, sizeof depth, "%d", DEPTH);
    const png_text slices = {
        .compression = PNG_TEXT_COMPRESSION_NONE, .key = "libsegment:slices", .text = depth};
    png_set_text(png, info, &slices, 1);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_write_info(png, info);
    uint32_t state = 1;
    for (int row = 0; row < HEIGHT * DEPTH; row++) {
        png_byte samples[WIDTH];
        for (int x = 0; x < WIDTH; x++)
            samples[x] = (png_byte)((is_inside(x, row % HEIGHT, row / HEIGHT) ? BRIGHT : DARK) +
                                    noise(&state));
        png_write_row(png, samples);
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
