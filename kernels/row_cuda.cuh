/* row.h's bulk reads on the GPU: aligned chunks of 8 samples, and only the chunks that hold a
 * wanted voxel. Each clears the bits of `wanted` that it has dealt with. */
#ifndef SEG_ROW_CUDA_CUH
#define SEG_ROW_CUDA_CUH

/* 64 samples that begin anywhere touch 9 chunks. */
constexpr int SEG_CHUNKS = 9;

template <int Bytes> struct seg_chunks {
    struct alignas(8 * Bytes) chunk {
        uint32_t word[2 * Bytes];
    };
    chunk samples[SEG_CHUNKS];
    uint32_t wanted[SEG_CHUNKS];
    int lead; /* samples of chunk 0 that lie before bit 0 */

    __device__ __forceinline__ uint32_t bits_of_chunk(seg_word bits, int i) const {
        return (uint32_t)(i < 8 ? bits << lead >> 8 * i : bits >> 56 >> (8 - lead)) & 0xFF;
    }

    /* All loads come before any use, so that they are in flight together. */
    __device__ __forceinline__ seg_chunks(const seg_row *row, seg_word *all_wanted) {
        const int row_lead = (int)((uintptr_t)row->data / Bytes % 8);
        const int whole_begin = -row_lead & 7;
        const int whole_end = row->width - ((row_lead + row->width) & 7);
        const seg_word taken =
            *all_wanted & seg_bits_between(whole_begin - row->x, whole_end - row->x);
        *all_wanted &= ~taken;
        lead = (row_lead + row->x) & 7;
        const chunk *first = (const chunk *)(row->data + (int64_t)(row->x - lead) * Bytes);
        SEG_UNROLL
        for (int i = 0; i < SEG_CHUNKS; i++) {
            wanted[i] = bits_of_chunk(taken, i);
            samples[i] = wanted[i] != 0 ? first[i] : chunk{};
        }
    }
};

/* Hopper adds and compares both halves of a register in one instruction. */
#if __CUDA_ARCH__ == 900 && __CUDACC_VER_MAJOR__ >= 12
constexpr bool SEG_COMPARES_PAIRS = true;
SEG_RULE uint32_t seg_match_pairs(const uint32_t *words, uint32_t first, uint32_t span) {
    constexpr uint32_t both = 0x00010001U;
    uint32_t outside = 0;
    SEG_UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t above = __viaddmax_u16x2(words[i], (-first & 0xFFFF) * both, span * both);
        outside = __dp2a_lo(__viaddmin_u16x2(above, (-span & 0xFFFF) * both, both),
                            0x0201U << 2 * i, outside);
    }
    return 0xFF - outside;
}
#else
constexpr bool SEG_COMPARES_PAIRS = false;
SEG_RULE uint32_t seg_match_pairs(const uint32_t *words, uint32_t first, uint32_t span) {
    return 0;
}
#endif

template <int Bytes>
SEG_RULE seg_word seg_match_chunks(const seg_row *row, seg_word *wanted, uint32_t first,
                                   uint32_t span) {
    /* A sample at the top of a register wraps there, whatever lies below it. */
    constexpr int below = 32 - 8 * Bytes;
    constexpr int per_word = 4 / Bytes;
    const uint32_t low = first << below;
    const uint32_t limit = span << below | ((1U << below) - 1);
    const seg_chunks<Bytes> chunks(row, wanted);
    uint32_t found[3] = {0, 0, 0};
    SEG_UNROLL
    for (int i = 0; SEG_COMPARES_PAIRS && Bytes == 2 && i < SEG_CHUNKS; i++)
        found[i / 4] += seg_match_pairs(chunks.samples[i].word, first, span) << i % 4 * 8;
    SEG_UNROLL
    for (int i = 0; !(SEG_COMPARES_PAIRS && Bytes == 2) && i < 8 * SEG_CHUNKS; i++) {
        const uint32_t word = chunks.samples[i / 8].word[i % 8 / per_word];
        if ((word << (below - i % per_word * 8 * Bytes)) - low <= limit)
            found[i / 32] |= 1U << i % 32;
    }
    return ((seg_word)__funnelshift_r(found[1], found[2], chunks.lead) << 32 |
            __funnelshift_r(found[0], found[1], chunks.lead)) &
           ~*wanted;
}

/* Four bits become four bytes. */
SEG_RULE uint32_t seg_spread_nibble(uint32_t bits, int nibble) {
    return (bits >> nibble * 4 & 15) * 0x00204081U & 0x01010101U;
}

/* Adds the dot product of four samples and four signed bytes, for which CUDA has no intrinsic. */
template <int Bytes>
SEG_RULE int32_t seg_add_dot(int32_t sum, const uint32_t *words, uint32_t signs, uint32_t weights) {
    if constexpr (Bytes == 1) {
        asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(words[0] ^ signs), "r"(weights));
    } else {
        asm("dp2a.lo.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(words[0] ^ signs), "r"(weights));
        asm("dp2a.hi.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(words[1] ^ signs), "r"(weights));
    }
    return sum;
}

template <int Bytes>
SEG_RULE int32_t seg_sum_chunks(const seg_row *row, seg_word *wanted, seg_word negated) {
    const uint32_t signs = row->zero_level * (Bytes == 1 ? 0x01010101U : 0x00010001U);
    const seg_chunks<Bytes> chunks(row, wanted);
    negated &= ~*wanted;
    int32_t sum = 0;
    SEG_UNROLL
    for (int i = 0; i < 2 * SEG_CHUNKS; i++) {
        const uint32_t weights =
            seg_spread_nibble(chunks.wanted[i / 2], i % 2) +
            seg_spread_nibble(chunks.bits_of_chunk(negated, i / 2), i % 2) * 0xFE;
        sum = seg_add_dot<Bytes>(sum, chunks.samples[i / 2].word + i % 2 * Bytes, signs, weights);
    }
    return sum;
}

/* Finds the stored samples that lie at most `span` above `first`, wrapping. */
SEG_RULE seg_word seg_bulk_match(const seg_row *row, seg_word *wanted, uint32_t first,
                                 uint32_t span) {
    return row->bytes == 1 ? seg_match_chunks<1>(row, wanted, first, span)
                           : seg_match_chunks<2>(row, wanted, first, span);
}

SEG_RULE int32_t seg_bulk_sum(const seg_row *row, seg_word *wanted, seg_word negated) {
    return row->bytes == 1 ? seg_sum_chunks<1>(row, wanted, negated)
                           : seg_sum_chunks<2>(row, wanted, negated);
}

#endif
