/* What only the GPU has: races between blocks, streams, device pointers and staged uploads. */
#include <segment/cuda.h>
#include <stdlib.h>
#include <string.h>

#include "trial.h"

#include <cuda_runtime_api.h>

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

static buffer noisy_volume(const int64_t size[3]) {
    uint64_t random = 7;
    buffer image = new_buffer(size, SEG_UINT16, 1, nullptr);
    FOR_EACH_VOXEL (size) {
        const bool in_block = (x + z) % 37 < 20 && (y + x / 2) % 45 < 25;
        ((uint16_t *)image.host.data)[i] =
            (uint16_t)(1000 * in_block + random_below(&random, 1300));
    }
    return image;
}

static uint8_t *segment_on_cpu(const seg_image *image, const seg_options *options) {
    seg_context_options on_cpu;
    seg_context_options_init(&on_cpu, sizeof on_cpu);
    on_cpu.device = SEG_DEVICE_CPU;
    seg_context *context = nullptr;
    assert_int_equal(seg_context_create(&on_cpu, &context), SEG_OK);
    uint8_t *mask = segment(context, image, options);
    assert_true(seg_get_result(context)->foreground_voxels > 0);
    seg_context_destroy(context);
    return mask;
}

/* More tiles than resident blocks, so that each block takes several. */
static void assert_repeats(seg_context *context, seg_options options) {
    static const int64_t SIZE[3] = {283, 350, 100};
    buffer image = noisy_volume(SIZE);
    options.start = SEG_START_CHECKERBOARD;
    options.iterations = 15;
    uint8_t *expected = segment_on_cpu(&image.host, &options);
    move_to_device(&image);
    for (int i = 0; i < repetitions(1000); i++) {
        uint8_t *mask = segment(context, &image.view, &options);
        assert_int_equal(memcmp(mask, expected, voxels_in(SIZE)), 0);
        free(mask);
    }
    free(expected);
    free_buffer(&image);
}

static void a_thousand_repeats_give_the_cpus_mask(void **state) {
    assert_repeats(*state, default_options());
    assert_repeats(*state, morph_options());
}

static void an_upload_of_several_chunks_arrives_whole(void **state) {
    buffer image = noisy_volume((const int64_t[]){401, 333, 90});
    seg_image mirrored = image.host;
    mirrored.data = (char *)mirrored.data + mirrored.stride[0] * (mirrored.size[0] - 1);
    mirrored.stride[0] *= -1;
    const seg_image *views[] = {&image.host, &mirrored};
    for (int i = 0; i < COUNT_OF(views); i++) {
        uint8_t *expected = segment_on_cpu(views[i], nullptr);
        uint8_t *mask = segment(*state, views[i], nullptr);
        assert_int_equal(memcmp(mask, expected, voxels_in(image.host.size)), 0);
        free(mask);
        free(expected);
    }
    free_buffer(&image);
}

/* The image arrives on the caller's stream behind other work, and is not waited for. */
static void work_queues_on_the_callers_stream(void **state) {
    buffer image = noisy_volume((const int64_t[]){100, 90, 80});
    uint8_t *expected = segment_on_cpu(&image.host, nullptr);
    move_to_device(&image);
    const size_t ballast_bytes = (size_t)256 << 20;
    char *memory = nullptr;
    cudaStream_t stream = nullptr;
    assert_cuda(cudaMalloc((void **)&memory, ballast_bytes));
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    assert_ok(*state, seg_cuda_set_stream(*state, stream));
    free(segment(*state, &image.view, nullptr)); /* allocating would wait for the device */
    for (int i = 0; i < repetitions(100); i++)
        assert_cuda(cudaMemsetAsync(memory, 0, ballast_bytes, stream));
    assert_cuda(
        cudaMemcpyAsync(memory, image.view.data, image.bytes, cudaMemcpyDeviceToDevice, stream));
    image.view.data = memory;
    uint8_t *mask = segment(*state, &image.view, nullptr);
    assert_memory_equal(mask, expected, voxels_in(image.host.size));
    assert_cuda(cudaStreamDestroy(stream));
    assert_cuda(cudaFree(memory));
    free(mask);
    free(expected);
    free_buffer(&image);
}

typedef struct ledger {
    bool refuses;
    size_t bytes;
} ledger;

static void *allocate_counted(void *user, size_t bytes) {
    ledger *book = user;
    void *memory = nullptr;
    if (!book->refuses) {
        assert_cuda(cudaMalloc(&memory, bytes));
        book->bytes += bytes;
    }
    return memory;
}

static void release_counted(void *user, void *memory) {
    assert_cuda(cudaFree(memory));
    ((ledger *)user)->bytes = 0;
}

static void the_caller_may_allocate(void **state) {
    buffer image = noisy_volume((const int64_t[]){100, 90, 8});
    ledger book = {.refuses = true};
    const seg_allocator allocator = {allocate_counted, release_counted, &book};
    assert_ok(*state, seg_cuda_set_allocator(*state, &allocator));
    assert_int_equal(seg_begin(*state, &image.view, nullptr), SEG_ERROR_MEMORY);
    book.refuses = false;
    size_t bytes = 0;
    seg_device device = SEG_DEVICE_AUTO;
    assert_ok(*state, seg_memory_need(*state, &image.view, nullptr, &bytes, &device));
    assert_ok(*state, seg_begin(*state, &image.view, nullptr));
    assert_int_equal(book.bytes, bytes);
    assert_ok(*state, seg_cuda_set_allocator(*state, nullptr));
    assert_int_equal(book.bytes, 0);
    free_buffer(&image);
}

