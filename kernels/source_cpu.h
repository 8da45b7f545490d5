/* source.h's reads on the CPU. Samples go from memory into whole vectors, since a load stalls if
 * several stores have just written it. */
#ifndef SEG_SOURCE_CPU_H
#define SEG_SOURCE_CPU_H

#define SEG_ADD_LANES(c_type, end, step)                                                           \
    for (; i + SEG_LANES <= (end); i += SEG_LANES) {                                               \
        typeof(+(c_type)0) wide __attribute__((vector_size(SEG_LANES * sizeof(+(c_type)0)))) = {}; \
        SEG_UNROLL_EVERYWHERE                                                                      \
        for (int lane = 0; lane < SEG_LANES; lane++) {                                             \
            c_type sample;                                                                         \
            SEG_LOAD(sample, first + (i + lane) * (step));                                         \
            wide[lane] = +sample;                                                                  \
        }                                                                                          \
        const seg_reals added =                                                                    \
            seg_reals_load(sums + i) + weight * __builtin_convertvector(wide, seg_reals);          \
        memcpy(sums + i, &added, sizeof added);                                                    \
    }

#define SEG_ADD_SINGLY(c_type)                                                                     \
    for (; i < count; i++) {                                                                       \
        c_type sample;                                                                             \
        SEG_LOAD(sample, first + i * step);                                                        \
        sums[i] += weight * (double)sample;                                                        \
    }

SEG_RULE void seg_add_dense_bytes(const char *first, double weight, double *sums) {
    ptrdiff_t i = 0;
    SEG_UNROLL_EVERYWHERE
    SEG_ADD_LANES(uint8_t, 8, 1)
}

/* One channel of 8-bit RGB. Two loads cover 8 samples, and reach no further than the last. Returns
 * how many it has added. */
SEG_RULE ptrdiff_t seg_add_thirds(const char *first, int count, double weight, double *sums) {
    typedef uint8_t sixteen __attribute__((vector_size(16)));
    ptrdiff_t i = 0;
    for (; SEG_LANES > 2 && i + 8 <= count; i += 8) {
        sixteen low;
        sixteen high;
        SEG_LOAD(low, first + 3 * i);
        SEG_LOAD(high, first + 3 * i + 6);
        const sixteen picked =
            __builtin_shufflevector(low, high, 0, 3, 6, 9, 12, 15, 28, 31, 0, 0, 0, 0, 0, 0, 0, 0);
        seg_add_dense_bytes((const char *)&picked, weight, sums + i);
    }
    return i;
}

/* Inlined, its addresses would be computed for dense rows too. */
static __attribute__((noinline, unused)) void seg_add_scattered(seg_type type, const char *first,
                                                                int64_t step, int count,
                                                                double weight,
                                                                double *restrict sums) {
    ptrdiff_t i = type == SEG_UINT8 && step == 3 ? seg_add_thirds(first, count, weight, sums) : 0;
#define SEG_ADD_CASE(name, c_type)                                                                 \
    case name:                                                                                     \
        if (step == (int64_t)sizeof(c_type)) {                                                     \
            SEG_ADD_LANES(c_type, count, sizeof(c_type))                                           \
        }                                                                                          \
        SEG_ADD_LANES(c_type, count, step)                                                         \
        SEG_ADD_SINGLY(c_type)                                                                     \
        break;
    switch (type) { SEG_SAMPLE_TYPES(SEG_ADD_CASE) }
#undef SEG_ADD_CASE
}

/* Adds `count` weighted samples that lie `step` apart to `sums`, which has room for `capacity`. */
SEG_RULE void seg_add_samples(seg_type type, const char *first, int64_t step, int spread, int count,
                              int capacity, double weight, double *sums) {
    ptrdiff_t i = 0;
    count = seg_min(count, capacity);
#define SEG_ADD_CASE(name, c_type)                                                                 \
    case name:                                                                                     \
        if (capacity == 1) {                                                                       \
            SEG_ADD_SINGLY(c_type)                                                                 \
            return;                                                                                \
        }                                                                                          \
        if (step != (int64_t)sizeof(c_type) || count < capacity)                                   \
            break;                                                                                 \
        SEG_UNROLL_EVERYWHERE                                                                      \
        SEG_ADD_LANES(c_type, capacity, sizeof(c_type))                                            \
        return;
    switch (type) { SEG_SAMPLE_TYPES(SEG_ADD_CASE) }
#undef SEG_ADD_CASE
    if (capacity > 1)
        seg_add_scattered(type, first, step, count, weight, sums);
}

#undef SEG_ADD_LANES
#undef SEG_ADD_SINGLY

/* `count` samples from `x` on, of a row of `width` whose ends repeat. */
static __attribute__((noinline, unused)) void seg_read_clamped(const seg_view *view,
                                                               const char *row, int width, int x,
                                                               int count, double *restrict values) {
    const int64_t step = view->stride[0];
    const int first = seg_clamp(x, 0, width - 1);
    const int begin = seg_clamp(-x, 0, count - 1);
    const int end = seg_clamp(width - x, begin + 1, count);
    const char *samples = row + first * step;
    /* Callers take many rows side by side, more than a CPU follows by itself. */
    for (int ahead = 0; ahead < 2; ahead++)
        SEG_PREFETCH(samples + (count + ahead * count / 2) * step);
#define SEG_READ_LOOP(c_type, bytes)                                                               \
    for (ptrdiff_t i = 0; i < end - begin; i++) {                                                  \
        c_type sample;                                                                             \
        SEG_LOAD(sample, samples + i * (bytes));                                                   \
        values[begin + i] = (double)sample;                                                        \
    }
#define SEG_READ_CASE(name, c_type)                                                                \
    case name:                                                                                     \
        if (step == (int64_t)sizeof(c_type)) {                                                     \
            SEG_READ_LOOP(c_type, sizeof(c_type))                                                  \
        } else {                                                                                   \
            SEG_READ_LOOP(c_type, step)                                                            \
        }                                                                                          \
        break;
    switch (view->type) { SEG_SAMPLE_TYPES(SEG_READ_CASE) }
#undef SEG_READ_CASE
#undef SEG_READ_LOOP
    for (int i = 0; i < begin; i++)
        values[i] = values[begin];
    for (int i = end; i < count; i++)
        values[i] = values[end - 1];
}

#endif
