#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "buffer.h"

typedef struct problem {
    const int64_t *size;
    size_t voxels;
    seg_options options;
    uint8_t *region;
    int *levels;
    int low; /* the robust range, in levels */
    int high;
} problem;

static bool is_inside(const seg_image *mask, int x, int y, int z) {
    bool inside = false;
    for (int channel = 0; channel < mask->channels; channel++) {
        const double sample = get_sample(mask, x, y, z, channel);
        inside |= sample != 0 && !isnan(sample);
    }
    return inside;
}

static void find_range(const problem *p, const double *values, double *low, double *high) {
    double least = INFINITY;
    double greatest = -INFINITY;
    *low = INFINITY;
    *high = -INFINITY;
    const int64_t steps[3] = {1, p->size[0], p->size[0] * p->size[1]};
    FOR_EACH_VOXEL (p->size) {
        if (!p->region[i])
            continue;
        least = fmin(least, values[i]);
        greatest = fmax(greatest, values[i]);
        const int position[3] = {x, y, z};
        for (int axis = 0; axis < 3; axis++)
            if (position[axis] > 0 && p->region[i - steps[axis]]) {
                *low = fmin(*low, fmax(values[i], values[i - steps[axis]]));
                *high = fmax(*high, fmin(values[i], values[i - steps[axis]]));
            }
    }
    if (*low >= *high) {
        *low = least <= greatest ? least : 0;
        *high = least <= greatest ? greatest : 0;
    }
}

static int level_of(const seg_image *image, double value, double low, double high) {
    const int channels = (int)image->channels;
    if (image->type > SEG_INT16)
        return low == high
                   ? 0
                   : (int)floor((fmin(fmax(value, low), high) - low) / ((high - low) / 65535) +
                                0.5);
    const int lowest = image->type == SEG_INT8 ? -128 : image->type == SEG_INT16 ? -32768 : 0;
    const int sum = (int)value - lowest * channels;
    return seg_type_size(image->type) == 1 ? sum : (2 * sum + channels) / (2 * channels);
}

static void read_image(problem *p, const seg_image *image) {
    double *values = allocate_zeroed(p->voxels * sizeof *values);
    FOR_EACH_VOXEL (p->size) {
        for (int channel = 0; channel < image->channels; channel++)
            values[i] += get_sample(image, x, y, z, channel);
        p->region[i] =
            isfinite(values[i]) && (!p->options.roi || is_inside(p->options.roi, x, y, z));
    }
    double low;
    double high;
    find_range(p, values, &low, &high);
    for (size_t i = 0; i < p->voxels; i++)
        p->levels[i] = p->region[i] ? level_of(image, values[i], low, high) : 0;
    p->low = level_of(image, low, low, high);
    p->high = level_of(image, high, low, high);
    free(values);
}

static int bin_of(const problem *p, size_t i) {
    const int level = p->levels[i] < p->low    ? p->low
                      : p->levels[i] > p->high ? p->high
                                               : p->levels[i];
    return p->high == p->low ? 0 : 255 * (level - p->low) / (p->high - p->low);
}

/* The last bin of the darker class. */
static int otsu(const problem *p) {
    int64_t bins[256] = {};
    for (size_t i = 0; i < p->voxels; i++)
        bins[bin_of(p, i)] += p->region[i];
    int best = 255;
    __int128 best_square = 0;
    __int128 best_weight = 1;
    for (int last = 0; last < 255; last++) {
        int64_t count[2] = {0, 0};
        int64_t sum[2] = {0, 0};
        for (int bin = 0; bin < 256; bin++) {
            count[bin > last] += bins[bin];
            sum[bin > last] += bins[bin] * bin;
        }
        const __int128 gap = sum[1] * count[0] - sum[0] * count[1];
        if (gap * gap * best_weight > best_square * count[0] * count[1]) {
            best = last;
            best_square = gap * gap;
            best_weight = (__int128)count[0] * count[1];
        }
    }
    return best;
}

