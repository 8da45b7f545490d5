#include "samples.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "paths.h"
#include "text.h"

enum { BUFFER_BYTES = SEG_MAX_CHANNELS * sizeof(double) };

typedef void consumer(void *user, const void *samples, int64_t count);

static inline void gather_as(char *to, const char *from, const seg_image *image, int64_t voxels,
                             int64_t size) {
    for (int64_t c = 0; c < image->channels; c++)
        for (int64_t x = 0; x < voxels; x++)
            memcpy(to + (x * image->channels + c) * size,
                   from + x * image->stride[0] + c * image->channel_stride, (size_t)size);
}

static void gather_row(const seg_image *image, const char *row, consumer *take, void *user) {
    double buffer[BUFFER_BYTES / sizeof(double)];
    const int64_t size = (int64_t)seg_type_size(image->type);
    const int64_t most = BUFFER_BYTES / size / image->channels;
    for (int64_t x = 0; x < image->size[0]; x += most) {
        const int64_t voxels = image->size[0] - x < most ? image->size[0] - x : most;
        const char *from = row + x * image->stride[0];
        /* A constant size makes each copy one move. */
        if (size == 1)
            gather_as((char *)buffer, from, image, voxels, 1);
        else if (size == 2)
            gather_as((char *)buffer, from, image, voxels, 2);
        else
            gather_as((char *)buffer, from, image, voxels, size);
        take(user, buffer, voxels * image->channels);
    }
}

/* In runs as long as the layout allows. */
static void walk(const seg_image *image, consumer *take, void *user) {
    const int64_t size = (int64_t)seg_type_size(image->type);
    const int64_t row = image->size[0] * image->channels;
    const bool has_dense_rows = image->stride[0] == size * image->channels &&
                                (image->channels == 1 || image->channel_stride == size) &&
                                (uintptr_t)image->data % (size_t)size == 0;
    const int64_t rows = has_dense_rows && image->stride[1] == row * size ? image->size[1] : 1;
    for (int64_t z = 0; z < image->size[2]; z++)
        for (int64_t y = 0; y < image->size[1]; y += rows) {
            const char *first =
                (const char *)image->data + y * image->stride[1] + z * image->stride[2];
            if (has_dense_rows)
                take(user, first, row * rows);
            else
                gather_row(image, first, take, user);
        }
}

typedef struct hashing {
    XXH3_state_t *state;
    size_t sample_bytes;
} hashing;

static void add_to_hash(void *user, const void *samples, int64_t count) {
    const hashing *job = user;
    XXH3_128bits_update(job->state, samples, (size_t)count * job->sample_bytes);
}

static hash digits_of(XXH128_hash_t bits) {
    hash result;
    (void)snprintf(result.digits, sizeof result.digits, "%016" PRIx64 "%016" PRIx64, bits.high64,
                   bits.low64);
    return result;
}

static XXH3_state_t *begin_hash() {
    XXH3_state_t *state = checked(XXH3_createState());
    XXH3_128bits_reset(state);
    return state;
}

static hash end_hash(XXH3_state_t *state) {
    const hash result = digits_of(XXH3_128bits_digest(state));
    XXH3_freeState(state);
    return result;
}

hash hash_of(const seg_image *image) {
    if (!image->data)
        return (hash){""};
    hashing job = {begin_hash(), seg_type_size(image->type)};
    walk(image, add_to_hash, &job);
    return end_hash(job.state);
}

hash hash_of_bytes(const void *bytes, size_t count) {
    return digits_of(XXH3_128bits(bytes, count));
}

hash hash_of_stored_mask(const void *bytes, size_t count) {
    XXH3_state_t *state = begin_hash();
    uint8_t buffer[BUFFER_BYTES];
    for (size_t first = 0; first < count; first += sizeof buffer) {
        const uint8_t *from = (const uint8_t *)bytes + first;
        const size_t length = count - first < sizeof buffer ? count - first : sizeof buffer;
        for (size_t i = 0; i < length; i++)
            buffer[i] = from[i] == 255 ? 1 : from[i];
        XXH3_128bits_update(state, buffer, length);
    }
    return end_hash(state);
}

hash hash_of_file(const char *path) {
    FILE *file = open_regular_file(path);
    if (!file)
        return (hash){""};
    XXH3_state_t *state = begin_hash();
    char buffer[BUFFER_BYTES];
    while (!feof(file) && !ferror(file))
        XXH3_128bits_update(state, buffer, fread(buffer, 1, sizeof buffer, file));
    const bool is_read = !ferror(file);
    (void)fclose(file);
    const hash result = end_hash(state);
    return is_read ? result : (hash){""};
}

