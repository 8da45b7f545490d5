/* Reads views of any type, stride and channel count. */
#ifndef SEG_SOURCE_H
#define SEG_SOURCE_H

#include "plane.h"
#include "sample_types.h"

#ifdef __CUDACC__
#include "source_cuda.cuh"
#else
#include "source_cpu.h"
#endif

/* How many voxels of a word fall to one thread of a crew. */
constexpr int SEG_SHARE = SEG_WORD_VOXELS / SEG_CREW;

SEG_RULE int seg_share_bit(int index) {
    return index * SEG_CREW + seg_crew_rank();
}

SEG_RULE seg_word seg_share_bits() {
    return seg_low_bits(SEG_WORD_VOXELS) / seg_low_bits(SEG_CREW) << seg_crew_rank();
}

/* Types whose samples serve as levels exactly. */
SEG_RULE bool seg_is_narrow(seg_type type) {
    return type <= SEG_INT16;
}

SEG_RULE bool seg_is_float(seg_type type) {
    return type >= SEG_FLOAT32;
}

/* False for NaN too. */
SEG_RULE bool seg_is_finite(double value) {
    return fabs(value) < INFINITY;
}

SEG_RULE char *seg_voxel_address(const seg_view *view, int x, int y, int z) {
    return view->data + (x * view->stride[0] + y * view->stride[1] + z * view->stride[2]);
}

SEG_RULE double seg_sample(const seg_view *view, const char *voxel, int channel) {
    double sample = 0;
    seg_add_samples(view->type, voxel + channel * view->channel_stride, 0, 1, 1, 1, 1, &sample);
    return sample;
}

SEG_RULE double seg_channel_weight(const seg_view *view, int channel) {
    return view->weights ? view->weights[channel] : 1;
}

/* A voxel's value is the weighted sum of its channels, in their order. */
SEG_RULE double seg_value(const seg_view *view, int x, int y, int z) {
    double sum = 0;
    for (int channel = 0; channel < view->channels; channel++)
        sum += seg_channel_weight(view, channel) *
               seg_sample(view, seg_voxel_address(view, x, y, z), channel);
    return sum;
}

/* The values of every `spread`th voxel from `x` on. From `count` on they are 0. */
SEG_RULE void seg_read_values(const seg_view *view, int x, int y, int z, int spread, int count,
                              int capacity, double *values) {
    const char *first = seg_voxel_address(view, x, y, z);
    const seg_reals zeros = {};
    SEG_UNROLL_EVERYWHERE
    for (int i = 0; i < capacity; i += SEG_LANES)
        memcpy(values + i, &zeros, sizeof zeros);
    for (int channel = 0; channel < view->channels; channel++)
        seg_add_samples(view->type, first + channel * view->channel_stride,
                        view->stride[0] * spread, spread, count, capacity,
                        seg_channel_weight(view, channel), values);
}

/* This thread's share of a word's worth of values from `x` on; 0 past the end of the row. */
SEG_RULE void seg_share_values(const seg_job *job, const seg_view *view, int x, int y, int z,
                               double values[SEG_SHARE]) {
    const int voxels = seg_min(job->box.size[0] - x, SEG_WORD_VOXELS);
    seg_read_values(view, x + seg_crew_rank(), y, z, SEG_CREW,
                    (voxels - seg_crew_rank() + SEG_CREW - 1) / SEG_CREW, SEG_SHARE, values);
}

/* The bits of those values that do not lie in low..high, NaN among them. */
SEG_RULE seg_word seg_share_outside(const double values[SEG_SHARE], double low, double high) {
    seg_word bits = 0;
    for (int i = 0; i < SEG_SHARE; i += SEG_LANES)
        bits |= seg_lanes_outside(values + i, low, high) << seg_share_bit(i);
    return bits;
}

#endif