static bool in_disk(const problem *p, const int position[3]) {
    double shortest = INFINITY;
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        shortest = p->size[axis] > 1 ? fmin(shortest, (double)p->size[axis]) : shortest;
        squared += pow(position[axis] - floor((double)p->size[axis] / 2), 2);
    }
    return sqrt(squared) < shortest * 3 / 8;
}

static void lay_start(const problem *p, uint8_t *u) {
    const int last_dark_bin = otsu(p);
    FOR_EACH_VOXEL (p->size) {
        if (p->options.start_mask)
            u[i] = is_inside(p->options.start_mask, x, y, z);
        else if (p->options.start == SEG_START_CHECKERBOARD)
            u[i] = (x / 5 + y / 5 + z / 5) % 2;
        else if (p->options.start == SEG_START_DISK)
            u[i] = in_disk(p, (int[]){x, y, z});
        else
            u[i] = (bin_of(p, i) > last_dark_bin) != (p->options.foreground == SEG_FOREGROUND_DARK);
        u[i] &= p->region[i];
    }
}

static int voxel_at(const problem *p, const uint8_t *u, int x, int y, int z, seg_border border) {
    int64_t position[3] = {x, y, z};
    for (int axis = 0; axis < 3; axis++) {
        if (position[axis] >= 0 && position[axis] < p->size[axis])
            continue;
        if (border == SEG_BORDER_ZERO && p->size[axis] > 1)
            return 0;
        position[axis] = position[axis] < 0 ? 0 : p->size[axis] - 1;
    }
    return u[(position[2] * p->size[1] + position[1]) * p->size[0] + position[0]];
}

/* Each structuring element is spanned by two steps; a line's second one is null. */
static const int LINES[4][2][3] = {{{1, 0, 0}}, {{0, 1, 0}}, {{1, 1, 0}}, {{1, -1, 0}}};
static const int PLANES[9][2][3] = {
    {{1, 0, 0}, {0, 1, 0}},  {{1, 0, 0}, {0, 0, 1}},  {{0, 1, 0}, {0, 0, 1}},
    {{1, 0, 0}, {0, 1, 1}},  {{1, 0, 0}, {0, 1, -1}}, {{0, 1, 0}, {1, 0, 1}},
    {{0, 1, 0}, {1, 0, -1}}, {{0, 0, 1}, {1, 1, 0}},  {{0, 0, 1}, {1, -1, 0}}};

static bool element_is_all(const problem *p, const uint8_t *u, int x, int y, int z,
                           const int steps[2][3], int value) {
    for (int a = -1; a <= 1; a++)
        for (int b = -1; b <= 1; b++)
            if (voxel_at(p, u, x + a * steps[0][0] + b * steps[1][0],
                         y + a * steps[0][1] + b * steps[1][1],
                         z + a * steps[0][2] + b * steps[1][2], p->options.border) != value)
                return false;
    return true;
}

/* With `value` 1 the union of erosions (SI); with 0 the intersection of dilations (IS). */
static void smooth(const problem *p, uint8_t *u, int value) {
    const bool flat = p->size[2] == 1;
    uint8_t *before = memcpy(allocate_zeroed(p->voxels), u, p->voxels);
    FOR_EACH_VOXEL (p->size) {
        bool found = false;
        for (int e = 0; e < (flat ? 4 : 9) && !found && before[i] == value; e++)
            found = element_is_all(p, before, x, y, z, flat ? LINES[e] : PLANES[e], value);
        u[i] = (found ? value : !value) & p->region[i];
    }
    free(before);
}

typedef struct phases {
    __int128 count[2];
    __int128 sum[2];
    int foreground; /* the value of u there, or -1 */
} phases;

static phases measure(const problem *p, const uint8_t *u) {
    phases m = {.foreground = 1};
    for (size_t i = 0; i < p->voxels; i++) {
        m.count[u[i]] += p->region[i];
        m.sum[u[i]] += p->levels[i];
    }
    const __int128 gap = m.sum[1] * m.count[0] - m.sum[0] * m.count[1];
    if (!p->options.start_mask && p->options.foreground != SEG_FOREGROUND_START)
        m.foreground = gap == 0 ? -1 : (gap > 0) == (p->options.foreground != SEG_FOREGROUND_DARK);
    return m;
}

