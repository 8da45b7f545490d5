/* The host's side of the CUDA back end. Each entry makes the context's GPU current, and restores
 * the caller's before it returns. */
#include <segment/cuda.h>
#include <string.h>
#include <unistd.h>

#include "cuda_state.h"
#include "sweeps.h"

int seg_built_with_cuda() {
    return 1;
}

static seg_status leave_with(seg_context *context, bool has_switched, cudaError_t error,
                             const char *doing) {
    seg_leave_gpu(context->cuda, has_switched);
    if (error == cudaSuccess)
        return SEG_OK;
    cudaGetLastError(); /* the application may share this runtime, and must not find our error */
    context->has_gpu_failed |= error != cudaErrorMemoryAllocation;
    return seg_fail(context,
                    error == cudaErrorMemoryAllocation ? SEG_ERROR_MEMORY : SEG_ERROR_DEVICE,
                    "CUDA failed while %s: %s", doing, cudaGetErrorString(error));
}

static void *allocate_on_device(void *user, size_t bytes) {
    void *memory = nullptr;
    if (cudaMalloc(&memory, bytes) == cudaSuccess)
        return memory;
    cudaGetLastError();
    return nullptr;
}

static void release_on_device(void *user, void *memory) {
    cudaFree(memory);
}

static const seg_allocator default_allocator = {allocate_on_device, release_on_device, nullptr};

static seg_status reserve(seg_context *context, size_t bytes, char **memory) {
    const bool has_switched = seg_enter_gpu(context->cuda);
    const seg_status status =
        seg_arena_reserve(context, &context->cuda->memory, bytes, "GPU", memory);
    seg_leave_gpu(context->cuda, has_switched);
    return status;
}

/* What is free says nothing of a caller's allocator, which may have a pool. */
static size_t find_room(seg_context *context, size_t wanted) {
    const seg_arena *held = &context->cuda->memory;
    const size_t limit = context->gpu_limit > 0 ? context->gpu_limit : SIZE_MAX;
    const size_t room = limit > SEG_ALIGNMENT ? limit - SEG_ALIGNMENT : 0;
    if (wanted <= held->capacity || held->allocator.allocate != allocate_on_device)
        return room;
    /* For the kernels' code, and for the rounding of allocations. */
    const size_t spare = (size_t)256 << 20;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    const bool has_switched = seg_enter_gpu(context->cuda);
    leave_with(context, has_switched, cudaMemGetInfo(&free_bytes, &total_bytes),
               "asking for memory");
    const size_t available = held->capacity + (free_bytes > spare ? free_bytes - spare : 0);
    return available < room ? available : room;
}

static void *allocate_pinned(void *user, size_t bytes) {
    void *memory = nullptr;
    /* Pinned memory cannot be paged out, so too much of it would stall the machine. */
    if (bytes <= (size_t)seg_usable_memory() / 4 * 3 &&
        cudaMallocHost(&memory, bytes) == cudaSuccess)
        return memory;
    cudaGetLastError();
    return nullptr;
}

static void release_pinned(void *user, void *memory) {
    cudaFreeHost(memory);
}

static seg_status reserve_overflow(seg_context *context, size_t bytes, char **memory) {
    seg_arena *overflow = &context->cuda->overflow;
    const bool has_switched = seg_enter_gpu(context->cuda);
    seg_status status = SEG_OK;
    if (bytes > 0)
        status = seg_arena_reserve(context, overflow, bytes, "GPU and pinned host", memory);
    else
        seg_arena_release(overflow);
    seg_leave_gpu(context->cuda, has_switched);
    return status;
}

static seg_status wait_for_stream(seg_context *context) {
    const bool has_switched = seg_enter_gpu(context->cuda);
    return leave_with(context, has_switched, cudaStreamSynchronize(context->cuda->launcher.stream),
                      "computing");
}

static seg_status copy(seg_context *context, void *to, const void *from, size_t bytes,
                       enum cudaMemcpyKind kind) {
    if (seg_overflows(context->cuda, kind == cudaMemcpyHostToDevice ? to : from)) {
        SEG_TRY(wait_for_stream(context));
        memcpy(to, from, bytes);
        return SEG_OK;
    }
    const bool has_switched = seg_enter_gpu(context->cuda);
    return leave_with(context, has_switched,
                      cudaMemcpyAsync(to, from, bytes, kind, context->cuda->launcher.stream),
                      "copying");
}

static seg_status read_memory(seg_context *context, void *to, const void *from, size_t bytes) {
    SEG_TRY(copy(context, to, from, bytes, cudaMemcpyDeviceToHost));
    return wait_for_stream(context);
}

