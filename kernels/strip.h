/* A strip is the 16-bit levels of a row that one thread takes at once. They lie two to 32 bits, so
 * the even and the odd ones widen without moving between lanes. */
#ifndef SEG_STRIP_H
#define SEG_STRIP_H

#include "row.h"

/* A piece is a whole number of strips for each thread of a crew, on any processor. */
constexpr int SEG_PIECE = 64;
constexpr int SEG_WIDEST_STRIP = 32;

#ifdef __CUDACC__
#include "strip_cuda.cuh"
#else
#include "strip_cpu.h"
#endif

#define SEG_FOR_EACH_PART(part)                                                                    \
    SEG_UNROLL_EVERYWHERE for (int(part) = 0; (part) < SEG_STRIP_PARTS; (part)++)

/* Where this thread's strips begin in the piece that begins at `first`. */
#define SEG_FOR_EACH_OWN_STRIP(x, first)                                                           \
    for (int(x) = (first) + seg_crew_rank() * SEG_STRIP; (x) < (first) + SEG_PIECE;                \
         (x) += SEG_CREW * SEG_STRIP)

/* The even levels for 0, and the odd ones for 1. */
SEG_RULE seg_pairs seg_half(seg_pairs pairs, int half) {
    return half == 0 ? pairs & 0xFFFF : pairs >> 16;
}

/* True where a level exists, and lies within `distance` of `other`. */
SEG_RULE seg_pairs seg_is_near(seg_pairs level, seg_pairs other, uint32_t distance) {
    return SEG_TRUTHS(level != 0) & SEG_TRUTHS(level - other + distance <= 2 * distance);
}

SEG_RULE seg_strip seg_strip_of(const uint16_t levels[SEG_STRIP]) {
    seg_strip strip;
    memcpy(&strip, levels, sizeof strip);
    return strip;
}

/* From any address. Levels from `count` on are 0, and are not read. */
SEG_RULE seg_strip seg_read_strip(const uint16_t *from, int count) {
    if (count >= SEG_STRIP && seg_is_strip_aligned(from))
        return seg_load_strip(from);
    uint16_t levels[SEG_STRIP];
    SEG_UNROLL
    for (int i = 0; i < SEG_STRIP; i++)
        levels[i] = i < count ? from[i] : 0;
    return seg_strip_of(levels);
}

SEG_RULE void seg_write_strip(uint16_t *to, int count, seg_strip strip) {
    if (count >= SEG_STRIP && seg_is_strip_aligned(to)) {
        seg_store_strip(to, strip);
        return;
    }
    uint16_t levels[SEG_STRIP];
    memcpy(levels, &strip, sizeof levels);
    SEG_UNROLL
    for (int i = 0; i < SEG_STRIP; i++)
        if (i < count)
            to[i] = levels[i];
}

#endif