static void move_front(const problem *p, const uint8_t *before, uint8_t *u) {
    const phases m = measure(p, before);
    const seg_border edge = SEG_BORDER_REPLICATE;
    FOR_EACH_VOXEL (p->size) {
        u[i] = before[i];
        if (!p->region[i] ||
            (voxel_at(p, before, x - 1, y, z, edge) == voxel_at(p, before, x + 1, y, z, edge) &&
             voxel_at(p, before, x, y - 1, z, edge) == voxel_at(p, before, x, y + 1, z, edge) &&
             voxel_at(p, before, x, y, z - 1, edge) == voxel_at(p, before, x, y, z + 1, edge)))
            continue;
        __int128 cost[2];
        for (int phase = 0; phase < 2; phase++) {
            const __int128 distance =
                (p->levels[i] * m.count[phase] - m.sum[phase]) * m.count[!phase];
            const bool is_in = phase == (m.foreground != 0);
            cost[phase] =
                (int)(is_in ? p->options.lambda_in : p->options.lambda_out) * distance * distance;
        }
        if (cost[0] != cost[1])
            u[i] = cost[1] < cost[0];
    }
}

static reference_step describe(const problem *p, const uint8_t *u) {
    const int foreground = measure(p, u).foreground;
    reference_step step = {.mask = allocate_zeroed(p->voxels)};
    for (size_t i = 0; i < p->voxels; i++) {
        step.mask[i] = p->region[i] && u[i] == foreground;
        step.foreground_voxels += step.mask[i];
    }
    return step;
}

static bool record_flips(const problem *p, const uint8_t *before, const uint8_t *after,
                         uint8_t *flipped) {
    bool any_first = false;
    for (size_t i = 0; i < p->voxels; i++) {
        any_first |= before[i] != after[i] && !flipped[i];
        flipped[i] |= before[i] != after[i];
    }
    return any_first;
}

reference_step *run_reference(const seg_image *image, const seg_options *options, int iterations) {
    problem p = {.size = image->size, .voxels = voxels_in(image->size), .options = *options};
    p.region = allocate_zeroed(p.voxels);
    p.levels = allocate_zeroed(p.voxels * sizeof *p.levels);
    read_image(&p, image);
    uint8_t *flipped = allocate_zeroed(p.voxels);
    uint8_t *history = allocate_zeroed(p.voxels * (size_t)(iterations + 1));
    reference_step *steps = allocate_zeroed(sizeof *steps * (size_t)(iterations + 1));
    lay_start(&p, history);
    steps[0] = describe(&p, history);
    const int smoothing = options->smoothing == SEG_AUTO ? 1 : (int)options->smoothing;
    int64_t fewest = 0;
    int64_t most = 0;
    for (int n = 1, rounds = 0, last_headway = 0; n <= iterations; n++) {
        uint8_t *u = history + (size_t)n * p.voxels;
        const uint8_t *before = u - p.voxels;
        move_front(&p, before, u);
        for (int round = 0; round < smoothing; round++, rounds++) {
            smooth(&p, u, rounds % 2);
            smooth(&p, u, !(rounds % 2));
        }
        steps[n] = describe(&p, u);
        const int64_t count = (int64_t)measure(&p, u).count[1];
        if (record_flips(&p, before, u, flipped)) {
            fewest = INT64_MAX;
            most = -1;
        }
        last_headway = count < fewest || count > most ? n : last_headway;
        fewest = count < fewest ? count : fewest;
        most = count > most ? count : most;
        if (n >= 2 && memcmp(u, before - p.voxels, p.voxels) == 0)
            steps[n].stop = memcmp(u, before, p.voxels) == 0 ? SEG_STOP_CONVERGED : SEG_STOP_CYCLE;
        else if (n - last_headway >= 8)
            steps[n].stop = SEG_STOP_CYCLE;
    }
    free(history);
    free(flipped);
    free(p.levels);
    free(p.region);
    return steps;
}

void free_reference(reference_step *steps, int iterations) {
    for (int n = 0; n <= iterations; n++)
        free(steps[n].mask);
    free(steps);
}
