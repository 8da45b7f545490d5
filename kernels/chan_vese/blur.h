/* Blurs a strip along one axis. Voxels without a level take no part, and the weights of the rest
 * are scaled up to make good, so nothing leaks in from beyond the region or the image. */
#ifndef SEG_BLUR_H
#define SEG_BLUR_H

#include "strip.h"

/* A strip, and where its neighbours along the axis lie: `step` apart, in a ring of `slots` steps in
 * which the strip has place `slot`. */
typedef struct seg_line {
    const uint16_t *centre;
    int32_t step;
    int32_t slot;
    int32_t slots;
    int32_t before; /* how many neighbours exist; along x, for its first voxel */
    int32_t after;
} seg_line;

/* `nearer` is the neighbour before this one. */
SEG_RULE seg_strip seg_neighbour_strip(seg_line line, int axis, int direction, int distance,
                                       seg_strip nearer) {
    const int offset = direction * distance;
    if (axis == 0)
        return seg_slide_strip(nearer, line.centre + offset, direction);
    const int slot = line.slot + offset;
    const int wrap = axis == 1 || (direction < 0 ? slot >= 0 : slot < line.slots) ? 0 : line.slots;
    const seg_strip none = {};
    return distance <= (direction < 0 ? line.before : line.after)
               ? seg_load_strip(line.centre + (ptrdiff_t)((offset - direction * wrap) * line.step))
               : none;
}

/* Sums stay below 33 * 2^8 * 2^16. */
SEG_RULE seg_strip seg_blur_with_gaps(const seg_guide_plan *plan, int axis, seg_line line) {
    const seg_blur *blur = &plan->blur[axis];
    seg_strip own = seg_load_strip(line.centre);
    seg_strip beside[2] = {own, own};
    seg_pairs sums[SEG_STRIP_PARTS][2] = {};
    seg_pairs weights[SEG_STRIP_PARTS][2] = {};
    SEG_KEEP_LOOP
    for (int distance = 1; distance <= blur->radius; distance++) {
        SEG_UNROLL_EVERYWHERE
        for (int i = 0; i < 4; i++) {
            const int side = i / 2;
            const int half = i % 2;
            if (half == 0)
                beside[side] =
                    seg_neighbour_strip(line, axis, 2 * side - 1, distance, beside[side]);
            SEG_FOR_EACH_PART (part) {
                const seg_pairs level = seg_half(beside[side].part[part], half);
                const seg_pairs weight =
                    seg_is_near(level, seg_half(own.part[part], half), (uint32_t)plan->reach) &
                    (uint32_t)blur->weight[distance];
                sums[part][half] += weight * level;
                weights[part][half] += weight;
            }
        }
    }
    SEG_FOR_EACH_PART (part) {
        seg_pairs means[2];
        SEG_UNROLL_EVERYWHERE
        for (int half = 0; half < 2; half++) {
            const seg_pairs level = seg_half(own.part[part], half);
            means[half] = SEG_TRUTHS(level != SEG_NO_LEVEL) &
                          seg_rounded_quotient(sums[part][half] + SEG_BLUR_CENTRE * level,
                                               weights[part][half] + SEG_BLUR_CENTRE);
        }
        own.part[part] = means[0] | means[1] << 16;
    }
    return own;
}

/* The weight that a row's ends cut off from the even or the odd voxels. Beyond the row it is so far
 * below 0 that the mean is 0. */
SEG_RULE seg_strip seg_weights_cut_off(const seg_blur *blur, seg_line line, int half) {
    int32_t weights[SEG_STRIP / 2];
    SEG_UNROLL
    for (int i = 0; i < SEG_STRIP / 2; i++) {
        const int before = seg_min(line.before + 2 * i + half, SEG_MAX_BLUR_RADIUS);
        const int after = seg_min(line.after - 2 * i - half, SEG_MAX_BLUR_RADIUS);
        weights[i] = after < 0 ? -(1 << 30) : blur->beyond[before] + blur->beyond[after];
    }
    seg_strip strip;
    memcpy(&strip, weights, sizeof strip);
    return strip;
}

/* The same in a third of the time, where all neighbours in the image take part. Pairs are summed
 * whole, and the odd levels' share is taken out at the end. */
SEG_RULE seg_strip seg_blur_without_gaps(const seg_blur *blur, int axis, seg_line line) {
    seg_strip before = seg_load_strip(line.centre);
    seg_strip after = before;
    seg_strip both;
    seg_strip odd;
    SEG_FOR_EACH_PART (part) {
        both.part[part] = SEG_BLUR_CENTRE * before.part[part];
        odd.part[part] = SEG_BLUR_CENTRE * seg_half(before.part[part], 1);
    }
    SEG_KEEP_LOOP
    for (int distance = 1; distance <= blur->radius; distance++) {
        const uint32_t weight = (uint32_t)blur->weight[distance];
        before = seg_neighbour_strip(line, axis, -1, distance, before);
        after = seg_neighbour_strip(line, axis, 1, distance, after);
        SEG_FOR_EACH_PART (part) {
            both.part[part] += weight * (before.part[part] + after.part[part]);
            odd.part[part] +=
                weight * (seg_half(before.part[part], 1) + seg_half(after.part[part], 1));
        }
    }
    int weights = SEG_BLUR_CENTRE + 2 * blur->beyond[0];
    seg_strip cut[2] = {};
    if (axis > 0) {
        weights -= blur->beyond[seg_min(line.before, blur->radius)] +
                   blur->beyond[seg_min(line.after, blur->radius)];
    } else if (line.before < blur->radius || line.after < SEG_STRIP - 1 + blur->radius) {
        cut[0] = seg_weights_cut_off(blur, line, 0);
        cut[1] = seg_weights_cut_off(blur, line, 1);
    }
    SEG_FOR_EACH_PART (part)
        both.part[part] =
            seg_rounded_quotient(both.part[part] - (odd.part[part] << 16),
                                 (uint32_t)weights - cut[0].part[part]) |
            seg_rounded_quotient(odd.part[part], (uint32_t)weights - cut[1].part[part]) << 16;
    return both;
}

SEG_RULE seg_strip seg_blur_strip(const seg_guide_plan *plan, int axis, seg_line line,
                                  bool has_gaps) {
    if (plan->blur[axis].radius == 0)
        return seg_load_strip(line.centre);
    return has_gaps ? seg_blur_with_gaps(plan, axis, line)
                    : seg_blur_without_gaps(&plan->blur[axis], axis, line);
}

#endif