static seg_status write_memory(seg_context *context, void *to, const void *from, size_t bytes) {
    return copy(context, to, from, bytes, cudaMemcpyHostToDevice);
}

static seg_status upload(seg_context *context, char *to, const seg_image *from) {
    const bool has_switched = seg_enter_gpu(context->cuda);
    return leave_with(context, has_switched, seg_cuda_upload(context, to, from), "uploading");
}

static seg_status run(seg_context *context, const seg_job *job, const seg_pass *pass) {
    const bool has_switched = seg_enter_gpu(context->cuda);
    return leave_with(context, has_switched, seg_launch(&context->cuda->launcher, job, pass),
                      "launching a kernel");
}

/* A watchdog allows a kernel about 2 seconds. A launch sweeps at most 2^28 voxels, which takes
 * 0.1 s even if their 2 bytes each stream from host memory at 5 GB/s. */
static int64_t get_iterations_per_launch(const seg_cuda *cuda, const seg_job *job,
                                         const seg_iterations *iterations) {
    const int64_t voxel_count = (int64_t)job->box.size[0] * job->box.size[1] * job->box.size[2];
    const int64_t count = (INT64_C(1) << 28) / (voxel_count * seg_sweep_count(iterations));
    return !cuda->has_watchdog ? INT32_MAX : count > 1 ? count : 1;
}

static seg_status iterate(seg_context *context, const seg_job *job,
                          const seg_iterations *iterations) {
    const int64_t count = get_iterations_per_launch(context->cuda, job, iterations);
    const bool has_switched = seg_enter_gpu(context->cuda);
    cudaError_t error = cudaSuccess;
    for (seg_iterations launch = *iterations;
         launch.first < iterations->end && error == cudaSuccess; launch.first = launch.end) {
        launch.end = iterations->end - launch.first > count ? (int32_t)(launch.first + count)
                                                            : iterations->end;
        error = seg_launch_iterations(&context->cuda->launcher, job, &launch);
    }
    return leave_with(context, has_switched, error, "launching a kernel");
}

/* A bad access in a kernel would end CUDA for the whole process, so these are caught before. */
static seg_status check_view(seg_context *context, const seg_image *view, const char *name) {
    struct cudaPointerAttributes attributes;
    const bool has_switched = seg_enter_gpu(context->cuda);
    SEG_TRY(leave_with(context, has_switched, cudaPointerGetAttributes(&attributes, view->data),
                       "examining a pointer"));
    if (attributes.type == cudaMemoryTypeUnregistered)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "%s.data is not device memory", name);
    if (attributes.type == cudaMemoryTypeDevice && attributes.device != context->cuda->gpu)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "%s lies on GPU %d, but the context uses GPU %d", name, attributes.device,
                        context->cuda->gpu);
    uint64_t offsets =
        (uintptr_t)view->data | (view->channels > 1 ? (uint64_t)view->channel_stride : 0);
    for (int axis = 0; axis < 3; axis++)
        offsets |= view->size[axis] > 1 ? (uint64_t)view->stride[axis] : 0;
    if (offsets % seg_type_size(view->type) != 0)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "%s is not aligned to its sample size", name);
    return SEG_OK;
}

static const seg_backend cuda_backend = {
    .device = SEG_DEVICE_CUDA,
    .memory = SEG_MEMORY_DEVICE,
    .tile_depth = 24,
    .flat_window_rows = 256,
    .teams = 396,
    .batch = 25,
    .reserve = reserve,
    .read = read_memory,
    .write = write_memory,
    .run = run,
    .iterate = iterate,
    .room = find_room,
    .reserve_overflow = reserve_overflow,
    .check_view = check_view,
    .upload = upload,
    .wait = wait_for_stream,
};

static cudaError_t open_gpu(seg_cuda *cuda) {
    int has_cooperative_launch = 0;
    int has_watchdog = 0;
    cudaError_t error =
        cudaDeviceGetAttribute(&has_cooperative_launch, cudaDevAttrCooperativeLaunch, cuda->gpu);
    if (error == cudaSuccess)
        error = has_cooperative_launch ? seg_check_kernels() : cudaErrorNotSupported;
    if (error == cudaSuccess)
        error = cudaDeviceGetAttribute(&has_watchdog, cudaDevAttrKernelExecTimeout, cuda->gpu);
    cuda->has_watchdog = has_watchdog;
    if (error == cudaSuccess)
        error = cudaDeviceGetAttribute(&cuda->launcher.multiprocessors,
                                       cudaDevAttrMultiProcessorCount, cuda->gpu);
    if (error == cudaSuccess)
        error = cudaStreamCreate(&cuda->own_stream);
    for (int half = 0; half < 2 && error == cudaSuccess; half++)
        error = cudaEventCreateWithFlags(&cuda->half_copied[half], cudaEventDisableTiming);
    cuda->launcher.stream = cuda->own_stream;
    return error;
}

