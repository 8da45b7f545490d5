#include "sample_patterns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

/* Rows are numbered through all slices and frames. */
static int64_t count_rows(const seg_series *series) {
    return series->image.size[1] * series->image.size[2] * series->frames;
}

static const char *get_row(const seg_series *series, int64_t row) {
    const seg_image *image = &series->image;
    const int64_t slice = row / image->size[1];
    return (const char *)image->data + row % image->size[1] * image->stride[1] +
           slice % image->size[2] * image->stride[2] +
           slice / image->size[2] * series->frame_stride;
}

/* For samples of 1, 2 or 4 bytes, which may be unaligned. */
static uint32_t load_integer(const char *sample, size_t sample_bytes) {
    uint16_t value_16 = 0;
    uint32_t value_32 = 0;
    if (sample_bytes == 1)
        return (uint8_t)*sample;
    if (sample_bytes == 2) {
        memcpy(&value_16, sample, sizeof value_16);
        return value_16;
    }
    memcpy(&value_32, sample, sizeof value_32);
    return value_32;
}

typedef struct value_statistics {
    int64_t counts[UINT16_MAX + 1];
    int64_t equal_pairs[UINT16_MAX + 1]; /* of neighbours along x or y, by their non-zero value */
    int64_t unequal_pair_count;          /* likewise, with two non-zero values */
    int64_t decreasing_pair_count;       /* of those, the ones whose later value is lower */
    int64_t equal_pair_count;
    int64_t voxel_count;
    int64_t distinct_count; /* of non-zero values */
    uint32_t max;
} value_statistics;

static void count_pair(value_statistics *statistics, uint32_t value, uint32_t neighbour) {
    statistics->equal_pairs[value] += neighbour == value;
    statistics->unequal_pair_count += neighbour != value && neighbour != 0;
    statistics->decreasing_pair_count += neighbour > value;
}

/* To be freed. For samples of at most 16 bits. */
static value_statistics *count_values(const seg_series *series) {
    value_statistics *statistics = checked(calloc(1, sizeof *statistics));
    const seg_image *image = &series->image;
    const size_t bytes = seg_type_size(image->type);
    for (int64_t row = 0; row < count_rows(series); row++) {
        const char *first = get_row(series, row);
        const bool has_row_above = row % image->size[1] > 0;
        for (int64_t x = 0; x < image->size[0]; x++) {
            const char *sample = first + x * image->stride[0];
            const uint32_t value = load_integer(sample, bytes);
            if (value == 0)
                continue;
            statistics->counts[value]++;
            if (x > 0)
                count_pair(statistics, value, load_integer(sample - image->stride[0], bytes));
            if (has_row_above)
                count_pair(statistics, value, load_integer(sample - image->stride[1], bytes));
        }
    }
    statistics->counts[0] = statistics->voxel_count = count_rows(series) * image->size[0];
    for (uint32_t value = 1; value <= UINT16_MAX; value++) {
        statistics->counts[0] -= statistics->counts[value];
        statistics->distinct_count += statistics->counts[value] > 0;
        statistics->max = statistics->counts[value] > 0 ? value : statistics->max;
        statistics->equal_pair_count += statistics->equal_pairs[value];
    }
    return statistics;
}

/* Photon counts can be as low as phase numbers, but their maximum is both rare and isolated. */
static bool is_8_bit_mask(const value_statistics *statistics) {
    const uint32_t max = statistics->max;
    if (max <= 1 || max == UINT8_MAX)
        return statistics->distinct_count <= 1;
    return max < SEG_MAX_PHASES && (statistics->counts[max] > statistics->voxel_count / 100 ||
                                    statistics->equal_pairs[max] > statistics->counts[max] / 2);
}

/* A connected region of n voxels has at least n - 1 equal pairs. Half suffice here, since those
 * along z and diagonals are not counted. */
static bool has_connected_regions(const value_statistics *statistics) {
    return statistics->equal_pair_count + statistics->distinct_count >=
           (statistics->voxel_count - statistics->counts[0]) / 2;
}

static bool is_16_bit_mask(const value_statistics *statistics, bool allows_sparse_labels) {
    const bool has_label_numbers =
        statistics->max < UINT16_MAX && (allows_sparse_labels || statistics->max <= UINT8_MAX ||
                                         statistics->max <= 2 * statistics->distinct_count);
    return has_label_numbers && (statistics->counts[0] > 0 || statistics->counts[1] > 0) &&
           statistics->unequal_pair_count <= statistics->equal_pair_count / 2 &&
           has_connected_regions(statistics);
}

