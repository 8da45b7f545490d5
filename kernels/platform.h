/* All that differs between a CPU thread and a CUDA block, apart from bins.h and the files that
 * are named for one of them. The rules are
 * written on top of this, in the part of C that is also C++.
 *
 * A team of SEG_TEAM threads shares a tile, and a crew of SEG_CREW a word. A thread computes on
 * SEG_LANES words at once, and looks through SEG_BATCH before it branches on what it found. */
#ifndef SEG_PLATFORM_H
#define SEG_PLATFORM_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "libsegment needs a little-endian processor"
#endif

#ifdef __CUDACC__

#include <cub/block/block_reduce.cuh>

#define SEG_RULE static __device__ __forceinline__
#define SEG_RARE_RULE static __device__ __noinline__
#define SEG_HOST_TOO __host__
#define SEG_UNROLL _Pragma("unroll")
#define SEG_UNROLL_EVERYWHERE SEG_UNROLL
#define SEG_KEEP_LOOP _Pragma("unroll 1")
#define SEG_SHORT_LOOP SEG_UNROLL
#define SEG_LOAD(variable, address) (variable) = *(const decltype(variable) *)(address)
#define SEG_PREFETCH(address) ((void)(address))

constexpr int SEG_TEAM = 256;
constexpr int SEG_CREW = 8;
constexpr int SEG_LANES = 1;
constexpr int SEG_BATCH = 1;
typedef seg_word seg_lanes;
typedef double seg_reals;

SEG_RULE int seg_team_rank() {
    return (int)threadIdx.x;
}
SEG_RULE void seg_team_wait() {
    __syncthreads();
}
/* Also waits. */
SEG_RULE bool seg_team_any(bool mine) {
    return __syncthreads_or(mine) != 0;
}
/* Also waits. Only rank 0 gets the result. */
SEG_RULE uint32_t seg_team_or(uint32_t mine) {
    using reducer = cub::BlockReduce<uint32_t, SEG_TEAM>;
    __shared__ reducer::TempStorage storage;
    const uint32_t all =
        reducer(storage).Reduce(mine, [](uint32_t a, uint32_t b) { return a | b; });
    __syncthreads();
    return all;
}
SEG_RULE int seg_crew_rank() {
    return (int)(threadIdx.x % SEG_CREW);
}
SEG_RULE unsigned seg_crew_lanes() {
    return ((1U << SEG_CREW) - 1) << (threadIdx.x % 32 / SEG_CREW * SEG_CREW);
}
SEG_RULE seg_word seg_crew_or(seg_word mine) {
    for (int distance = 1; distance < SEG_CREW; distance *= 2)
        mine |= __shfl_xor_sync(seg_crew_lanes(), mine, distance);
    return mine;
}
SEG_RULE int seg_count_bits(seg_word bits) {
    return __popcll(bits);
}
SEG_RULE int seg_first_bit(seg_word bits) {
    return __ffsll((long long)bits) - 1;
}
SEG_RULE int seg_last_bit(seg_word bits) {
    return 63 - __clzll((long long)bits);
}
SEG_RULE seg_lanes seg_lanes_load(const seg_word *words) {
    return *words;
}
SEG_RULE void seg_lanes_store(seg_word *words, seg_lanes lanes) {
    *words = lanes;
}
SEG_RULE seg_word seg_lane(const seg_lanes *lanes, int lane) {
    return *lanes;
}
/* These three give a bit a lane. */
SEG_RULE seg_word seg_nonzero_lanes(seg_lanes lanes) {
    return lanes != 0;
}
SEG_RULE seg_word seg_lanes_outside(const double *values, double low, double high) {
    return !(*values >= low && *values <= high);
}
SEG_RULE seg_word seg_lanes_above(seg_reals values, double bound) {
    return values > bound;
}
SEG_RULE seg_reals seg_reals_load(const double *values) {
    return *values;
}
/* NaN stays. */
SEG_RULE seg_reals seg_at_most(seg_reals values, double ceiling) {
    return values > ceiling ? ceiling : values;
}
/* Fails where the processor cannot store 8 bytes at once. */
SEG_RULE bool seg_try_store(char *address, uint64_t bytes) {
    if ((uintptr_t)address % sizeof bytes != 0)
        return false;
    *(uint64_t *)address = bytes;
    return true;
}

