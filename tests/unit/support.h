/* What the unit tests share. Each program takes "cpu" or "cuda", and runs the same tests there. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <segment/segment.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

#define assert_ok(context, call)                                                                   \
    do {                                                                                           \
        if ((call) != SEG_OK)                                                                      \
            fail_msg("%s: %s", #call, seg_message(context));                                       \
    } while (0)

/* That the call was refused, with `cause` in the message. */
void assert_names(const seg_context *context, seg_status status, const char *cause);

/* Visits x, y and z in storage order, with `i` counting the voxels. */
#define FOR_EACH_VOXEL(size)                                                                       \
    for ([[maybe_unused]] int z = 0, i = 0; z < (size)[2]; z++)                                    \
        for (int y = 0; y < (size)[1]; y++)                                                        \
            for (int x = 0; x < (size)[0]; x++, i++)

/* Returns the exit status: 77 for "skipped" if a GPU is wanted and missing, unless SEG_REQUIRE_GPU
 * is 1. */
int run_on_device(int argc, char **argv, const struct CMUnitTest *tests, size_t count);
seg_device tested_device();

/* `usual`, scaled by SEG_TEST_PERCENT: lower under slow tools, higher for a soak. */
int repetitions(int usual);

seg_context *new_context(int threads);
/* The test's state is a context. */
#define TEST_WITH_CONTEXT(test)                                                                    \
    cmocka_unit_test_setup_teardown(test, create_context, destroy_context)
int create_context(void **state);
int destroy_context(void **state);

seg_options default_options();
seg_options morph_options();
void *allocate_zeroed(size_t bytes);
size_t voxels_in(const int64_t size[3]);

/* The mask, dense, to be freed. */
uint8_t *segment(seg_context *context, const seg_image *image, const seg_options *options);
uint8_t *current_mask(seg_context *context, const int64_t size[3]);

uint64_t random_bits(uint64_t *state);
int random_below(uint64_t *state, int count);
/* In 0..1. */
double random_unit(uint64_t *state);

/* Noisy waves in 0..1, dense, to be freed. */
double *random_scene(uint64_t *state, const int64_t size[3]);

#endif
