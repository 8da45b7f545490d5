/* strip.h on the GPU: the 16 bytes that a thread loads at once if they are aligned. */
#ifndef SEG_STRIP_CUDA_CUH
#define SEG_STRIP_CUDA_CUH

constexpr int SEG_STRIP = 8;
constexpr int SEG_STRIP_PARTS = 4;

typedef uint32_t seg_pairs;
struct alignas(16) seg_strip {
    seg_pairs part[SEG_STRIP_PARTS];
};

#define SEG_TRUTHS(comparison) ((comparison) ? ~0U : 0U)

/* A product stands in for the division. It is exact for as many strips as a team's memory holds. */
#define SEG_FOR_EACH_STRIP(x, row, width, rows)                                                    \
    for (int across = seg_divide_up(width, SEG_STRIP), inverse = seg_divide_up(1 << 20, across),   \
             dealt = seg_team_rank(), (x), (row);                                                  \
         (row) = (int)((unsigned)dealt * (unsigned)inverse >> 20),                                 \
             (x) = (dealt - (row) * across) * SEG_STRIP, (row) < (rows);                           \
         dealt += SEG_TEAM)

SEG_RULE bool seg_is_strip_aligned(const uint16_t *levels) {
    return (uintptr_t)levels % sizeof(seg_strip) == 0;
}

SEG_RULE seg_strip seg_load_strip(const uint16_t *from) {
    const uint4 all = *(const uint4 *)from;
    return {{all.x, all.y, all.z, all.w}};
}

SEG_RULE void seg_store_strip(uint16_t *to, seg_strip strip) {
    *(uint4 *)to = make_uint4(strip.part[0], strip.part[1], strip.part[2], strip.part[3]);
}

SEG_RULE seg_strip seg_slide_strip(seg_strip last, const uint16_t *from, int direction) {
    const uint32_t entering = from[direction < 0 ? 0 : SEG_STRIP - 1];
    seg_strip slid;
    SEG_UNROLL
    for (int i = 0; i < SEG_STRIP_PARTS; i++)
        slid.part[i] =
            direction < 0
                ? __funnelshift_r(i > 0 ? last.part[i - 1] : entering << 16, last.part[i], 16)
                : __funnelshift_r(last.part[i],
                                  i + 1 < SEG_STRIP_PARTS ? last.part[i + 1] : entering, 16);
    return slid;
}

SEG_RULE seg_word seg_zero_levels(seg_strip strip) {
    uint32_t bits = 0;
    SEG_UNROLL
    for (int i = 0; i < SEG_STRIP; i++)
        bits |= (strip.part[i / 2] & 0xFFFFU << i % 2 * 16) == 0 ? 1U << i : 0;
    return bits;
}

SEG_RULE seg_pairs seg_rounded_quotient(seg_pairs sums, seg_pairs weights) {
    return (seg_pairs)((float)(int)sums / (float)(int)weights + 0.5F);
}

#endif
