/* A viewer's loop: it grows a click through a ring, and draws the front after each few iterations.
 * Ctrl-C stands for the stop button, and leaves the mask as far as it has come. */
#include <segment/segment.h>
#include <signal.h>
#include <stdio.h>

enum { WIDTH = 72, HEIGHT = 24, ITERATIONS_PER_FRAME = 16 };

static uint8_t samples[HEIGHT][WIDTH];
static uint8_t bytes[HEIGHT][WIDTH];
static volatile sig_atomic_t stop_was_pressed;

static void press_stop(int number) {
    stop_was_pressed = 1;
}

static int wants_to_stop(void *user) {
    return stop_was_pressed;
}

static void paint_ring(void) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            const int square = (x - 36) * (x - 36) + 9 * (y - 12) * (y - 12);
            samples[y][x] = square > 18 * 18 && square < 33 * 33 ? 200 : 20;
        }
}

static void draw(const seg_result *so_far) {
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++)
            putchar(bytes[y][x] ? '#' : samples[y][x] > 100 ? '.' : ' ');
        putchar('\n');
    }
    printf("iteration %d: %lld pixels\n", so_far->iterations, (long long)so_far->foreground_voxels);
}

static seg_status show_growth(seg_context *context) {
    const seg_image image = seg_image_dense(samples, SEG_UINT8, WIDTH, HEIGHT, 1);
    const seg_image mask = seg_image_dense(bytes, SEG_UINT8, WIDTH, HEIGHT, 1);
    const seg_seed click = {.position = {10, 12}};
    seg_options options;
    seg_options_init(&options, sizeof options);
    options.seeds = &click;
    options.seed_count = 1;
    options.cancel = wants_to_stop;

    seg_status status = seg_begin(context, &image, &options);
    while (status == SEG_OK && seg_get_result(context)->stop == SEG_RUNNING) {
        status = seg_step(context, ITERATIONS_PER_FRAME);
        if (seg_get_mask(context, &mask) == SEG_OK)
            draw(seg_get_result(context));
    }
    return status;
}

int main(void) {
    (void)signal(SIGINT, press_stop);
    paint_ring();
    seg_context *context;
    seg_context_create(NULL, &context);
    const seg_status status = show_growth(context);
    puts(status == SEG_OK ? "settled" : seg_message(context));
    seg_context_destroy(context);
    return status != SEG_OK && status != SEG_CANCELLED;
}