#else

#ifdef __SSE2__
#include <immintrin.h>
#endif

/* Forced inlining is for speed alone, and triples the time that other builds take to compile. */
#if defined(__OPTIMIZE__) && !defined(SEG_SANITIZED)
#define SEG_RULE static inline __attribute__((always_inline, unused))
#else
#define SEG_RULE static inline __attribute__((unused))
#endif
/* After a call that gets the job, gcc would load its fields again at every store. */
#define SEG_RARE_RULE SEG_RULE
#define SEG_HOST_TOO
#define SEG_UNROLL /* gcc vectorises these loops instead */
#define SEG_UNROLL_EVERYWHERE _Pragma("GCC unroll 27")
#define SEG_KEEP_LOOP
#define SEG_SHORT_LOOP _Pragma("GCC unroll 1") /* once unrolled, it would not be vectorised */
#define SEG_LOAD(variable, address) memcpy(&(variable), address, sizeof(variable))
#define SEG_PREFETCH(address) __builtin_prefetch(address)

/* Exactly the target's width: gcc makes scalar code of wider vectors. */
#if defined(__AVX512BW__)
#define SEG_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define SEG_VECTOR_BYTES 32
#else
#define SEG_VECTOR_BYTES 16
#endif

constexpr int SEG_TEAM = 1;
constexpr int SEG_CREW = 1;
constexpr int SEG_LANES = SEG_VECTOR_BYTES / sizeof(seg_word);
constexpr int SEG_BATCH = SEG_WINDOW_ROWS;
typedef seg_word seg_lanes __attribute__((vector_size(SEG_VECTOR_BYTES)));
typedef double seg_reals __attribute__((vector_size(SEG_VECTOR_BYTES)));

/* A bit for each lane of a comparison's result. */
SEG_RULE seg_word seg_true_lanes(seg_lanes truths) {
#if defined(__AVX512BW__)
    return _mm512_movepi64_mask((__m512i)truths);
#elif defined(__AVX2__)
    return (seg_word)_mm256_movemask_pd((__m256d)truths);
#else
    return (truths[0] & 1) | (truths[1] & 2);
#endif
}

SEG_RULE int seg_team_rank() {
    return 0;
}
SEG_RULE void seg_team_wait() {
}
SEG_RULE bool seg_team_any(bool mine) {
    return mine;
}
SEG_RULE uint32_t seg_team_or(uint32_t mine) {
    return mine;
}
SEG_RULE int seg_crew_rank() {
    return 0;
}
SEG_RULE seg_word seg_crew_or(seg_word mine) {
    return mine;
}
SEG_RULE int seg_count_bits(seg_word bits) {
    return __builtin_popcountll(bits);
}
SEG_RULE int seg_first_bit(seg_word bits) {
    return __builtin_ctzll(bits);
}
SEG_RULE int seg_last_bit(seg_word bits) {
    return 63 - __builtin_clzll(bits);
}
SEG_RULE seg_lanes seg_lanes_load(const seg_word *words) {
    seg_lanes lanes;
    memcpy(&lanes, words, sizeof lanes);
    return lanes;
}
SEG_RULE void seg_lanes_store(seg_word *words, seg_lanes lanes) {
    memcpy(words, &lanes, sizeof lanes);
}
SEG_RULE seg_word seg_lane(const seg_lanes *lanes, int lane) {
    return ((const seg_word *)lanes)[lane];
}
SEG_RULE seg_word seg_nonzero_lanes(seg_lanes lanes) {
    return seg_true_lanes((seg_lanes)(lanes != 0));
}
SEG_RULE seg_reals seg_reals_load(const double *values) {
    seg_reals lanes;
    memcpy(&lanes, values, sizeof lanes);
    return lanes;
}
SEG_RULE seg_word seg_lanes_outside(const double *values, double low, double high) {
    const seg_reals lanes = seg_reals_load(values);
    return seg_true_lanes((seg_lanes) ~((lanes >= low) & (lanes <= high)));
}
SEG_RULE seg_word seg_lanes_above(seg_reals values, double bound) {
#if defined(__AVX512BW__)
    return _mm512_cmp_pd_mask(values, _mm512_set1_pd(bound), _CMP_GT_OQ);
#else
    return seg_true_lanes((seg_lanes)(values > bound));
#endif
}
SEG_RULE seg_reals seg_at_most(seg_reals values, double ceiling) {
    const seg_reals zeros = {};
    const seg_lanes above = (seg_lanes)(values > ceiling);
    return (seg_reals)(((seg_lanes)(zeros + ceiling) & above) | ((seg_lanes)values & ~above));
}
SEG_RULE bool seg_try_store(char *address, uint64_t bytes) {
    memcpy(address, &bytes, sizeof bytes);
    return true;
}

