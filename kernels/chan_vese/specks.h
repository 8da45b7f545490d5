/* The guide's level of a voxel, and the rule for hot and dead ones: a voxel that lies far above or
 * below all of its 26 neighbours takes the level of the nearest. A line of any direction has a
 * neighbour like itself, and stays. */
#ifndef SEG_SPECKS_H
#define SEG_SPECKS_H

#include "strip.h"

/* As many neighbours as a corner of a flat image has. */
constexpr int SEG_FEWEST_JUDGES = 3;

/* The offset keeps exact halves off the point of rounding, so scaling the samples moves no level.
 */
SEG_RULE int seg_guide_level(const seg_guide_plan *plan, double value) {
    const double above = value > plan->low ? value : plan->low;
    const double clamped = above < plan->high ? above : plan->high;
    const int level =
        (int)((clamped * 0.5 - plan->low * 0.5) * plan->levels_per_half + (1.5 + 0x1p-10));
    return seg_is_finite(value) ? level : SEG_NO_LEVEL;
}

SEG_RULE int seg_apply_exclusions(const seg_guide_plan *plan, int level) {
    return level & -((level != plan->excluded_level[0]) & (level != plan->excluded_level[1]));
}

/* The region of interest for at least a strip's voxels from any `x` of the row on. */
SEG_RULE seg_word seg_roi_bits_from(const seg_job *job, int x, int y, int z) {
    if (!job->roi_mask.data)
        return seg_low_bits(job->box.size[0] - x);
    const int column = x / SEG_WORD_VOXELS;
    const int offset = x % SEG_WORD_VOXELS;
    const seg_word next =
        column + 1 < job->tiles[0] ? seg_region_bits(job, seg_place_at(column + 1, y, z)) : 0;
    return seg_region_bits(job, seg_place_at(column, y, z)) >> offset |
           next << (SEG_WORD_VOXELS - offset);
}

SEG_RARE_RULE int seg_level_unless_speck(const seg_job *job, int x, int y, int z, int level) {
    const seg_guide_plan *plan = &job->plan.guide;
    int neighbours = 0;
    int lowest = SEG_TOP_LEVEL;
    int highest = SEG_NO_LEVEL;
    for (int i = 0; i < 27; i++) {
        const int nx = x + i % 3 - 1;
        const int ny = y + i / 3 % 3 - 1;
        const int nz = z + i / 9 - 1;
        if (i == 27 / 2 || !seg_in_box(job, nx, ny, nz) || !seg_in_region(job, nx, ny, nz))
            continue;
        const int neighbour = seg_apply_exclusions(
            plan, seg_guide_level(plan, seg_value(&job->projection, nx, ny, nz)));
        if (neighbour == SEG_NO_LEVEL)
            continue;
        neighbours++;
        lowest = seg_min(lowest, neighbour);
        highest = seg_max(highest, neighbour);
        if (level - highest <= plan->speck && lowest - level <= plan->speck)
            return level;
    }
    return neighbours < SEG_FEWEST_JUDGES ? level : seg_clamp(level, lowest, highest);
}

/* Copies the strip that begins at `x`. A neighbour along x that is near enough clears a voxel of
 * suspicion, and the few others are judged one by one. */
SEG_RULE void seg_replace_specks(const seg_job *job, int x, int y, int z, const uint16_t *from,
                                 uint16_t *to) {
    const uint32_t speck = (uint32_t)job->plan.guide.speck;
    const seg_strip own = seg_load_strip(from);
    const seg_strip left = seg_slide_strip(own, from - 1, -1);
    const seg_strip right = seg_slide_strip(own, from + 1, 1);
    seg_strip cleared = {};
    SEG_FOR_EACH_PART (part) {
        SEG_UNROLL_EVERYWHERE
        for (int half = 0; half < 2; half++) {
            const seg_pairs level = seg_half(own.part[part], half);
            cleared.part[part] |= (SEG_TRUTHS(level == SEG_NO_LEVEL) |
                                   seg_is_near(seg_half(left.part[part], half), level, speck) |
                                   seg_is_near(seg_half(right.part[part], half), level, speck)) &
                                  1U << 16 * half;
        }
    }
    seg_store_strip(to, own);
    seg_word suspects = seg_zero_levels(cleared);
    SEG_FOR_EACH_BIT (bit, suspects)
        to[bit] = (uint16_t)seg_level_unless_speck(job, x + bit, y, z, from[bit]);
}

#endif
