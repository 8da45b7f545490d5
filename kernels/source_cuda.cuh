/* source.h's reads on the GPU. All loads of a type come before any use, so that they are in flight
 * together. */
#ifndef SEG_SOURCE_CUDA_CUH
#define SEG_SOURCE_CUDA_CUH

/* Calls `read` with a null pointer to the type's samples. */
template <class Read> SEG_RULE void seg_with_type(seg_type type, Read read) {
#define SEG_TYPE_CASE(name, c_type)                                                                \
    case name:                                                                                     \
        return read(static_cast<const c_type *>(nullptr));
    switch (type) { SEG_SAMPLE_TYPES(SEG_TYPE_CASE) }
#undef SEG_TYPE_CASE
}

/* In a dense row `step` is `spread` samples, and the addresses are constants. */
SEG_RULE void seg_add_samples(seg_type type, const char *first, int64_t step, int spread, int count,
                              int capacity, double weight, double *sums) {
    seg_with_type(type, [&](auto samples) {
        samples = (decltype(samples))first;
        const bool is_dense = capacity == 1 || step == (int64_t)(spread * sizeof *samples);
        if (is_dense) {
            SEG_UNROLL
            for (int i = 0; i < capacity; i++)
                sums[i] += weight * (double)(i < count ? samples[i * spread] : 0);
        } else {
            SEG_UNROLL
            for (int i = 0; i < capacity; i++)
                sums[i] +=
                    weight * (double)(i < count ? *(decltype(samples))(first + i * step) : 0);
        }
    });
}

#endif
