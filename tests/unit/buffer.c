#include "buffer.h"

#include <stdlib.h>
#include <string.h>

#ifdef SEG_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

enum { FILLER = 0x5A };

#define TYPES(X)                                                                                   \
    X(SEG_UINT8, uint8_t)                                                                          \
    X(SEG_INT8, int8_t)                                                                            \
    X(SEG_UINT16, uint16_t)                                                                        \
    X(SEG_INT16, int16_t)                                                                          \
    X(SEG_UINT32, uint32_t)                                                                        \
    X(SEG_INT32, int32_t)                                                                          \
    X(SEG_UINT64, uint64_t)                                                                        \
    X(SEG_INT64, int64_t)                                                                          \
    X(SEG_FLOAT32, float)                                                                          \
    X(SEG_FLOAT64, double)

static bool sometimes(uint64_t *random) {
    return random && random_below(random, 4) == 0;
}

buffer new_buffer(const int64_t size[3], seg_type type, int channels, uint64_t *random) {
    buffer image = {.host = seg_image_dense(nullptr, type, size[0], size[1], size[2])};
    image.host.channels = channels;
    const int64_t extents[4] = {channels, size[0], size[1], size[2]};
    int64_t *strides[4] = {&image.host.channel_stride, &image.host.stride[0], &image.host.stride[1],
                           &image.host.stride[2]};
    const int rotation = sometimes(random) ? random_below(random, 4) : 0;
    const int64_t sample = (int64_t)seg_type_size(type);
    int64_t origin = sometimes(random) ? sample * random_below(random, 9) : 0;
    int64_t end = origin + sample;
    int64_t stride = sample;
    for (int i = 0; i < 4; i++) {
        const int axis = (i + rotation) % 4;
        const int64_t span = stride * (extents[axis] - 1);
        const bool reversed = sometimes(random) && (i > 1 || sometimes(random));
        *strides[axis] = reversed ? -stride : stride;
        origin += reversed ? span : 0;
        end += span;
        stride = stride * extents[axis] +
                 (i > 0 && sometimes(random) ? sample * random_below(random, 6) : 0);
    }
    image.bytes = (size_t)end;
    image.host_block = memset(allocate_zeroed(image.bytes), FILLER, image.bytes);
    image.host.data = image.host_block + origin;
    image.view = image.host;
    return image;
}

static char *address_of(const seg_image *image, int x, int y, int z, int channel) {
    return (char *)image->data + (x * image->stride[0] + y * image->stride[1] +
                                  z * image->stride[2] + channel * image->channel_stride);
}

void set_sample(const buffer *image, int x, int y, int z, int channel, double value) {
#define SET(name, c_type)                                                                          \
    if (image->host.type == (name))                                                                \
        *(c_type *)address_of(&image->host, x, y, z, channel) = (c_type)value;
    TYPES(SET)
}

double get_sample(const seg_image *image, int x, int y, int z, int channel) {
#define GET(name, c_type)                                                                          \
    if (image->type == (name))                                                                     \
        return (double)*(c_type *)address_of(image, x, y, z, channel);
    TYPES(GET)
    abort();
}

void move_to_device(buffer *image) {
#ifdef SEG_HAS_CUDA
    if (tested_device() != SEG_DEVICE_CUDA)
        return;
    assert_int_equal(cudaMalloc((void **)&image->device_block, image->bytes), cudaSuccess);
    assert_int_equal(
        cudaMemcpy(image->device_block, image->host_block, image->bytes, cudaMemcpyHostToDevice),
        cudaSuccess);
    image->view.memory = SEG_MEMORY_DEVICE;
    image->view.data = image->device_block + ((char *)image->host.data - image->host_block);
#endif
}

void fetch_from_device(const buffer *image) {
#ifdef SEG_HAS_CUDA
    if (image->device_block)
        assert_int_equal(cudaMemcpy(image->host_block, image->device_block, image->bytes,
                                    cudaMemcpyDeviceToHost),
                         cudaSuccess);
#endif
}

void free_buffer(buffer *image) {
#ifdef SEG_HAS_CUDA
    if (image->device_block)
        assert_int_equal(cudaFree(image->device_block), cudaSuccess);
#endif
    free(image->host_block);
}

void assert_holds_mask(const buffer *mask, const uint8_t *expected, const char *label) {
    fetch_from_device(mask);
    FOR_EACH_VOXEL (mask->host.size) {
        const int found = *(uint8_t *)address_of(&mask->host, x, y, z, 0);
        if (found != expected[i])
            fail_msg("%s: voxel %d,%d,%d is %d, not %d", label, x, y, z, found, expected[i]);
    }
    size_t written = 0;
    for (size_t i = 0; i < mask->bytes; i++)
        written += mask->host_block[i] != FILLER;
    assert_int_equal(written, voxels_in(mask->host.size));
}