/* A long double holds any 64-bit integer exactly. */
typedef struct totals {
    long double low, high, sum;
} totals;

static void merge(totals *all, long double low, long double high, long double sum) {
    all->low = low < all->low ? low : all->low;
    all->high = high > all->high ? high : all->high;
    all->sum += sum;
}

/* Blocks keep a sum of 16-bit samples within 32 bits, where it vectorises best. */
enum { BLOCK = 1 << 15, LANES = 8 };

#define INTEGER_TOTALS(name, type, sum_type)                                                       \
    static void name(void *user, const void *samples, int64_t count) {                             \
        for (const type *at = samples; count > 0; count -= BLOCK, at += count > 0 ? BLOCK : 0) {   \
            type low = at[0];                                                                      \
            type high = at[0];                                                                     \
            sum_type sum = 0;                                                                      \
            for (int64_t i = 0; i < (count < BLOCK ? count : BLOCK); i++) {                        \
                low = at[i] < low ? at[i] : low;                                                   \
                high = at[i] > high ? at[i] : high;                                                \
                sum += at[i];                                                                      \
            }                                                                                      \
            merge(user, low, high, sum);                                                           \
        }                                                                                          \
    }

/* Lanes are independent, so that one addition does not wait for the last. */
#define REAL_TOTALS(name, type)                                                                    \
    static void name(void *user, const void *samples, int64_t count) {                             \
        type low[LANES];                                                                           \
        type high[LANES];                                                                          \
        double sum[LANES] = {};                                                                    \
        for (int k = 0; k < LANES; k++)                                                            \
            high[k] = -(low[k] = INFINITY);                                                        \
        for (const type *at = samples; count > 0; count -= LANES, at += count > 0 ? LANES : 0)     \
            for (int k = 0; k < LANES; k++)                                                        \
                if (k < count && isfinite(at[k])) {                                                \
                    low[k] = at[k] < low[k] ? at[k] : low[k];                                      \
                    high[k] = at[k] > high[k] ? at[k] : high[k];                                   \
                    sum[k] += at[k];                                                               \
                }                                                                                  \
        for (int k = 0; k < LANES; k++)                                                            \
            merge(user, low[k], high[k], sum[k]);                                                  \
    }

INTEGER_TOTALS(add_uint8, uint8_t, int32_t)
INTEGER_TOTALS(add_int8, int8_t, int32_t)
INTEGER_TOTALS(add_uint16, uint16_t, int32_t)
INTEGER_TOTALS(add_int16, int16_t, int32_t)
INTEGER_TOTALS(add_uint32, uint32_t, int64_t)
INTEGER_TOTALS(add_int32, int32_t, int64_t)
INTEGER_TOTALS(add_uint64, uint64_t, long double)
INTEGER_TOTALS(add_int64, int64_t, long double)
REAL_TOTALS(add_float32, float)
REAL_TOTALS(add_float64, double)

static json_t *number_of(long double value, seg_type type) {
    if (type < SEG_FLOAT32 && value >= -0x1p63L && value < 0x1p63L)
        return json_integer((json_int_t)value);
    return isfinite((double)value) ? json_real((double)value) : json_null();
}

void set_statistics(json_t *line, const seg_series *series) {
    static consumer *const ADDERS[] = {add_uint8, add_int8,   add_uint16, add_int16,   add_uint32,
                                       add_int32, add_uint64, add_int64,  add_float32, add_float64};
    totals all = {INFINITY, -INFINITY, 0};
    const seg_type type = series->image.type;
    for (int64_t frame = 0; frame < series->frames; frame++) {
        seg_image image = seg_series_frame(series, frame);
        /* The order does not matter here, so planes need no gathering. */
        const int64_t planes = image.channel_stride > image.stride[0] ? image.channels : 1;
        image.channels /= planes;
        for (int64_t plane = 0; plane < planes; plane++) {
            seg_image part = image;
            part.data = (char *)image.data + plane * image.channel_stride;
            walk(&part, ADDERS[type], &all);
        }
    }
    json_object_set_new(line, "min", number_of(all.low, type));
    json_object_set_new(line, "max", number_of(all.high, type));
    json_object_set_new(line, "sum", number_of(all.sum, type));
}
