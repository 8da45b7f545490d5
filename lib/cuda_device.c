/* Makes the context's GPU current, and restores the caller's. cudaSetDevice cannot do the second:
 * it creates a context on the GPU that it selects, which is GPU 0 in a thread that has chosen none.
 * So the driver's context stack is used. */
#include "cuda_state.h"

static cudaError_t load_driver_function(const char *name, void *function_pointer) {
    enum { DRIVER_API_VERSION = 12000 };
    enum cudaDriverEntryPointQueryResult result = cudaDriverEntryPointSuccess;
    const cudaError_t error = cudaGetDriverEntryPointByVersion(
        name, (void **)function_pointer, DRIVER_API_VERSION, cudaEnableDefault, &result);
    return error == cudaSuccess && result != cudaDriverEntryPointSuccess
               ? cudaErrorInsufficientDriver
               : error;
}

cudaError_t seg_open_primary_context(seg_cuda *cuda) {
    PFN_cuDeviceGet_v2000 get_device = nullptr;
    PFN_cuDevicePrimaryCtxRetain_v7000 retain = nullptr;
    PFN_cuDevicePrimaryCtxRelease_v11000 release = nullptr;
    const struct {
        const char *name;
        void *pointer;
    } functions[] = {{"cuDeviceGet", (void *)&get_device},
                     {"cuDevicePrimaryCtxRetain", (void *)&retain},
                     {"cuDevicePrimaryCtxRelease", (void *)&release},
                     {"cuCtxPushCurrent", (void *)&cuda->push_context},
                     {"cuCtxPopCurrent", (void *)&cuda->pop_context}};
    cudaError_t error = cudaInitDevice(cuda->gpu, 0, 0);
    for (size_t i = 0; i < sizeof functions / sizeof *functions && error == cudaSuccess; i++)
        error = load_driver_function(functions[i].name, functions[i].pointer);
    if (error != cudaSuccess)
        return error;
    /* The runtime holds a reference since cudaInitDevice, so the handle outlives the release. */
    CUdevice device = 0;
    return get_device && retain && release && get_device(&device, cuda->gpu) == CUDA_SUCCESS &&
                   retain(&cuda->primary_context, device) == CUDA_SUCCESS &&
                   release(device) == CUDA_SUCCESS
               ? cudaSuccess
               : cudaErrorInitializationError;
}

bool seg_enter_gpu(const seg_cuda *cuda) {
    int current_gpu = cuda->gpu;
    cudaGetDevice(&current_gpu);
    return current_gpu != cuda->gpu && cuda->primary_context &&
           cuda->push_context(cuda->primary_context) == CUDA_SUCCESS;
}

void seg_leave_gpu(const seg_cuda *cuda, bool has_switched) {
    if (has_switched)
        cuda->pop_context(&(CUcontext){});
}
