/* The two-pass allocator of a job's workspace, with more buffers than it can spill. */
#include "carver.h"
#include "support.h"

enum { BUFFER_COUNT = 3 * SEG_MAX_PIECES };

static char device_memory[BUFFER_COUNT * SEG_ALIGNMENT];
static char host_memory[BUFFER_COUNT * SEG_ALIGNMENT];

static size_t report_no_capacity(seg_context *context, size_t bytes) {
    return 0;
}

static seg_status reserve_device(seg_context *context, size_t bytes, char **memory) {
    assert_int_equal(bytes, (BUFFER_COUNT - SEG_MAX_PIECES) * SEG_ALIGNMENT);
    *memory = device_memory;
    return SEG_OK;
}

static seg_status reserve_host(seg_context *context, size_t bytes, char **memory) {
    assert_int_equal(bytes, SEG_MAX_PIECES * SEG_ALIGNMENT);
    *memory = host_memory;
    return SEG_OK;
}

static void buffers_beyond_the_limit_stay_in_the_first_block(void **state) {
    const seg_backend backend = {
        .reserve = reserve_device, .room = report_no_capacity, .reserve_overflow = reserve_host};
    seg_carver layout = {};
    for (int i = 0; i < BUFFER_COUNT; i++)
        assert_null(i < SEG_MAX_PIECES ? seg_carve(&layout, 1, 1) : seg_carve_bulk(&layout, 1, 1));
    assert_int_equal(layout.bulk, 0);
    assert_int_equal(seg_reserve_pieces(nullptr, &backend, &layout), SEG_OK);
    for (ptrdiff_t i = 0; i < BUFFER_COUNT; i++) {
        const char *expected = i < SEG_MAX_PIECES
                                   ? host_memory + i * SEG_ALIGNMENT
                                   : device_memory + (i - SEG_MAX_PIECES) * SEG_ALIGNMENT;
        assert_ptr_equal(seg_carve(&layout, 1, 1), expected);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_beyond_the_limit_stay_in_the_first_block),
    };
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