/* From a job that lies wholly on the host to one that just fits. */
static void any_memory_limit_gives_the_same_mask(void **state) {
    seg_context *context = *state;
    ledger book = {};
    assert_ok(context, seg_cuda_set_allocator(
                           context, &(seg_allocator){allocate_counted, release_counted, &book}));
    for (uint64_t seed = 1; seed <= (uint64_t)repetitions(90); seed++) {
        trial *job = seed % 3 ? new_trial(seed, nullptr) : new_chan_vese_trial(seed, nullptr);
        seg_seed seeds[MOST_SEEDS];
        if (seed % 3 == 1)
            choose_seeded_options(job, seeds);
        const seg_image *image = &job->image.view;
        const int64_t *size = image->size;
        size_t need = 0;
        assert_ok(context, seg_memory_need(context, image, &job->options, &need, &(seg_device){}));
        const size_t limits[2] = {0, 256 + (size_t)((double)need * (double)(seed % 7) / 6)};
        buffer masks[2];
        seg_status statuses[2];
        for (int i = 0; i < 2; i++) {
            masks[i] =
                new_buffer(size, job->options.keep_apart ? SEG_UINT16 : SEG_UINT8, 1, nullptr);
            assert_ok(context, seg_cuda_limit_memory(context, limits[i]));
            statuses[i] = seg_segment(context, image, &job->options, &masks[i].view);
        }
        assert_true(book.bytes <= limits[1] + 256 && statuses[0] <= SEG_ERROR_ARGUMENT);
        assert_int_equal(statuses[0], statuses[1]);
        assert_memory_equal(masks[0].host_block, masks[1].host_block, masks[0].bytes);
        free_buffer(&masks[0]);
        free_buffer(&masks[1]);
        free_trial(job);
    }
    assert_ok(context, seg_cuda_set_allocator(context, nullptr));
}

static void bad_device_views_are_refused(void **state) {
    buffer image = noisy_volume((const int64_t[]){100, 90, 8});
    seg_image view = image.host;
    view.memory = SEG_MEMORY_DEVICE;
    assert_int_equal(seg_begin(*state, &view, nullptr), SEG_ERROR_ARGUMENT);
    assert_non_null(strstr(seg_message(*state), "image.data is not device memory"));
    move_to_device(&image);
    view = image.view;
    view.stride[1]--;
    assert_int_equal(seg_begin(*state, &view, nullptr), SEG_ERROR_ARGUMENT);
    assert_non_null(strstr(seg_message(*state), "aligned"));

    seg_context *automatic = nullptr;
    assert_int_equal(seg_context_create(nullptr, &automatic), SEG_OK);
    assert_ok(automatic, seg_begin(automatic, &image.view, nullptr));
    assert_int_equal(seg_get_result(automatic)->device, SEG_DEVICE_CUDA);
    seg_context_destroy(automatic);
    free_buffer(&image);
}

static seg_device device_of_next_job(seg_context *context, const seg_image *image) {
    const seg_options options = morph_options();
    seg_device foretold = SEG_DEVICE_AUTO;
    assert_ok(context, seg_memory_need(context, image, &options, &(size_t){}, &foretold));
    assert_ok(context, seg_begin(context, image, &options));
    assert_int_equal(seg_get_result(context)->device, foretold);
    return foretold;
}

/* The choice rests on estimates, so no clock is read here. */
static void many_jobs_together_repay_the_start(void **state) {
    buffer small = noisy_volume((const int64_t[]){700, 700, 1});
    buffer large = noisy_volume((const int64_t[]){160, 160, 128});
    seg_context_options options;
    seg_context_options_init(&options, sizeof options);
    options.threads = 1;
    seg_context *automatic = nullptr;
    assert_int_equal(seg_context_create(&options, &automatic), SEG_OK);
    for (int i = 0; i < 100; i++)
        assert_int_equal(device_of_next_job(automatic, &small.host), SEG_DEVICE_CPU);
    int on_cpu = 0;
    while (on_cpu < 100 && device_of_next_job(automatic, &large.host) == SEG_DEVICE_CPU)
        on_cpu++;
    assert_in_range(on_cpu, 5, 50);
    assert_int_equal(device_of_next_job(automatic, &large.host), SEG_DEVICE_CUDA);
    seg_context_destroy(automatic);
    free_buffer(&small);
    free_buffer(&large);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_CONTEXT(a_thousand_repeats_give_the_cpus_mask),
        TEST_WITH_CONTEXT(an_upload_of_several_chunks_arrives_whole),
        TEST_WITH_CONTEXT(work_queues_on_the_callers_stream),
        TEST_WITH_CONTEXT(the_caller_may_allocate),
        TEST_WITH_CONTEXT(any_memory_limit_gives_the_same_mask),
        TEST_WITH_CONTEXT(bad_device_views_are_refused),
        cmocka_unit_test(many_jobs_together_repay_the_start),
    };
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
