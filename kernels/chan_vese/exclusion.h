/* Voxels at an excluded end of the range have no level while the host measures the image. These
 * passes find out where they lie, and give them a level before the iterations. */
#ifndef SEG_EXCLUSION_H
#define SEG_EXCLUSION_H

#include "samples.h"
#include "specks.h"
#include "tally.h"

/* The totals of count_border_voxels: these three for the faces across x and y, and then for those
 * across z. The first two are indexed as `excluded_level`. */
enum { SEG_BORDER_LOW, SEG_BORDER_HIGH, SEG_BORDER_ALL, SEG_BORDER_VALUES };

/* The voxels of a word on the bounds' two faces across `axis`. An axis of one voxel has none. */
SEG_RULE seg_word seg_get_border_bits(const seg_job *job, seg_place word, int axis) {
    const seg_bounds *bounds = &job->plan.bounds;
    const int position = axis == 0 ? seg_first_x(word) : axis == 1 ? word.y : word.z;
    const int first = bounds->begin[axis] - job->box.origin[axis] - position;
    const int last = first + bounds->size[axis] - 1;
    const seg_word ends = seg_bits_between(first, first + 1) | seg_bits_between(last, last + 1);
    return first == last ? 0 : axis == 0 ? ends : 0 - (ends & 1);
}

SEG_RULE void seg_count_border_voxels_visit(const seg_job *job, const seg_pass *pass,
                                            seg_place word, seg_tally *tally) {
    SEG_UNROLL_EVERYWHERE
    for (int axis = 0; axis < 3; axis++) {
        seg_word voxels = seg_get_border_bits(job, word, axis) & seg_region_bits(job, word) &
                          seg_core_bits(job, word);
        const int first = axis == 2 && seg_is_volume(&job->plan.bounds) ? SEG_BORDER_VALUES : 0;
        SEG_FOR_EACH_BIT (bit, voxels) {
            const int level = seg_guide_level(
                &job->plan.guide,
                seg_value(&job->projection, seg_first_x(word) + bit, word.y, word.z));
            tally->value[first + SEG_BORDER_LOW] += level == 1;
            tally->value[first + SEG_BORDER_HIGH] += level == SEG_TOP_LEVEL;
            tally->value[first + SEG_BORDER_ALL] += level != SEG_NO_LEVEL;
        }
    }
}

SEG_RARE_RULE bool seg_has_neighbor_at_level(const seg_job *job, int x, int y, int z, int level) {
    for (int i = 0; i < 27; i++) {
        const int nx = x + i % 3 - 1;
        const int ny = y + i / 3 % 3 - 1;
        const int nz = z + i / 9 - 1;
        if (i != 27 / 2 && seg_in_box(job, nx, ny, nz) && seg_in_region(job, nx, ny, nz) &&
            seg_guide_level(&job->plan.guide, seg_value(&job->projection, nx, ny, nz)) == level)
            return true;
    }
    return false;
}

/* An excluded voxel takes the `fill_level` of its end. An isolated one is a hot or dead pixel, and
 * takes the `isolated_fill_level`, at which its neighbors decide its phase. */
SEG_RULE void seg_fill_excluded_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                      seg_tally *tally) {
    const seg_plan *plan = &job->plan;
    const int x = seg_first_x(word);
    const seg_row row = seg_row_of_guide(job, word);
    const seg_word missing = seg_row_match(&row, seg_region_bits(job, word),
                                           seg_interval_of(SEG_NO_LEVEL, SEG_NO_LEVEL));
    uint16_t *levels = seg_levels_at(job, x, word.y, word.z);
    /* Whole samples are missing only where they are excluded. If that is at one end alone, a run of
     * missing voxels needs no read of the source. */
    const int32_t *excluded = plan->guide.excluded_level;
    const bool is_end_known =
        !seg_is_float(job->source.type) && (excluded[0] == 0 || excluded[1] == 0);
    seg_word runs = is_end_known ? missing & (missing << 1 | missing >> 1) : 0;
    seg_word others = missing & ~runs;
    SEG_FOR_EACH_BIT (bit, runs)
        levels[bit] = (uint16_t)plan->fill_level[excluded[0] == 0];
    int previous_level = SEG_NO_LEVEL;
    const seg_word follows_other = others << 1;
    SEG_FOR_EACH_BIT (bit, others) {
        const int level =
            seg_guide_level(&plan->guide, seg_value(&job->projection, x + bit, word.y, word.z));
        const bool continues_run = seg_has_bit(follows_other, bit) && level == previous_level;
        previous_level = level;
        if (level == SEG_NO_LEVEL)
            continue;
        const bool is_isolated =
            !continues_run && !seg_has_neighbor_at_level(job, x + bit, word.y, word.z, level);
        const int end = level == SEG_TOP_LEVEL;
        levels[bit] =
            (uint16_t)(is_isolated ? plan->isolated_fill_level[end] : plan->fill_level[end]);
    }
}

#endif