static seg_status refuse(seg_context *context, cudaError_t error) {
    cudaGetLastError();
    return seg_fail(context, SEG_ERROR_NO_DEVICE, "no GPU can be used: %s",
                    error == cudaErrorInsufficientDriver
                        ? "the NVIDIA driver is missing, or too old for this build"
                    : error == cudaErrorNotSupported
                        ? "the GPU or its driver mode does not support cooperative launches"
                        : cudaGetErrorString(error));
}

seg_status seg_cuda_start(seg_context *context) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    if (context->cuda)
        return context->cuda->process == getpid()
                   ? SEG_OK
                   : seg_fail(context, SEG_ERROR_NO_DEVICE,
                              "no GPU can be used: CUDA had started before this process forked");
    int count = 0;
    int gpu = context->options.gpu;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && gpu == SEG_AUTO)
        error = cudaGetDevice(&gpu);
    if (error != cudaSuccess)
        return refuse(context, error);
    if (gpu >= count)
        return seg_fail(context, SEG_ERROR_NO_DEVICE,
                        "there is no GPU %d: CUDA sees %d, counted from 0", gpu, count);

    const seg_allocator *host = &context->options.allocator;
    seg_cuda *cuda = host->allocate(host->user, sizeof *cuda);
    if (!cuda)
        return seg_fail(context, SEG_ERROR_MEMORY, "out of host memory");
    *cuda = (seg_cuda){.gpu = gpu,
                       .process = getpid(),
                       .memory.allocator = default_allocator,
                       .overflow.allocator = {allocate_pinned, release_pinned, nullptr}};
    context->cuda = cuda;
    error = seg_open_primary_context(cuda);
    if (error == cudaSuccess) {
        const bool has_switched = seg_enter_gpu(cuda);
        error = open_gpu(cuda);
        seg_leave_gpu(cuda, has_switched);
    }
    if (error == cudaSuccess)
        return SEG_OK;
    seg_cuda_destroy(context);
    refuse(context, error);
    return error == cudaErrorMemoryAllocation ? SEG_ERROR_MEMORY : SEG_ERROR_NO_DEVICE;
}

seg_status seg_cuda_backend(seg_context *context, const seg_backend **backend) {
    *backend = &cuda_backend;
    return seg_cuda_start(context);
}

seg_status seg_cuda_set_stream(seg_context *context, struct CUstream_st *stream) {
    SEG_TRY(seg_cuda_start(context));
    context->cuda->launcher.stream = stream;
    return SEG_OK;
}

seg_status seg_cuda_set_allocator(seg_context *context, const seg_allocator *allocator) {
    if (context && allocator && !(allocator->allocate && allocator->release))
        return seg_fail(context, SEG_ERROR_ARGUMENT, "allocator needs both allocate and release");
    SEG_TRY(seg_cuda_start(context));
    seg_cuda *cuda = context->cuda;
    const bool has_switched = seg_enter_gpu(cuda);
    context->run.backend = nullptr;
    seg_arena_release(&cuda->memory);
    cuda->memory.allocator = allocator ? *allocator : default_allocator;
    seg_leave_gpu(cuda, has_switched);
    return SEG_OK;
}

seg_status seg_cuda_limit_memory(seg_context *context, size_t bytes) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    context->run.backend = nullptr;
    context->gpu_limit = bytes;
    if (context->cuda && bytes > 0 && context->cuda->memory.capacity > bytes)
        return seg_cuda_set_allocator(context, &context->cuda->memory.allocator);
    return SEG_OK;
}

static void close_gpu(seg_cuda *cuda) {
    const bool has_switched = seg_enter_gpu(cuda);
    seg_arena_release(&cuda->memory);
    seg_arena_release(&cuda->overflow);
    cudaFreeHost(cuda->staging);
    for (int half = 0; half < 2; half++)
        if (cuda->half_copied[half])
            cudaEventDestroy(cuda->half_copied[half]);
    if (cuda->own_stream)
        cudaStreamDestroy(cuda->own_stream);
    seg_leave_gpu(cuda, has_switched);
}

void seg_cuda_destroy(seg_context *context) {
    seg_cuda *cuda = context->cuda;
    if (!cuda)
        return;
    if (cuda->primary_context && cuda->process == getpid()) /* a forked child must not call CUDA */
        close_gpu(cuda);
    context->options.allocator.release(context->options.allocator.user, cuda);
    context->cuda = nullptr;
}
