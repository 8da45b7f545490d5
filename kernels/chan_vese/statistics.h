/* What the host needs to know of the guide: its noise and its histogram. */
#ifndef SEG_STATISTICS_H
#define SEG_STATISTICS_H

#include "strip.h"
#include "tally.h"

/* Noise is measured by [1 -2 1] along two axes, which cancels slopes and straight edges (Immerkaer
 * 1996). The taps lie `pass->lag` apart: by default 2, because demosaicing makes neighbours alike.
 */
constexpr int SEG_NOISE_LAG = 2;
enum { SEG_NOISE_COUNT, SEG_NOISE_SUM }; /* below 2^46 / 7 * 2^19 */

/* The first two axes that are long enough. Returns how many there are. */
SEG_RULE int seg_noise_axes(const seg_box *box, bool used[3]) {
    int count = 0;
    SEG_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        used[axis] = count < 2 && box->image_size[axis] > 2 * SEG_NOISE_LAG;
        count += used[axis];
    }
    return count;
}

/* Adds the sizes of the differences in the first `count` places of a strip, where all 9 levels
 * exist. With one axis, the steps of the second are 0. */
SEG_RULE void seg_add_noise(const uint16_t *centre, const ptrdiff_t steps[2], int axes, int count,
                            int readable, seg_tally *tally) {
    int differences[SEG_STRIP] = {};
    uint16_t lowest[SEG_STRIP];
    memset(lowest, 0xFF, sizeof lowest);
    SEG_UNROLL_EVERYWHERE
    for (int tap = 0; tap < 9; tap++) {
        const int across = tap / 3 - 1;
        const int along = tap % 3 - 1;
        const int weight = (along == 0 ? -2 : 1) * (across == 0 ? -1 - (axes == 2) : axes == 2);
        const seg_strip strip =
            seg_read_strip(centre + across * steps[1] + along * steps[0], readable);
        uint16_t levels[SEG_STRIP];
        memcpy(levels, &strip, sizeof levels);
        SEG_UNROLL
        for (int i = 0; i < SEG_STRIP; i++) {
            differences[i] += weight * levels[i];
            lowest[i] = levels[i] < lowest[i] ? levels[i] : lowest[i];
        }
    }
    int counted = 0;
    int sum = 0;
    SEG_UNROLL
    for (int i = 0; i < SEG_STRIP; i++) {
        const int counts = (lowest[i] != SEG_NO_LEVEL) & (i < count);
        counted += counts;
        sum += abs(differences[i]) & -counts;
    }
    tally->value[SEG_NOISE_COUNT] += counted;
    tally->value[SEG_NOISE_SUM] += sum;
}

SEG_RULE bool seg_is_row_sampled(const seg_job *job, const seg_pass *pass, seg_place word) {
    const int32_t *origin = job->box.origin;
    return pass->row_period <= 1 ||
           ((unsigned)(origin[1] + word.y) + (unsigned)(origin[2] + word.z)) %
                   (unsigned)pass->row_period ==
               0;
}

SEG_RULE void seg_noise_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                              seg_tally *tally) {
    const seg_box *box = &job->box;
    if (!seg_is_row_sampled(job, pass, word))
        return;
    bool used[3];
    const int axes = seg_noise_axes(box, used);
    ptrdiff_t steps[2] = {0, 0};
    int begin[3];
    int end[3];
    SEG_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const int lag = used[axis] ? pass->lag : 0;
        begin[axis] = seg_max(box->core_begin[axis], lag);
        end[axis] = seg_min(box->core_end[axis], box->size[axis] - lag);
        steps[1] = used[axis] ? steps[0] : steps[1];
        steps[0] = used[axis] ? lag * job->levels.stride[axis] / 2 : steps[0];
    }
    if (word.y < begin[1] || word.y >= end[1] || word.z < begin[2] || word.z >= end[2])
        return;
    const uint16_t *row = seg_levels_at(job, 0, word.y, word.z);
    const int last = seg_min(seg_first_x(word) + SEG_WORD_VOXELS, end[0]);
    SEG_FOR_EACH_OWN_STRIP (x, seg_max(seg_first_x(word), begin[0]))
        if (x < last)
            seg_add_noise(row + x, steps, axes, last - x, end[0] - x, tally);
}

