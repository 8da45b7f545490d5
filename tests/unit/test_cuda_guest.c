/* The library as a guest in a CUDA application. The linker sends its calls of the runtime here,
 * where they can fail, and where the application seems to have a second GPU current. */
#include <segment/cuda.h>

#include <stdlib.h>
#include <string.h>

#include "context.h"
#include "ledger.h"

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

static ledger book;

static struct {
    int launch_count;
    int first_failing_launch; /* counted from 1; 0: none */
    int cooperative_launch_count;
    int overridden_attribute; /* 0: none */
    int attribute_value;
} mock;

/* The thread starts with no driver context, and the mock GPU 1 never gets one. */
static bool has_driver_context() {
    PFN_cuCtxGetCurrent_v4000 get_current = nullptr;
    CUcontext current = nullptr;
    assert_int_equal(cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", (void **)&get_current,
                                                      12000, cudaEnableDefault, nullptr),
                     cudaSuccess);
    return get_current && get_current(&current) == CUDA_SUCCESS && current;
}

static bool is_launch_failing() {
    assert_true(has_driver_context());
    return ++mock.launch_count >= mock.first_failing_launch && mock.first_failing_launch > 0;
}

/* NOLINTBEGIN(*-reserved-identifier, cert-dcl*, misc-use-internal-linkage): the linker's names */
#define WRAP(name, ...)                                                                            \
    cudaError_t __real_##name(__VA_ARGS__);                                                        \
    cudaError_t __wrap_##name(__VA_ARGS__);                                                        \
    cudaError_t __wrap_##name(__VA_ARGS__)

static bool may_take() {
    assert_true(has_driver_context());
    return grants(&book, 0);
}

#define TAKE(call) return may_take() ? __real_##call : cudaErrorMemoryAllocation
#define GIVE(name, handle) return book.live -= (handle) != nullptr, __real_##name(handle)

WRAP(cudaMalloc, void **memory, size_t bytes) {
    TAKE(cudaMalloc(memory, bytes));
}
WRAP(cudaMallocHost, void **memory, size_t bytes) {
    TAKE(cudaMallocHost(memory, bytes));
}
WRAP(cudaStreamCreate, cudaStream_t *stream) {
    TAKE(cudaStreamCreate(stream));
}
WRAP(cudaEventCreateWithFlags, cudaEvent_t *event, unsigned flags) {
    TAKE(cudaEventCreateWithFlags(event, flags));
}
WRAP(cudaFree, void *memory) {
    GIVE(cudaFree, memory);
}
WRAP(cudaFreeHost, void *memory) {
    GIVE(cudaFreeHost, memory);
}
WRAP(cudaStreamDestroy, cudaStream_t stream) {
    GIVE(cudaStreamDestroy, stream);
}
WRAP(cudaEventDestroy, cudaEvent_t event) {
    GIVE(cudaEventDestroy, event);
}
WRAP(cudaGetDevice, int *gpu) {
    *gpu = has_driver_context() ? 0 : 1;
    return cudaSuccess;
}
WRAP(cudaSetDevice, int gpu) {
    fail_msg("cudaSetDevice(%d) would create a context on that GPU", gpu);
    return cudaErrorInvalidDevice;
}
WRAP(cudaDeviceGetAttribute, int *value, enum cudaDeviceAttr attribute, int gpu) {
    *value = mock.attribute_value;
    return (int)attribute == mock.overridden_attribute
               ? cudaSuccess
               : __real_cudaDeviceGetAttribute(value, attribute, gpu);
}
WRAP(cudaLaunchKernel, const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
     cudaStream_t stream) {
    return is_launch_failing()
               ? cudaErrorLaunchFailure
               : __real_cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}
WRAP(cudaLaunchCooperativeKernel, const void *kernel, dim3 grid, dim3 block, void **arguments,
     size_t shared, cudaStream_t stream) {
    mock.cooperative_launch_count++;
    return is_launch_failing()
               ? cudaErrorLaunchFailure
               : __real_cudaLaunchCooperativeKernel(kernel, grid, block, arguments, shared, stream);
}
/* NOLINTEND(*-reserved-identifier, cert-dcl*, misc-use-internal-linkage) */

static const int64_t SIZE[3] = {130, 120, 110};
static seg_image image;
static uint8_t *expected_mask;

static seg_context *create_context_on(seg_device device) {
    seg_context_options options;
    seg_context_options_init(&options, sizeof options);
    options.device = device;
    options.gpu = 0;
    options.threads = 1;
    seg_context *context = nullptr;
    assert_int_equal(seg_context_create(&options, &context), SEG_OK);
    if (context)
        context->forgone_seconds = 10; /* makes the automatic device start CUDA */
    return context;
}

