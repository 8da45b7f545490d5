/* A histogram while a team counts into it. */
#ifndef SEG_BINS_H
#define SEG_BINS_H

#include "platform.h"

/* What a voxel that does not count falls into. */
constexpr int SEG_NO_BIN = SEG_BINS;

#ifdef __CUDACC__

/* In shared memory. A block's share of any image that fits a GPU is below 2^32. */
typedef struct seg_bins {
    unsigned count[SEG_BINS];
} seg_bins;

SEG_RULE void seg_count_in_bins(seg_bins *bins, const uint32_t *which, int count) {
    SEG_UNROLL
    for (int i = 0; i < count; i++)
        if (which[i] != SEG_NO_BIN)
            atomicAdd(&bins->count[which[i]], 1U);
}

#else

/* Voxels queue up, since a CPU stalls when it reads single numbers out of a vector that it has just
 * computed. Neighbours often share a bin, so they take turns on several copies. */
constexpr int SEG_BIN_COPIES = 4;
constexpr int SEG_BIN_QUEUE = 1024;

typedef struct seg_bins {
    int64_t count[SEG_BIN_COPIES][SEG_NO_BIN + 1];
    uint32_t queue[SEG_BIN_QUEUE];
    int queued;
} seg_bins;

SEG_RULE void seg_flush_bins(seg_bins *bins) {
    for (int i = 0; i < bins->queued; i += SEG_BIN_COPIES) {
        SEG_UNROLL_EVERYWHERE
        for (int copy = 0; copy < SEG_BIN_COPIES; copy++)
            bins->count[copy][bins->queue[i + copy]]++;
    }
    bins->queued = 0;
}

/* `count` is a multiple of the copies. */
SEG_RULE void seg_count_in_bins(seg_bins *bins, const uint32_t *which, int count) {
    memcpy(bins->queue + bins->queued, which, (size_t)count * sizeof *which);
    bins->queued += count;
    if (bins->queued + count > SEG_BIN_QUEUE)
        seg_flush_bins(bins);
}

#endif

#endif
