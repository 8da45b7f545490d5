/* The two questions that passes ask of up to 64 neighbouring levels: which lie in an interval, and
 * what is their sum. Each processor answers for as many as it can in bulk; the rest are read here,
 * one by one. Nothing outside the row is ever read. */
#ifndef SEG_ROW_H
#define SEG_ROW_H

#include "levels.h"

/* Bit 0 of a word stands for voxel `x`, which may lie before the row. */
typedef struct seg_row {
    const char *data;
    int32_t x;
    int32_t width;
    int32_t bytes;
    uint32_t zero_level;
} seg_row;

#ifdef __CUDACC__
#include "row_cuda.cuh"
#else
#include "row_cpu.h"
#endif

SEG_RULE seg_row seg_row_at(const seg_job *job, const seg_view *view, int x, int y, int z) {
    const seg_row row = {seg_voxel_address(view, 0, y, z), x, job->box.size[0],
                         seg_level_bytes(view->type), seg_level_of_zero(view->type)};
    return row;
}

SEG_RULE seg_row seg_row_of_word(const seg_job *job, const seg_view *view, seg_place word) {
    return seg_row_at(job, view, seg_first_x(word), word.y, word.z);
}

/* The same for levels that the job has made itself, whose type the compiler can then fold. */
SEG_RULE seg_row seg_row_of_guide(const seg_job *job, seg_place word) {
    const seg_row row = {seg_voxel_address(&job->levels, 0, word.y, word.z), seg_first_x(word),
                         job->box.size[0], 2, 0};
    return row;
}

SEG_RULE uint32_t seg_row_level(const seg_row *row, int bit) {
    const int64_t x = row->x + bit;
    if (row->bytes == 1)
        return (uint8_t)row->data[x] ^ row->zero_level;
    uint16_t sample;
    SEG_LOAD(sample, row->data + 2 * x);
    return sample ^ row->zero_level;
}

/* A tile's rows lie too far apart for a CPU to foresee. */
SEG_RULE void seg_row_prefetch(seg_row row) {
    for (int bit = 0; bit <= 64; bit += 32)
        SEG_PREFETCH(row.data + (int64_t)(row.x + bit) * row.bytes);
}

/* Those of `wanted` whose level lies in `interval`. */
SEG_RULE seg_word seg_row_match(const seg_row *row, seg_word wanted, seg_interval interval) {
    const uint32_t top = row->bytes == 1 ? 0xFF : 0xFFFF;
    if (interval.count == 0)
        return 0;
    seg_word rest = wanted;
    seg_word found =
        seg_bulk_match(row, &rest, interval.first ^ row->zero_level, interval.count - 1);
    SEG_FOR_EACH_BIT (bit, rest)
        found |= (seg_word)(((seg_row_level(row, bit) - interval.first) & top) < interval.count)
                 << bit;
    return found & wanted;
}

/* The sum of the levels of `wanted`, in which those that are also in `negated` count as less. */
SEG_RULE int32_t seg_row_balance(const seg_row *row, seg_word wanted, seg_word negated) {
    /* Once a front slows down, most words have one or two flips. */
    int32_t sum = seg_count_bits(wanted) > 2 ? seg_bulk_sum(row, &wanted, negated) : 0;
    SEG_FOR_EACH_BIT (bit, wanted)
        sum += (seg_has_bit(negated, bit) ? -1 : 1) * (int32_t)seg_row_level(row, bit);
    return sum;
}

SEG_RULE int32_t seg_row_sum(const seg_row *row, seg_word wanted) {
    return seg_row_balance(row, wanted, 0);
}

#endif