static int create_image(void **state) {
    uint64_t random_state = 3;
    uint8_t *samples = allocate_zeroed(voxels_in(SIZE));
    FOR_EACH_VOXEL (SIZE)
        samples[i] = (uint8_t)(80 * ((x + z) % 37 < 15) + random_below(&random_state, 100));
    image = seg_image_dense(samples, SEG_UINT8, SIZE[0], SIZE[1], SIZE[2]);
    seg_context *context = create_context_on(SEG_DEVICE_CPU);
    expected_mask = segment(context, &image, nullptr);
    seg_context_destroy(context);
    book = (ledger){};
    memset(&mock, 0, sizeof mock);
    return 0;
}

static int free_image(void **state) {
    free(image.data);
    free(expected_mask);
    return 0;
}

/* Asserts that the mask is the CPU's, and returns the device that ran. */
static seg_device segment_and_compare(seg_context *context) {
    uint8_t *mask = segment(context, &image, nullptr);
    assert_int_equal(memcmp(mask, expected_mask, voxels_in(SIZE)), 0);
    free(mask);
    return seg_get_result(context)->device;
}

static void test_allocation_failures_leave_current_gpu_unchanged(void **state) {
    fail_each_allocation(&book, 15);
    assert_false(has_driver_context());
}

static void test_auto_falls_back_to_cpu_after_allocation_failure(void **state) {
    int allocation_count = 1;
    for (int failing = 0; failing <= allocation_count; failing++) {
        book = (ledger){.fail_at = failing};
        seg_context *context = create_context_on(SEG_DEVICE_AUTO);
        assert_int_equal(segment_and_compare(context), failing ? SEG_DEVICE_CPU : SEG_DEVICE_CUDA);
        allocation_count = failing ? allocation_count : book.calls;
        context->forgone_seconds = 10;
        assert_int_equal(segment_and_compare(context), SEG_DEVICE_CUDA);
        seg_context_destroy(context);
        assert_int_equal(book.live, 0);
    }
    assert_true(allocation_count >= 5);
}

static void test_auto_stays_on_cpu_after_sticky_error(void **state) {
    seg_context *context = create_context_on(SEG_DEVICE_AUTO);
    assert_int_equal(segment_and_compare(context), SEG_DEVICE_CUDA);
    seg_context_destroy(context);
    const int failing_launches[] = {1, mock.launch_count / 2, mock.launch_count};
    for (int i = 0; i < COUNT_OF(failing_launches); i++) {
        mock.launch_count = 0;
        mock.first_failing_launch = failing_launches[i];
        context = create_context_on(SEG_DEVICE_AUTO);
        assert_int_equal(segment_and_compare(context), SEG_DEVICE_CPU);
        assert_int_equal(segment_and_compare(context), SEG_DEVICE_CPU);
        assert_int_equal(mock.launch_count, failing_launches[i]);
        seg_context_destroy(context);
    }
    context = create_context_on(SEG_DEVICE_CUDA);
    assert_int_equal(seg_begin(context, &image, nullptr), SEG_ERROR_DEVICE);
    seg_context_destroy(context);
}

static void test_gpu_without_cooperative_launch_is_not_used(void **state) {
    mock.overridden_attribute = cudaDevAttrCooperativeLaunch;
    seg_context *context = create_context_on(SEG_DEVICE_AUTO);
    assert_int_equal(segment_and_compare(context), SEG_DEVICE_CPU);
    assert_int_equal(seg_cuda_start(context), SEG_ERROR_NO_DEVICE);
    assert_non_null(strstr(seg_message(context), "cooperative"));
    seg_context_destroy(context);
}

static void test_watchdog_splits_iterations_into_launches(void **state) {
    seg_options options = morph_options();
    options.smoothing = 80;
    options.iterations = 8;
    options.start = SEG_START_DISK;
    uint8_t *masks[2];
    mock.overridden_attribute = cudaDevAttrKernelExecTimeout;
    for (int has_watchdog = 0; has_watchdog < 2; has_watchdog++) {
        mock.attribute_value = has_watchdog;
        mock.cooperative_launch_count = 0;
        seg_context *context = create_context_on(SEG_DEVICE_CUDA);
        masks[has_watchdog] = segment(context, &image, &options);
        assert_int_equal(mock.cooperative_launch_count > 1, has_watchdog);
        seg_context_destroy(context);
    }
    assert_int_equal(memcmp(masks[0], masks[1], voxels_in(SIZE)), 0);
    free(masks[0]);
    free(masks[1]);
}

#define TEST_WITH_IMAGE(test) cmocka_unit_test_setup_teardown(test, create_image, free_image)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_allocation_failures_leave_current_gpu_unchanged),
        TEST_WITH_IMAGE(test_auto_falls_back_to_cpu_after_allocation_failure),
        TEST_WITH_IMAGE(test_auto_stays_on_cpu_after_sticky_error),
        TEST_WITH_IMAGE(test_gpu_without_cooperative_launch_is_not_used),
        TEST_WITH_IMAGE(test_watchdog_splits_iterations_into_launches),
    };
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
