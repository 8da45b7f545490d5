/* Phases are numbered in binary: a mask is 1 to 3 planes, one after the other. */
#ifndef SEG_LABELS_H
#define SEG_LABELS_H

#include "plane.h"

constexpr int SEG_MAX_PLANES = 3;

typedef struct seg_labels {
    seg_word plane[SEG_MAX_PLANES];
} seg_labels;

SEG_RULE seg_labels seg_load_labels(const seg_job *job, const seg_word *mask, seg_place word) {
    seg_labels labels;
    SEG_UNROLL
    for (int plane = 0; plane < SEG_MAX_PLANES; plane++)
        labels.plane[plane] =
            plane < job->planes ? mask[plane * seg_word_count(job) + seg_word_index(job, word)] : 0;
    return labels;
}

SEG_RULE void seg_store_labels(const seg_job *job, seg_word *mask, int planes, seg_place word,
                               const seg_labels *labels) {
    SEG_UNROLL
    for (int plane = 0; plane < SEG_MAX_PLANES; plane++)
        if (plane < planes)
            mask[plane * seg_word_count(job) + seg_word_index(job, word)] = labels->plane[plane];
}

/* Voxels outside the region count as phase 0 here. */
SEG_RULE seg_word seg_voxels_labelled(const seg_labels *labels, int phase) {
    seg_word voxels = ~(seg_word)0;
    SEG_UNROLL
    for (int plane = 0; plane < SEG_MAX_PLANES; plane++)
        voxels &= (phase >> plane & 1) != 0 ? labels->plane[plane] : ~labels->plane[plane];
    return voxels;
}

SEG_RULE int seg_label_at(const seg_labels *labels, int bit) {
    int phase = 0;
    SEG_UNROLL
    for (int plane = 0; plane < SEG_MAX_PLANES; plane++)
        phase |= (int)seg_has_bit(labels->plane[plane], bit) << plane;
    return phase;
}

SEG_RULE void seg_set_labels(seg_labels *labels, seg_word voxels, int phase) {
    SEG_UNROLL
    for (int plane = 0; plane < SEG_MAX_PLANES; plane++)
        labels->plane[plane] =
            (labels->plane[plane] & ~voxels) | ((phase >> plane & 1) != 0 ? voxels : 0);
}

SEG_RULE seg_word seg_labels_differ(const seg_labels *a, const seg_labels *b) {
    seg_word voxels = 0;
    SEG_UNROLL
    for (int plane = 0; plane < SEG_MAX_PLANES; plane++)
        voxels |= a->plane[plane] ^ b->plane[plane];
    return voxels;
}

#endif