bool is_mask_image(const seg_series *series, bool allows_sparse_labels) {
    const seg_type type = series->image.type;
    if (type != SEG_UINT8 && type != SEG_INT8 && type != SEG_UINT16) /* MRC's bytes are signed */
        return false;
    value_statistics *statistics = count_values(series);
    const bool is_mask = type == SEG_UINT16 ? is_16_bit_mask(statistics, allows_sparse_labels)
                                            : is_8_bit_mask(statistics);
    free(statistics);
    return is_mask;
}

/* Objects are numbered in the order of their first voxels. */
static bool has_ordered_labels(const seg_series *series) {
    const seg_image *image = &series->image;
    const size_t bytes = seg_type_size(image->type);
    bool is_ordered = image->type == SEG_UINT16 || image->type == SEG_UINT32;
    int64_t max = 0;
    for (int64_t row = 0; is_ordered && row < count_rows(series); row++) {
        const char *first = get_row(series, row);
        for (int64_t x = 0; x < image->size[0]; x++) {
            const int64_t label = load_integer(first + x * image->stride[0], bytes);
            is_ordered &= label <= max + 1;
            max = label > max ? label : max;
        }
    }
    return is_ordered;
}

/* The objects of noisy phases leave no zeros either. But unlike a ramp they are not monotonic, and
 * they are too many to be in order by chance. */
static bool is_dense_intensity(const value_statistics *statistics) {
    const bool is_partition = statistics->decreasing_pair_count > 0 && statistics->max > 16;
    return !is_partition && statistics->unequal_pair_count > statistics->equal_pair_count / 2 &&
           statistics->counts[0] < statistics->voxel_count / 50;
}

/* Sparse photon counts and intensity ramps can be in that order too. */
bool is_label_image(const seg_series *series) {
    const bool is_ordered = has_ordered_labels(series);
    if (!is_ordered || series->image.type != SEG_UINT16)
        return is_ordered;
    value_statistics *statistics = count_values(series);
    const bool is_labels = statistics->unequal_pair_count == 0 ||
                           (has_connected_regions(statistics) && !is_dense_intensity(statistics));
    free(statistics);
    return is_labels;
}

static float load_float(const seg_series *series, const char *row, int64_t x) {
    float value = 0;
    memcpy(&value, row + x * series->image.stride[0], sizeof value);
    return value;
}

static bool has_opposite_neighbour(const seg_series *series, int64_t row, int64_t x, float value) {
    for (int i = 0; i < 27; i++) {
        const int64_t other_x = x + i % 3 - 1;
        const int64_t other_row = row + i / 3 % 3 - 1 + (i / 9 - 1) * series->image.size[1];
        if (other_x >= 0 && other_x < series->image.size[0] && other_row >= 0 &&
            other_row < count_rows(series) &&
            fabsf(load_float(series, get_row(series, other_row), other_x) + value) <=
                fabsf(value) / 1024)
            return true;
    }
    return false;
}

/* NaN if a sample is NaN. */
static float find_min_magnitude(const seg_series *series) {
    float min = INFINITY;
    for (int64_t row = 0; row < count_rows(series); row++) {
        const char *first = get_row(series, row);
        for (int64_t x = 0; x < series->image.size[0]; x++) {
            const float magnitude = fabsf(load_float(series, first, x));
            min = magnitude < min || isnan(magnitude) ? magnitude : min;
        }
    }
    return min;
}

/* No distance is 0, and the shortest ones come in adjacent pairs of opposite sign. */
bool is_distance_map(const seg_series *series) {
    const float min = series->image.type == SEG_FLOAT32 ? find_min_magnitude(series) : 0;
    bool is_paired = min > 0;
    for (int64_t row = 0; is_paired && isfinite(min) && row < count_rows(series); row++) {
        const char *first = get_row(series, row);
        for (int64_t x = 0; is_paired && x < series->image.size[0]; x++) {
            const float value = load_float(series, first, x);
            is_paired = fabsf(value) > min || has_opposite_neighbour(series, row, x, value);
        }
    }
    return is_paired;
}