/* The totals of count_steps: pairs of neighbours along x, those that differ, and the voxels that
 * lie above or below all of their 26 neighbours. */
enum { SEG_PAIR_COUNT, SEG_STEP_COUNT, SEG_ISOLATED_COUNT };

SEG_RARE_RULE bool seg_is_strict_extremum(const seg_job *job, int x, int y, int z, int sign) {
    const int level = *seg_levels_at(job, x, y, z);
    for (int i = 0; i < 27; i++) {
        const int nx = x + i % 3 - 1;
        const int ny = y + i / 3 % 3 - 1;
        const int nz = z + i / 9 - 1;
        if (i == 27 / 2 || !seg_in_box(job, nx, ny, nz))
            continue;
        const int neighbor = *seg_levels_at(job, nx, ny, nz);
        if (neighbor != SEG_NO_LEVEL && sign * (level - neighbor) <= 0)
            return false;
    }
    return true;
}

SEG_RULE void seg_count_steps_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                    seg_tally *tally) {
    if (!seg_is_row_sampled(job, pass, word))
        return;
    const int axis = job->box.image_size[0] > 1 ? 0 : 1;
    seg_word voxels = seg_core_bits(job, word);
    SEG_FOR_EACH_BIT (bit, voxels) {
        const int x = seg_first_x(word) + bit;
        if ((axis == 0 ? x : word.y) == 0)
            continue;
        const int level = *seg_levels_at(job, x, word.y, word.z);
        const int previous = *seg_levels_at(job, x - (axis == 0), word.y - (axis == 1), word.z);
        if (level == SEG_NO_LEVEL || previous == SEG_NO_LEVEL)
            continue;
        tally->value[SEG_PAIR_COUNT]++;
        if (level == previous)
            continue;
        tally->value[SEG_STEP_COUNT]++;
        tally->value[SEG_ISOLATED_COUNT] +=
            seg_is_strict_extremum(job, x, word.y, word.z, level > previous ? 1 : -1);
    }
}

/* Bins widen with the square root of the distance from the guide's median. So 256 of them resolve
 * the noise of a background, and still reach an object a thousand times as bright. */
SEG_RULE int seg_guide_bin(int level, int centre) {
    const int below = -(level < centre); /* x ^ below is then -1 - x */
    const int ring = (int)(sqrtf((float)((level - centre) ^ below)) * 0.5F);
    return SEG_BINS / 2 + (ring ^ below);
}

SEG_RULE double seg_get_bin_width(double level, double center) {
    return 4 * sqrt(fabs(level - center)) + 4; /* at most */
}

SEG_RULE int seg_first_level_of_bin(int bin, int centre) {
    const int ring = bin - SEG_BINS / 2;
    return seg_clamp(centre + 4 * ring * abs(ring), 1, SEG_TOP_LEVEL + 1);
}

SEG_RULE void seg_guide_histogram_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                        seg_tally *tally) {
    const seg_word core = seg_core_bits(job, word);
    SEG_FOR_EACH_OWN_STRIP (first, 0) {
        const uint32_t counted = (uint32_t)(core >> first);
        if (counted == 0)
            continue;
        const int x = seg_first_x(word) + first;
        const uint16_t *at = seg_levels_at(job, x, word.y, word.z);
        const seg_strip strip = seg_read_strip(at, job->box.size[0] - x);
        seg_prefetch_ahead(at);
        uint16_t levels[SEG_STRIP];
        uint32_t bins[SEG_STRIP];
        memcpy(levels, &strip, sizeof levels);
        SEG_UNROLL
        for (int i = 0; i < SEG_STRIP; i++) {
            const int bin = seg_guide_bin(levels[i], job->plan.histogram_centre);
            const int counts = (levels[i] != SEG_NO_LEVEL) & (int)(counted >> i);
            bins[i] = SEG_NO_BIN + ((bin - SEG_NO_BIN) & -counts); /* a branch would stay scalar */
        }
        seg_count_in_bins(tally->bins, bins, SEG_STRIP);
    }
}

#endif
