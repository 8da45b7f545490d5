/* Makes the guide in one pass over the source: projects the channels, maps them to levels, replaces
 * specks, and blurs along x, y and z in turn.
 *
 * A team takes a block of the image slice by slice. Each step within a slice reads one of two
 * sheets and writes the other. The last slices wait in a ring, blurred along x and y, so the guide
 * needs no second buffer. Every condition around a wait is the same for the whole team. */
#ifndef SEG_GUIDE_H
#define SEG_GUIDE_H

#include "blur.h"
#include "specks.h"
#include "tally.h"

/* A sheet's row has room on both sides for the halo, and for zeros beyond that or the image. */
constexpr int SEG_SHEET_LEAD = SEG_WIDEST_STRIP;
constexpr int SEG_SHEET_MARGINS = SEG_SHEET_LEAD + SEG_WIDEST_STRIP;
constexpr int SEG_HALO_STEP = 8; /* keeps a GPU's strips aligned */

SEG_RULE int seg_blocks_along(const seg_job *job, int axis) {
    return seg_divide_up(job->box.size[axis], job->plan.guide.block[axis]);
}

SEG_RULE int64_t seg_guide_blocks(const seg_job *job) {
    return (int64_t)seg_blocks_along(job, 0) * seg_blocks_along(job, 1) * seg_blocks_along(job, 2);
}

SEG_RULE int seg_guide_halo(const seg_guide_plan *plan, int axis) {
    const int radius = plan->blur[axis].radius;
    return axis == 0 ? seg_divide_up(radius, SEG_HALO_STEP) * SEG_HALO_STEP : radius;
}

typedef struct seg_block {
    int32_t begin[3]; /* of the voxels that it writes */
    int32_t size[3];
    int32_t outer_begin[3]; /* with the halo, as far as that lies in the box */
    int32_t outer_size[3];
    int32_t pitch;
    uint16_t *now; /* in each sheet, where `begin` has its x and `outer_begin` its y */
    uint16_t *next;
    uint16_t *ring;
    bool has_gaps; /* some neighbours may not take part in a blur */
} seg_block;

SEG_RULE seg_block seg_open_block(const seg_job *job, int64_t index, uint16_t *memory) {
    const seg_guide_plan *plan = &job->plan.guide;
    seg_block block;
    SEG_UNROLL_EVERYWHERE
    for (int axis = 0; axis < 3; axis++) {
        const int begin = (int)(index % seg_blocks_along(job, axis)) * plan->block[axis];
        const int rest = job->box.size[axis] - begin;
        const int halo = seg_guide_halo(plan, axis);
        block.begin[axis] = begin;
        block.size[axis] = seg_min(plan->block[axis], rest);
        block.outer_begin[axis] = seg_max(begin - halo, 0);
        block.outer_size[axis] = seg_min(halo, begin) + seg_min(plan->block[axis] + halo, rest);
        index /= seg_blocks_along(job, axis);
    }
    block.pitch = plan->block[0] + SEG_SHEET_MARGINS;
    const int sheet = block.outer_size[1] * block.pitch;
    block.now = memory + SEG_SHEET_LEAD;
    block.next = block.now + sheet;
    block.ring = memory + (ptrdiff_t)2 * sheet;
    block.has_gaps = plan->reach < SEG_TOP_LEVEL;
    const seg_strip none = {};
    SEG_FOR_EACH_SHARED (i, 0, 2 * sheet, SEG_STRIP)
        seg_store_strip(memory + i, none);
    seg_team_wait();
    return block;
}

SEG_RULE void seg_turn_sheets(seg_block *block) {
    uint16_t *written = block->next;
    block->next = block->now;
    block->now = written;
}

SEG_RULE seg_strip seg_stage_strip(const seg_job *job, int x, int y, int z) {
    const seg_guide_plan *plan = &job->plan.guide;
    /* A block's rows lie too far apart for a CPU to foresee. */
    for (int ahead = 0; z + 1 < job->box.size[2] && ahead < SEG_STRIP; ahead += SEG_STRIP / 2)
        SEG_PREFETCH(
            seg_voxel_address(&job->source, seg_min(x + ahead, job->box.size[0] - 1), y, z + 1));
    double values[SEG_STRIP];
    seg_read_values(&job->projection, x, y, z, 1, job->box.size[0] - x, SEG_STRIP, values);
    if (plan->selects) {
        SEG_UNROLL
        for (int i = 0; i < SEG_STRIP; i++) /* NaN and infinity give NaN */
            values[i] =
                0 * values[i] + ((values[i] >= job->range[0]) & (values[i] <= job->range[1]));
    }
    int levels[SEG_STRIP];
    SEG_UNROLL
    for (int i = 0; i < SEG_STRIP; i++)
        levels[i] = seg_guide_level(plan, values[i]);
    if (plan->excluded_level[0] | plan->excluded_level[1]) {
        SEG_UNROLL
        for (int i = 0; i < SEG_STRIP; i++)
            levels[i] = seg_apply_exclusions(plan, levels[i]);
    }
    const uint32_t wanted = (uint32_t)seg_roi_bits_from(job, x, y, z);
    if ((~wanted & seg_low_bits(SEG_STRIP)) != 0) {
        SEG_UNROLL
        for (int i = 0; i < SEG_STRIP; i++)
            levels[i] &= -(int)(wanted >> i & 1);
    }
    uint16_t narrow[SEG_STRIP];
    SEG_UNROLL
    for (int i = 0; i < SEG_STRIP; i++)
        narrow[i] = (uint16_t)levels[i];
    return seg_strip_of(narrow);
}

