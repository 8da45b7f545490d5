/* strip.h on the CPU: a cache line, in as many vectors as that takes. */
#ifndef SEG_STRIP_CPU_H
#define SEG_STRIP_CPU_H

constexpr int SEG_STRIP = SEG_WIDEST_STRIP;
constexpr int SEG_STRIP_PARTS = 2 * SEG_STRIP / SEG_VECTOR_BYTES;

typedef seg_longs seg_pairs;
typedef struct seg_strip {
    seg_pairs part[SEG_STRIP_PARTS];
} seg_strip;

#define SEG_TRUTHS(comparison) ((seg_pairs)(comparison))

/* Deals a rectangle's strips out to the team. */
#define SEG_FOR_EACH_STRIP(x, row, width, rows)                                                    \
    for (int(row) = 0; (row) < (rows); (row)++)                                                    \
        for (int(x) = 0; (x) < (width); (x) += SEG_STRIP)

SEG_RULE bool seg_is_strip_aligned(const uint16_t *levels) {
    return true;
}

/* Vector by vector, since gcc would copy a whole strip through the stack. */
SEG_RULE seg_strip seg_load_strip(const uint16_t *from) {
    seg_strip strip;
    SEG_UNROLL_EVERYWHERE
    for (ptrdiff_t part = 0; part < SEG_STRIP_PARTS; part++) {
        seg_pairs pairs;
        SEG_LOAD(pairs, from + part * SEG_SHORTS);
        strip.part[part] = pairs;
    }
    return strip;
}

SEG_RULE void seg_store_strip(uint16_t *to, seg_strip strip) {
    SEG_UNROLL_EVERYWHERE
    for (ptrdiff_t part = 0; part < SEG_STRIP_PARTS; part++) {
        const seg_pairs pairs = strip.part[part];
        memcpy(to + part * SEG_SHORTS, &pairs, sizeof pairs);
    }
}

/* The strip at `from`, which is one level in `direction` from where `last` lay. */
SEG_RULE seg_strip seg_slide_strip(seg_strip last, const uint16_t *from, int direction) {
    return seg_load_strip(from);
}

/* A bit for each level that is 0. */
SEG_RULE seg_word seg_zero_levels(seg_strip strip) {
    const seg_shorts none = {};
    seg_word bits = 0;
    SEG_UNROLL_EVERYWHERE
    for (int part = 0; part < SEG_STRIP_PARTS; part++)
        bits |= (seg_shorts_up_to((seg_shorts)strip.part[part], none, 0) & seg_low_bits(SEG_SHORTS))
                << part * SEG_SHORTS;
    return bits;
}

/* Divides as floats, and rounds. Both are below 2^31. */
SEG_RULE seg_pairs seg_rounded_quotient(seg_pairs sums, seg_pairs weights) {
    typedef int32_t ints __attribute__((vector_size(SEG_VECTOR_BYTES)));
    typedef float floats __attribute__((vector_size(SEG_VECTOR_BYTES)));
    const floats means = __builtin_convertvector((ints)sums, floats) /
                         __builtin_convertvector((ints)weights, floats);
    return (seg_pairs) __builtin_convertvector(means + 0.5F, ints);
}

#endif
