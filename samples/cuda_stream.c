/* A CUDA application with its own stream and pitched device buffers. The image never leaves the
 * GPU, and the job queues behind the work that makes it. */
#include <cuda_runtime_api.h>
#include <segment/cuda.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 1000, HEIGHT = 600 };

static void require(cudaError_t error) {
    if (error == cudaSuccess)
        return;
    puts(cudaGetErrorString(error));
    exit(EXIT_FAILURE);
}

static seg_image new_device_image(void) {
    seg_image image = seg_image_dense(NULL, SEG_UINT8, WIDTH, HEIGHT, 1);
    size_t pitch = 0;
    require(cudaMallocPitch(&image.data, &pitch, WIDTH, HEIGHT));
    image.memory = SEG_MEMORY_DEVICE;
    image.stride[1] = (int64_t)pitch;
    return image;
}

/* Stands for the application's kernels. */
static void queue_rectangle(const seg_image *image, cudaStream_t stream) {
    const size_t pitch = (size_t)image->stride[1];
    require(cudaMemset2DAsync(image->data, pitch, 30, WIDTH, HEIGHT, stream));
    require(
        cudaMemset2DAsync((char *)image->data + 100 * pitch + 50, pitch, 200, 300, 200, stream));
}

int main(void) {
    cudaStream_t stream;
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const seg_image image = new_device_image();
    const seg_image mask = new_device_image();
    queue_rectangle(&image, stream);

    seg_context *context;
    seg_context_create(NULL, &context);
    seg_status status = seg_cuda_set_stream(context, stream);
    if (status == SEG_OK)
        status = seg_segment(context, &image, NULL, &mask);
    if (status == SEG_OK)
        printf("%lld pixels\n", (long long)seg_get_result(context)->foreground_voxels);
    else
        puts(seg_message(context));

    seg_context_destroy(context);
    require(cudaFree(image.data));
    require(cudaFree(mask.data));
    require(cudaStreamDestroy(stream));
    return status != SEG_OK;
}
