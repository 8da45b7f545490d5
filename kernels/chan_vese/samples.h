/* Gathers a fixed scatter of voxels, from which the host fits the colour axis and the shading. A
 * box leaves zeros for those outside its core, so that boxes' samples merge by adding. */
#ifndef SEG_SAMPLES_H
#define SEG_SAMPLES_H

#include "row.h"
#include "tally.h"

/* The tally takes maxima: of the negated first coordinates, then of the last. */
SEG_RULE void seg_bounds_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                               seg_tally *tally) {
    const seg_word bits = seg_region_bits(job, word) & seg_core_bits(job, word);
    if (bits == 0)
        return;
    const int first[3] = {seg_first_x(word) + seg_first_bit(bits), word.y, word.z};
    const int last[3] = {seg_first_x(word) + seg_last_bit(bits), word.y, word.z};
    SEG_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int origin = job->box.origin[axis];
        tally->value[axis] =
            seg_merge_values(SEG_MERGE_MAX, tally->value[axis], -(origin + first[axis]));
        tally->value[3 + axis] =
            seg_merge_values(SEG_MERGE_MAX, tally->value[3 + axis], origin + last[axis]);
    }
}

SEG_RULE int64_t seg_bounds_voxels(const seg_bounds *bounds) {
    return (int64_t)bounds->size[0] * bounds->size[1] * bounds->size[2];
}

/* A single slice is 2D, across whichever axis it lies. */
SEG_RULE bool seg_is_volume(const seg_bounds *bounds) {
    return bounds->size[0] > 1 && bounds->size[1] > 1 && bounds->size[2] > 1;
}

/* One voxel from each of `count` equal runs of the bounds' voxels, at a scrambled place so that no
 * pattern in the image lines up with them. `count` is at most 2^16, and at most the voxels. */
SEG_RULE void seg_get_scrambled_position(const seg_bounds *bounds, int64_t sample, int64_t count,
                                         int position[3]) {
    const int64_t first = seg_bounds_voxels(bounds) * sample / count;
    const int64_t length = seg_bounds_voxels(bounds) * (sample + 1) / count - first;
    uint64_t scrambled = (uint64_t)(sample + 1) * 0x9E3779B97F4A7C15U;
    scrambled = (scrambled ^ scrambled >> 31) * 0xBF58476D1CE4E5B9U >> 16;
    const int64_t index = first + (int64_t)scrambled % length;
    const int64_t row = index / bounds->size[0];
    position[0] = bounds->begin[0] + (int)(index % bounds->size[0]);
    position[1] = bounds->begin[1] + (int)(row % bounds->size[1]);
    position[2] = bounds->begin[2] + (int)(row / bounds->size[1]);
}

/* Each point of a low-discrepancy sequence in one corner of the bounds, with its 7 mirror images. A
 * 2D image has 3 of those, and their transposes. So a mirrored image gives the same samples. */
SEG_RULE void seg_get_symmetric_position(const seg_bounds *bounds, int64_t sample,
                                         int position[3]) {
    const bool is_volume = seg_is_volume(bounds);
    int rank = 0; /* of the axis, among those that have more than one voxel */
    SEG_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        /* 2^32 over the powers of the root of x^3 = x + 1 in 2D, and of x^4 = x + 1 in 3D. */
        const uint32_t step = !is_volume  ? (rank == (sample >> 2 & 1) ? 3242174889U : 2447445414U)
                              : rank == 0 ? 3518319155U
                              : rank == 1 ? 2882110345U
                                          : 2360945575U;
        const uint32_t fraction = 0x80000000U + step * (uint32_t)(sample / 8);
        const int offset = (int)((uint64_t)fraction * (uint64_t)bounds->size[axis] >> 33);
        position[axis] = bounds->begin[axis] +
                         ((sample >> rank & 1) != 0 ? bounds->size[axis] - 1 - offset : offset);
        rank += bounds->size[axis] > 1;
    }
}

/* If `count` is the number of voxels, each is sampled once. */
SEG_RULE void seg_sample_position(const seg_plan *plan, int64_t sample, int64_t count,
                                  int position[3]) {
    if (plan->has_symmetric_samples && count < seg_bounds_voxels(&plan->bounds))
        seg_get_symmetric_position(&plan->bounds, sample, position);
    else
        seg_get_scrambled_position(&plan->bounds, sample, count, position);
}

/* Gives the position in the box, and whether this job counts it. */
SEG_RULE bool seg_find_sample(const seg_job *job, const seg_pass *pass, int64_t sample, int at[3]) {
    seg_sample_position(&job->plan, sample, pass->items, at);
    bool in_core = true;
    for (int axis = 0; axis < 3; axis++) {
        at[axis] -= job->box.origin[axis];
        in_core &= at[axis] >= job->box.core_begin[axis] && at[axis] < job->box.core_end[axis];
    }
    return in_core;
}

/* A sample is a count of voxels, and then 1/32 of their sum in each channel, which cannot overflow.
 * They are those of a 3x3x3, against noise, whose channels' sum lies in the guide's range. */
SEG_RULE void seg_sample_colours_visit(const seg_job *job, const seg_pass *pass, int64_t sample,
                                       seg_tally *tally) {
    const seg_view *view = &job->source;
    double *sums = (double *)job->samples + sample * (view->channels + 1);
    for (int i = 0; i <= view->channels; i++)
        sums[i] = 0;
    int at[3];
    if (!seg_find_sample(job, pass, sample, at))
        return;
    for (int i = 0; i < 27; i++) {
        const int x = at[0] + i % 3 - 1;
        const int y = at[1] + i / 3 % 3 - 1;
        const int z = at[2] + i / 9 - 1;
        const double value = seg_in_box(job, x, y, z) && seg_in_region(job, x, y, z)
                                 ? seg_value(view, x, y, z)
                                 : NAN;
        if (!(value >= job->plan.guide.low && value <= job->plan.guide.high))
            continue;
        sums[0]++;
        for (int channel = 0; channel < view->channels; channel++)
            sums[1 + channel] += seg_sample(view, seg_voxel_address(view, x, y, z), channel) / 32;
    }
}

SEG_RULE void seg_sample_guide_visit(const seg_job *job, const seg_pass *pass, int64_t sample,
                                     seg_tally *tally) {
    int at[3];
    ((uint16_t *)job->samples)[sample] = seg_find_sample(job, pass, sample, at)
                                             ? *seg_levels_at(job, at[0], at[1], at[2])
                                             : (uint16_t)SEG_NO_LEVEL;
}

#endif
