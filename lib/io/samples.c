#include "samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "parallel.h"
#include "sample_types.h"

enum { BLOCK = 1024, ITEM_SAMPLES = SEG_ITEM_BYTES / sizeof(double) };

void seg_swap_bytes(void *samples, size_t size, int64_t count) {
    for (int64_t i = 0; size == 2 && i < count; i++)
        ((uint16_t *)samples)[i] = __builtin_bswap16(((uint16_t *)samples)[i]);
    for (int64_t i = 0; size == 4 && i < count; i++)
        ((uint32_t *)samples)[i] = __builtin_bswap32(((uint32_t *)samples)[i]);
    for (int64_t i = 0; size == 8 && i < count; i++)
        ((uint64_t *)samples)[i] = __builtin_bswap64(((uint64_t *)samples)[i]);
}

float seg_half_to_float(uint16_t half) {
    const uint32_t exponent = half >> 10 & 31;
    const uint32_t fraction = half & 1023;
    const uint32_t bits = (exponent == 31 ? 255 : exponent + 127 - 15) << 23 | fraction << 13;
    float magnitude = (float)fraction * 0x1p-24F;
    if (exponent != 0)
        memcpy(&magnitude, &bits, sizeof magnitude);
    return half >> 15 ? -magnitude : magnitude;
}

typedef struct conversion {
    const seg_array *from;
    seg_array to;
    int64_t count;
    double slope;
    double offset;
} conversion;

static seg_status widen(const void *shared, int64_t item, seg_io_error *error) {
    const conversion *job = shared;
    const int64_t end = seg_least((item + 1) * ITEM_SAMPLES, job->count);
    for (int64_t i = item * ITEM_SAMPLES; i < end; i++) {
        uint16_t half; /* a mapped file may be unaligned */
        memcpy(&half, (const char *)job->from->data + 2 * i, sizeof half);
        ((float *)job->to.data)[i] = seg_half_to_float(half);
    }
    return SEG_OK;
}

static void load(const seg_array *from, int64_t first, int64_t count, double *to) {
    switch (from->type) {
#define X(name, type)                                                                              \
    case name:                                                                                     \
        for (int64_t i = 0; i < count; i++) {                                                      \
            type sample;                                                                           \
            memcpy(&sample, (const char *)from->data + (first + i) * sizeof sample,                \
                   sizeof sample);                                                                 \
            to[i] = (double)sample;                                                                \
        }                                                                                          \
        break;
        SEG_SAMPLE_TYPES(X)
#undef X
    }
}

static seg_status scale(const void *shared, int64_t item, seg_io_error *error) {
    const conversion job = *(const conversion *)shared;
    const int64_t end = seg_least((item + 1) * ITEM_SAMPLES, job.count);
    double values[BLOCK] = {};
    for (int64_t first = item * ITEM_SAMPLES; first < end; first += BLOCK) {
        const int64_t count = seg_least(BLOCK, end - first);
        load(job.from, first, count, values);
        if (job.to.type == SEG_FLOAT32)
            for (int64_t i = 0; i < count; i++)
                ((float *)job.to.data)[first + i] = (float)(values[i] + job.offset);
        else
            for (int64_t i = 0; i < count; i++)
                ((double *)job.to.data)[first + i] = values[i] * job.slope + job.offset;
    }
    return SEG_OK;
}

static seg_status convert(seg_array *array, seg_type type, seg_item_work *work, conversion job,
                          int threads, seg_io_error *error) {
    if (!array->data) /* only the header was asked for */
        return SEG_OK;
    job.from = array;
    job.to = *array;
    job.to.type = type;
    job.count = (int64_t)seg_sample_count(array);
    const seg_status status = seg_allocate_array(&job.to, 0, error);
    if (status != SEG_OK)
        return status;
    seg_for_each(threads, seg_parts_of(job.count, ITEM_SAMPLES), work, &job, nullptr);
    seg_free_array(array);
    *array = job.to;
    return SEG_OK;
}

seg_status seg_widen_halves(seg_array *array, int threads, seg_io_error *error) {
    return convert(array, SEG_FLOAT32, widen, (conversion){}, threads, error);
}

seg_status seg_scale_samples(seg_array *array, double slope, double offset, int threads,
                             seg_io_error *error) {
    if (slope == 0 || !isfinite(slope) || !isfinite(offset) || (slope == 1 && offset == 0))
        return SEG_OK;
    const bool fits_float = seg_type_size(array->type) <= 2 && slope == 1 &&
                            offset == floor(offset) && fabs(offset) < 0x1p23;
    return convert(array, fits_float ? SEG_FLOAT32 : SEG_FLOAT64, scale,
                   (conversion){.slope = slope, .offset = offset}, threads, error);
}

static bool is_space(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* Returns what follows the number, or NULL if the type cannot hold it. */
static const char *parse_integer(const char *text, seg_type type, void *to) {
    const bool is_signed = seg_type_name(type)[0] == 'i';
    const bool is_negative = *text == '-';
    const char *digit = text + (*text == '-' || *text == '+');
    uint64_t value = 0;
    bool fits = *digit >= '0' && *digit <= '9';
    for (; *digit >= '0' && *digit <= '9'; digit++)
        fits &= !__builtin_mul_overflow(value, 10, &value) &&
                !__builtin_add_overflow(value, *digit - '0', &value);
    const size_t size = seg_type_size(type);
    const uint64_t most = UINT64_MAX >> (64 - 8 * size + is_signed);
    fits &= value <= (!is_negative ? most : is_signed ? most + 1 : 0);
    value = is_negative ? -value : value;
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)to)[i] = (unsigned char)(value >> 8 * i);
    return fits ? digit : nullptr;
}

static const char *parse_number(const char *text, seg_type type, void *to) {
    char *end = nullptr;
    if (type == SEG_FLOAT32)
        *(float *)to = strtof(text, &end);
    else if (type == SEG_FLOAT64)
        *(double *)to = strtod(text, &end);
    else
        return parse_integer(text, type, to);
    return end == text ? nullptr : end;
}

seg_status seg_parse_samples(const char **text, seg_type type, void *to, int64_t count,
                             seg_io_error *error) {
    const int64_t size = (int64_t)seg_type_size(type);
    const char *at = *text;
    for (int64_t i = 0; i < count; i++) {
        while (is_space(*at))
            at++;
        if (*at == '\0')
            return seg_io_fail(error, "the file is truncated: it has too few numbers");
        const char *end = parse_number(at, type, (char *)to + i * size);
        if (!end || (*end != '\0' && !is_space(*end)))
            return seg_io_fail(error, "'%.*s' is no %s value",
                               (int)seg_least(20, (int64_t)strcspn(at, " \t\r\n")), at,
                               seg_type_name(type));
        at = end;
    }
    *text = at;
    return SEG_OK;
}
