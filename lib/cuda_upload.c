/* Host views reach the GPU through pinned memory, which is several times as fast as pageable. The
 * context's threads gather each chunk while the one before is in flight. */
#include "cuda_state.h"
#include "image.h"

enum { CHUNK_BYTES = 8 << 20, PIECE_BYTES = 256 << 10 };

typedef struct chunk {
    const seg_image *image;
    int64_t voxel_bytes;
    int64_t first;
    int64_t count;
    char *to;
    atomic_llong taken;
} chunk;

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static void gather_pieces(void *argument) {
    chunk *work = argument;
    const int64_t piece = PIECE_BYTES / work->voxel_bytes;
    for (int64_t at; (at = atomic_fetch_add(&work->taken, piece)) < work->count;)
        seg_gather_voxels(work->image, work->first + at, smaller(piece, work->count - at),
                          work->to + at * work->voxel_bytes);
}

static cudaError_t grow_staging(seg_cuda *cuda, size_t half) {
    if (half <= cuda->staging_half)
        return cudaSuccess;
    cudaError_t error = cudaStreamSynchronize(cuda->launcher.stream);
    cudaFreeHost(cuda->staging);
    cuda->staging = nullptr;
    if (error == cudaSuccess)
        error = cudaMallocHost((void **)&cuda->staging, 2 * half);
    cuda->staging_half = error == cudaSuccess ? half : 0;
    return error;
}

cudaError_t seg_cuda_upload(seg_context *context, char *to, const seg_image *from) {
    seg_cuda *cuda = context->cuda;
    const int64_t voxel_bytes = from->channels * (int64_t)seg_type_size(from->type);
    const int64_t voxels = seg_voxel_count(from);
    if (seg_overflows(cuda, to)) {
        const cudaError_t error = cudaStreamSynchronize(cuda->launcher.stream);
        chunk all = {.image = from, .voxel_bytes = voxel_bytes, .count = voxels, .to = to};
        seg_pool_run(&context->pool, voxels * voxel_bytes / PIECE_BYTES, gather_pieces, &all);
        return error;
    }
    const int64_t per_chunk = smaller(voxels, CHUNK_BYTES / voxel_bytes);
    cudaError_t error = grow_staging(cuda, (size_t)(per_chunk * voxel_bytes));
    for (int64_t first = 0; first < voxels && error == cudaSuccess; first += per_chunk) {
        const size_t half = (size_t)(first / per_chunk % 2);
        chunk work = {.image = from,
                      .voxel_bytes = voxel_bytes,
                      .first = first,
                      .count = smaller(per_chunk, voxels - first),
                      .to = cuda->staging + half * cuda->staging_half};
        const int64_t bytes = work.count * voxel_bytes;
        error = cudaEventSynchronize(cuda->half_copied[half]);
        if (error != cudaSuccess)
            break;
        seg_pool_run(&context->pool, bytes / PIECE_BYTES, gather_pieces, &work);
        error = cudaMemcpyAsync(to + first * voxel_bytes, work.to, (size_t)bytes,
                                cudaMemcpyHostToDevice, cuda->launcher.stream);
        if (error == cudaSuccess)
            error = cudaEventRecord(cuda->half_copied[half], cuda->launcher.stream);
    }
    return error;
}