SEG_RULE void seg_stage_slice(const seg_job *job, seg_block *block, int z) {
    const int32_t *first = block->outer_begin;
    const int lead = block->begin[0] - first[0];
    seg_word missing = 0;
    SEG_FOR_EACH_STRIP (x, row, block->outer_size[0], block->outer_size[1]) {
        const seg_strip levels = seg_stage_strip(job, first[0] + x, first[1] + row, z);
        seg_store_strip(&block->next[row * block->pitch + x - lead], levels);
        missing |= seg_zero_levels(levels) & seg_low_bits(block->outer_size[0] - x);
    }
    block->has_gaps |= seg_team_any(missing != 0);
    seg_turn_sheets(block);
    if (job->plan.guide.speck == SEG_TOP_LEVEL)
        return;
    SEG_FOR_EACH_STRIP (x, row, block->outer_size[0], block->outer_size[1]) {
        const int offset = row * block->pitch + x - lead;
        seg_replace_specks(job, first[0] + x, first[1] + row, z, &block->now[offset],
                           &block->next[offset]);
    }
    seg_team_wait();
    seg_turn_sheets(block);
}

SEG_RULE void seg_blur_slice(const seg_job *job, seg_block *block, uint16_t *to) {
    const seg_guide_plan *plan = &job->plan.guide;
    if (plan->blur[0].radius > 0) {
        SEG_FOR_EACH_STRIP (x, row, block->size[0], block->outer_size[1]) {
            const int offset = row * block->pitch + x;
            const int first = block->begin[0] + x;
            const seg_line line = {&block->now[offset],         1, 0, 0, first,
                                   job->box.size[0] - 1 - first};
            seg_store_strip(&block->next[offset], seg_blur_strip(plan, 0, line, block->has_gaps));
        }
        seg_team_wait();
        seg_turn_sheets(block);
    }
    SEG_FOR_EACH_STRIP (x, row, block->size[0], block->size[1]) {
        const int before = block->begin[1] - block->outer_begin[1] + row;
        const seg_line line = {&block->now[before * block->pitch + x], block->pitch, 0, 0, before,
                               block->outer_size[1] - 1 - before};
        seg_store_strip(&to[row * plan->block[0] + x],
                        seg_blur_strip(plan, 1, line, block->has_gaps));
    }
}

/* A thread reads only its own places in the ring, so this needs no wait. */
SEG_RULE void seg_write_slice(const seg_job *job, const seg_block *block, int z, int slots) {
    const seg_guide_plan *plan = &job->plan.guide;
    const int step = block->size[1] * plan->block[0];
    const int slot = z % slots;
    SEG_FOR_EACH_STRIP (x, row, block->size[0], block->size[1]) {
        const seg_line line = {&block->ring[slot * step + row * plan->block[0] + x],
                               step,
                               slot,
                               slots,
                               z,
                               job->box.size[2] - 1 - z};
        uint16_t *to = seg_levels_at(job, block->begin[0] + x, block->begin[1] + row, z);
        if (line.after > 0)
            SEG_PREFETCH((char *)to + job->levels.stride[2]);
        seg_write_strip(to, block->size[0] - x, seg_blur_strip(plan, 2, line, block->has_gaps));
    }
}

SEG_RULE void seg_guide_visit(const seg_job *job, const seg_pass *pass, int64_t index,
                              uint16_t *memory, seg_tally *tally) {
    seg_block block = seg_open_block(job, index, memory);
    const int radius = job->plan.guide.blur[2].radius;
    const int slots = 2 * radius + 1;
    const int step = block.size[1] * job->plan.guide.block[0];
    for (int z = block.outer_begin[2]; z < block.begin[2] + block.size[2] + radius; z++) {
        if (z < job->box.size[2]) {
            seg_stage_slice(job, &block, z);
            seg_blur_slice(job, &block, block.ring + (ptrdiff_t)(z % slots) * step);
        }
        if (z - radius >= block.begin[2])
            seg_write_slice(job, &block, z - radius, slots);
    }
    seg_team_wait();
}

#endif