#endif

/* Deals the indices from `begin` to `end` out to the team, `step` at a time. */
#define SEG_FOR_EACH_SHARED(index, begin, end, step)                                               \
    for (int(index) = (begin) + seg_team_rank() * (step); (index) < (end);                         \
         (index) += SEG_TEAM * (step))

/* Uses up `bits`. */
#define SEG_FOR_EACH_BIT(bit, bits)                                                                \
    for (int(bit); (bits) != 0 && ((bit) = seg_first_bit(bits), true); (bits) &= (bits) - 1)

/* The same for a batch's rows. It is spelled so that a batch of one becomes a plain `if`. */
#define SEG_FOR_EACH_ROW(row, rows)                                                                \
    for (int(row); (rows) != 0 && ((row) = SEG_BATCH == 1 ? 0 : seg_first_bit(rows), true);        \
         (rows) = SEG_BATCH == 1 ? 0 : (rows) & ((rows) - 1))

SEG_RULE seg_word seg_lanes_or(seg_lanes lanes) {
    seg_word words[SEG_LANES];
    seg_word all = 0;
    seg_lanes_store(words, lanes);
    for (int lane = 0; lane < SEG_LANES; lane++)
        all |= words[lane];
    return all;
}

/* For a pass that runs through memory, but does too much with it for a CPU to look ahead. The
 * address need not exist. */
SEG_RULE void seg_prefetch_ahead(const void *now) {
    SEG_PREFETCH((const char *)now + 2048);
}

SEG_RULE int seg_min(int a, int b) {
    return a < b ? a : b;
}

SEG_RULE int seg_max(int a, int b) {
    return a > b ? a : b;
}

SEG_RULE int seg_clamp(int value, int low, int high) {
    return seg_min(seg_max(value, low), high);
}

SEG_RULE int seg_divide_up(int value, int divisor) {
    return (int)(((unsigned)value + (unsigned)divisor - 1) / (unsigned)divisor);
}

SEG_RULE seg_lanes seg_lanes_at_end(const seg_word *words, int first, int count) {
#if defined(__AVX512BW__) && !defined(__CUDACC__)
    if (count >= SEG_LANES) {
        const int start = seg_clamp(first, 0, count - SEG_LANES);
        const __m512i wanted = _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0) + (first - start);
        return (seg_lanes)_mm512_permutexvar_epi64(
            _mm512_min_epi64(_mm512_max_epi64(wanted, _mm512_setzero_si512()),
                             _mm512_set1_epi64(7)),
            _mm512_loadu_si512(words + start));
    }
#endif
    seg_word picked[SEG_LANES];
    for (int lane = 0; lane < SEG_LANES; lane++)
        picked[lane] = words[seg_clamp(first + lane, 0, count - 1)];
    return seg_lanes_load(picked);
}

/* Loads from `first` on. Indices outside 0..count-1 read the nearest word within. */
SEG_RULE seg_lanes seg_lanes_load_clamped(const seg_word *words, int first, int count) {
    if (SEG_LANES > 1 && first >= 0 && first + SEG_LANES <= count)
        return seg_lanes_load(words + first);
    return seg_lanes_at_end(words, first, count);
}

#endif
