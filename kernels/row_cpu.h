/* row.h's bulk reads on the CPU: 64 samples at once, slid so as to lie within the row. Each clears
 * the bits of `wanted` that it has dealt with. */
#ifndef SEG_ROW_CPU_H
#define SEG_ROW_CPU_H

typedef uint8_t seg_bytes __attribute__((vector_size(SEG_VECTOR_BYTES)));
typedef uint16_t seg_shorts __attribute__((vector_size(SEG_VECTOR_BYTES)));
typedef uint32_t seg_longs __attribute__((vector_size(SEG_VECTOR_BYTES)));
typedef uint8_t seg_half_bytes __attribute__((vector_size(SEG_VECTOR_BYTES / 2)));
constexpr int SEG_SHORTS = SEG_VECTOR_BYTES / 2;

/* A bit for each lane that is at most `last`. Two vectors of shorts give as many as one of bytes.
 */
#if defined(__AVX512BW__)
SEG_RULE seg_word seg_bytes_up_to(seg_bytes v, uint8_t last) {
    return _mm512_cmple_epu8_mask((__m512i)v, _mm512_set1_epi8((char)last));
}
SEG_RULE seg_word seg_shorts_up_to(seg_shorts low, seg_shorts high, uint16_t last) {
    const __m512i limit = _mm512_set1_epi16((short)last);
    return _mm512_kunpackd(_mm512_cmple_epu16_mask((__m512i)high, limit),
                           _mm512_cmple_epu16_mask((__m512i)low, limit));
}
#else
SEG_RULE seg_word seg_true_bytes(seg_bytes truths) {
#if defined(__AVX2__)
    return (uint32_t)_mm256_movemask_epi8((__m256i)truths);
#elif defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)truths);
#else
    /* The product gathers one bit of each byte in the top byte. */
    const seg_lanes halves = (seg_lanes)truths & 0x8040201008040201U;
    return (halves[0] * 0x0101010101010101U >> 56) | (halves[1] * 0x0101010101010101U >> 56 << 8);
#endif
}
SEG_RULE seg_bytes seg_narrow_truths(seg_shorts low, seg_shorts high) {
#if defined(__AVX2__)
    return (seg_bytes)_mm256_permute4x64_epi64(_mm256_packs_epi16((__m256i)low, (__m256i)high),
                                               0xD8);
#elif defined(__SSE2__)
    return (seg_bytes)_mm_packs_epi16((__m128i)low, (__m128i)high);
#else
    const seg_half_bytes halves[2] = {__builtin_convertvector(low, seg_half_bytes),
                                      __builtin_convertvector(high, seg_half_bytes)};
    seg_bytes both;
    SEG_LOAD(both, halves);
    return both;
#endif
}
SEG_RULE seg_word seg_bytes_up_to(seg_bytes v, uint8_t last) {
    return seg_true_bytes((seg_bytes)(v <= last));
}
SEG_RULE seg_word seg_shorts_up_to(seg_shorts low, seg_shorts high, uint16_t last) {
    return seg_true_bytes(seg_narrow_truths((seg_shorts)(low <= last), (seg_shorts)(high <= last)));
}
#endif

/* Zeroes the lanes whose bit is clear. */
SEG_RULE seg_shorts seg_keep_shorts(seg_shorts v, seg_word bits) {
#if defined(__AVX512BW__)
    return (seg_shorts)_mm512_maskz_mov_epi16((__mmask32)bits, (__m512i)v);
#else
    static const uint16_t bit_of_lane[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                             256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    seg_shorts own;
    SEG_LOAD(own, bit_of_lane);
    return v & (seg_shorts)((own & (uint16_t)bits) == own);
#endif
}

SEG_RULE int seg_bulk_start(const seg_row *row) {
    return seg_clamp(row->x, 0, row->width - 64);
}

/* `by` lies in -63..63, because a word always has a voxel in the row. */
SEG_RULE seg_word seg_shift_up(seg_word bits, int by) {
    return by >= 0 ? bits << (by & 63) : bits >> (-by & 63);
}

/* Finds the stored samples that lie at most `span` above `first`, wrapping. */
SEG_RULE seg_word seg_bulk_match(const seg_row *row, seg_word *wanted, uint32_t first,
                                 uint32_t span) {
    if (row->width < 64)
        return 0;
    const int start = seg_bulk_start(row);
    const char *samples = row->data + (int64_t)start * row->bytes;
    seg_word found = 0;
    for (size_t i = 0; i < 64; i += SEG_VECTOR_BYTES) {
        if (row->bytes == 1) {
            seg_bytes v;
            SEG_LOAD(v, samples + i);
            found |= seg_bytes_up_to(v - (uint8_t)first, (uint8_t)span) << i;
        } else {
            seg_shorts low;
            seg_shorts high;
            SEG_LOAD(low, samples + 2 * i);
            SEG_LOAD(high, samples + 2 * i + SEG_VECTOR_BYTES);
            found |= seg_shorts_up_to(low - (uint16_t)first, high - (uint16_t)first, (uint16_t)span)
                     << i;
        }
    }
    *wanted = 0;
    return seg_shift_up(found, start - row->x);
}

SEG_RULE int32_t seg_bulk_sum(const seg_row *row, seg_word *wanted, seg_word negated) {
    if (row->width < 64)
        return 0;
    const int start = seg_bulk_start(row);
    const char *samples = row->data + (int64_t)start * row->bytes;
    const seg_word bits = seg_shift_up(*wanted, row->x - start);
    const seg_word negated_bits = seg_shift_up(negated, row->x - start);
    seg_longs sums = {};
    for (size_t i = 0; i < 64; i += SEG_SHORTS) {
        seg_shorts v;
        if (row->bytes == 1) {
            seg_half_bytes narrow;
            SEG_LOAD(narrow, samples + i);
            v = __builtin_convertvector(narrow, seg_shorts);
        } else {
            SEG_LOAD(v, samples + 2 * i);
        }
        /* -x is ~x - 0xFFFF, whose second part is added below. */
        const seg_shorts none = {};
        v ^= (uint16_t)row->zero_level ^ seg_keep_shorts(~none, negated_bits >> i);
        const seg_longs pairs = (seg_longs)seg_keep_shorts(v, bits >> i);
        sums += (pairs & 0xFFFF) + (pairs >> 16);
    }
    uint32_t sum = 0;
    for (int lane = 0; lane < SEG_SHORTS / 2; lane++)
        sum += sums[lane];
    *wanted = 0;
    return (int32_t)sum - 0xFFFF * seg_count_bits(negated);
}

#endif
