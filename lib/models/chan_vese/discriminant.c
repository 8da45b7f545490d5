/* The discriminant of two classes is the inverse covariance times the difference of their means.
 * Classes and direction are found in turns, from one start for each channel. */
#include "discriminant.h"

#include "platform.h"
#include "split.h"

enum { MAX_CHANNELS = 4, MAX_SAMPLES = 1024, BIN_COUNT = 48, ROUND_COUNT = 4 };

/* Above this separability, k-means's direction is kept. Gaussian noise alone has 0.64. */
static const double CLEAR_SEPARABILITY = 0.8;

typedef struct centered_samples {
    int count;
    int channel_count;
    float values[MAX_CHANNELS][MAX_SAMPLES];
    double inverse_covariance[MAX_CHANNELS][MAX_CHANNELS];
} centered_samples;

typedef struct projection {
    double separability; /* the variance between the classes, over the total */
    double min_fraction;
    double mean_difference[MAX_CHANNELS]; /* of the upper class from the lower */
} projection;

static void center_samples(const seg_color_samples *samples, centered_samples *centered) {
    /* An odd step takes each of a sample's mirror images in turn. */
    const int step = (samples->count / MAX_SAMPLES) | 1;
    centered->count = seg_min(samples->count / step, MAX_SAMPLES);
    for (int channel = 0; channel < centered->channel_count; channel++) {
        const double *values = samples->values + channel;
        const ptrdiff_t stride = (ptrdiff_t)step * samples->stride;
        double sum = 0;
        for (int i = 0; i < centered->count; i++)
            sum += values[i * stride];
        for (int i = 0; i < centered->count; i++)
            centered->values[channel][i] = (float)(values[i * stride] - sum / centered->count);
    }
}

/* Gauss-Jordan elimination. A ridge of 1% of the variance keeps faint chroma noise from counting.
 */
static void invert_covariance(centered_samples *centered) {
    const int size = centered->channel_count;
    double (*matrix)[MAX_CHANNELS] = centered->inverse_covariance;
    double trace = 0;
    for (int row = 0; row < size; row++) {
        for (int column = 0; column < size; column++)
            for (int i = 0; i < centered->count; i++)
                matrix[row][column] += centered->values[row][i] * centered->values[column][i];
        trace += matrix[row][row];
    }
    for (int row = 0; row < size; row++)
        matrix[row][row] += trace / 100;
    for (int pivot = 0; pivot < size; pivot++) {
        const double scale = 1 / matrix[pivot][pivot];
        matrix[pivot][pivot] = 1;
        for (int column = 0; column < size; column++)
            matrix[pivot][column] *= scale;
        for (int row = 0; row < size; row++) {
            const double factor = row == pivot ? 0 : matrix[row][pivot];
            matrix[row][pivot] -= factor;
            for (int column = 0; column < size; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
        }
    }
}

/* Splits the samples along `weights` by Otsu's criterion. */
static projection project_samples(const centered_samples *centered, const double *weights) {
    float positions[MAX_SAMPLES] = {};
    for (int channel = 0; channel < centered->channel_count; channel++)
        for (int i = 0; i < centered->count; i++)
            positions[i] += (float)weights[channel] * centered->values[channel][i];
    float low = 0;
    float high = 0;
    for (int i = 0; i < centered->count; i++) {
        low = positions[i] < low ? positions[i] : low;
        high = positions[i] > high ? positions[i] : high;
    }
    if (!(high - low > 1e-12F))
        return (projection){};
    double counts[BIN_COUNT + 1] = {};
    double sums[BIN_COUNT + 1][MAX_CHANNELS] = {};
    for (int i = 0; i < centered->count; i++) {
        const int bin =
            seg_clamp((int)((positions[i] - low) / (high - low) * BIN_COUNT), 0, BIN_COUNT);
        counts[bin]++;
        for (int channel = 0; channel < centered->channel_count; channel++)
            sums[bin][channel] += centered->values[channel][i];
    }
    seg_histogram histogram = {};
    for (int bin = 0; bin <= BIN_COUNT; bin++)
        seg_add_bin(&histogram, counts[bin], bin);
    const seg_split split = seg_find_split(&histogram, 2, 0);
    const double product = split.share[0] * split.share[1];
    const double overlap = seg_get_overlap(&split);
    projection result = {product / (product + overlap * overlap), split.least_share, {}};
    for (int bin = (int)histogram.value[split.first_bin[1]]; bin <= BIN_COUNT; bin++)
        for (int channel = 0; channel < centered->channel_count; channel++)
            result.mean_difference[channel] += sums[bin][channel] / (product * centered->count);
    return result;
}

/* Makes the sizes of the weights sum to 1. */
static void solve_direction(const centered_samples *centered, const double *mean_difference,
                            double *weights) {
    double norm = 0;
    for (int row = 0; row < centered->channel_count; row++) {
        weights[row] = 0;
        for (int column = 0; column < centered->channel_count; column++)
            weights[row] += centered->inverse_covariance[row][column] * mean_difference[column];
        norm += fabs(weights[row]);
    }
    for (int row = 0; row < centered->channel_count && norm > 0; row++)
        weights[row] /= norm;
}

bool seg_find_discriminant(const seg_color_samples *samples, double *weights) {
    if (samples->channel_count > MAX_CHANNELS || samples->count < MAX_SAMPLES)
        return false;
    centered_samples centered = {.channel_count = samples->channel_count};
    center_samples(samples, &centered);
    const double separability = project_samples(&centered, weights).separability;
    if (separability == 0 || separability >= CLEAR_SEPARABILITY)
        return false;
    invert_covariance(&centered);
    /* It has to halve the variance within the phases. A rarer class may be a colored annotation. */
    double min_separability = fmax((1 + separability) / 2, CLEAR_SEPARABILITY);
    bool is_found = false;
    for (int start = 0; start < centered.channel_count; start++) {
        projection current = {};
        double direction[MAX_CHANNELS] = {};
        current.mean_difference[start] = 1;
        for (int round = 0; round < ROUND_COUNT; round++) {
            solve_direction(&centered, current.mean_difference, direction);
            current = project_samples(&centered, direction);
        }
        if (current.separability <= min_separability || current.min_fraction < 0.03)
            continue;
        min_separability = current.separability;
        is_found = true;
        double brightness_difference = 0;
        for (int channel = 0; channel < centered.channel_count; channel++)
            brightness_difference += current.mean_difference[channel];
        for (int channel = 0; channel < centered.channel_count; channel++)
            weights[channel] = brightness_difference < 0 ? -direction[channel] : direction[channel];
    }
    return is_found;
}
