#include "ledger.h"

#include <stdlib.h>
#include <string.h>

static void *allocate_counted(void *user, size_t bytes) {
    return grants(user, bytes) ? memset(allocate_zeroed(bytes), 0xCD, bytes) : nullptr;
}

static void release_counted(void *user, void *memory) {
    ((ledger *)user)->live--;
    free(memory);
}

seg_status create_counted(ledger *book, seg_context **context) {
    seg_context_options options;
    seg_context_options_init(&options, sizeof options);
    options.device = tested_device();
    options.gpu = 0;
    options.allocator = (seg_allocator){allocate_counted, release_counted, book};
    return seg_context_create(&options, context);
}

enum { SIDE = 40, VOXELS = SIDE * SIDE * SIDE, MODELS = 4, CALLS = MODELS + 1 };

/* Each call is on a larger image than the last, and so has to allocate again. */
static seg_status make_call(seg_context *context, int call, float output[VOXELS]) {
    static uint8_t samples[VOXELS];
    const int64_t size[3] = {SIDE, SIDE, (call + 1) * SIDE / CALLS};
    FOR_EACH_VOXEL (size)
        samples[i] = x > 9 && y < 30 ? 200 : 50;
    memset(output, 0, VOXELS * sizeof *output);
    const seg_image image = seg_image_dense(samples, SEG_UINT8, size[0], size[1], size[2]);
    const seg_image map = seg_image_dense(output, SEG_FLOAT32, size[0], size[1], size[2]);
    const seg_image mask = seg_image_dense(output, SEG_UINT16, size[0], size[1], size[2]);
    if (call == MODELS)
        return seg_inverse_gaussian_gradient(context, &image, 1, (double[]){1, 1, 1}, &map);
    seg_options options = default_options();
    options.model = (seg_model)call;
    options.seeds = &(seg_seed){.position = {20, 20, 4}};
    options.seed_count = 1;
    options.keep_apart = true;
    options.iterations = 2;
    return seg_segment(context, &image, &options, &mask);
}

static void make_calls(seg_context *context, const ledger *book, float expected[][VOXELS]) {
    static float output[VOXELS];
    for (int call = 0; call < CALLS; call++) {
        const bool had_failed = has_failed(book);
        const seg_status status = make_call(context, call, output);
        assert_int_equal(status, has_failed(book) == had_failed ? SEG_OK : SEG_ERROR_MEMORY);
        if (status != SEG_OK) {
            assert_non_null(strstr(seg_message(context), "memory"));
            assert_ok(context, make_call(context, call, output));
        }
        assert_memory_equal(output, expected[call], sizeof output);
    }
}

void fail_each_allocation(ledger *book, int least_allocations) {
    static float expected[CALLS][VOXELS];
    seg_context *context = nullptr;
    *book = (ledger){};
    assert_int_equal(create_counted(book, &context), SEG_OK);
    for (int call = 0; call < CALLS; call++)
        assert_ok(context, make_call(context, call, expected[call]));
    seg_context_destroy(context);
    const int allocations = book->calls;
    assert_true(allocations >= least_allocations);
    for (int failing = 1; failing <= allocations; failing++) {
        *book = (ledger){.fail_at = failing};
        assert_int_equal(create_counted(book, &context), failing == 1 ? SEG_ERROR_MEMORY : SEG_OK);
        if (context)
            make_calls(context, book, expected);
        seg_context_destroy(context);
        assert_true(has_failed(book));
        assert_int_equal(book->live, 0);
    }
}
