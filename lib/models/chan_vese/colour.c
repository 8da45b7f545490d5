/* The colours of a scatter of voxels are clustered: a cluster is cut across its principal axis
 * until there is one a phase, and k-means settles them after each cut. */
#include "colour.h"

#include "chan_vese/samples.h"
#include "context.h"
#include "discriminant.h"
#include "survey.h"

enum {
    FEWEST_SAMPLES = 1 << 11,
    MOST_SAMPLES = 1 << 14,
    VOXELS_PER_SAMPLE = 512,
    MOST_VALUES = 1 << 21
};
enum { POWER_STEPS = 8, K_MEANS_STEPS = 8, AXIS_STEPS = 200, STAINS = 3 };

/* The clusters' centres, then two vectors to work in. */
enum { AXIS = SEG_MAX_PHASES, SPARE, VECTORS };

/* A sample is its cluster's number and then its channels. */
typedef struct palette {
    double *samples;
    int count;
    int channels;
    int clusters;
    double *vector[VECTORS];
} palette;

bool seg_finds_colour_axis(const seg_options *options, const seg_image *image) {
    return image->channels > 1 && !options->channel_weights && isnan(options->level);
}

static int sample_count(int64_t voxels, int channels) {
    const int64_t share = voxels / VOXELS_PER_SAMPLE;
    const int wanted =
        seg_min(share > MOST_SAMPLES ? MOST_SAMPLES : seg_max((int)share, FEWEST_SAMPLES),
                MOST_VALUES / channels);
    return voxels < wanted ? (int)voxels : wanted / 8 * 8; /* whole sets of mirror images */
}

static size_t bytes_for(int samples, int channels) {
    return (size_t)(samples + VECTORS) * (size_t)(channels + 1) * sizeof(double);
}

size_t seg_colour_bytes(const seg_job *job) {
    const int32_t *size = job->box.image_size;
    return bytes_for(sample_count((int64_t)size[0] * size[1] * size[2], job->source.channels),
                     job->source.channels);
}

static double *sample_at(const palette *all, int index) {
    return all->samples + (ptrdiff_t)index * (all->channels + 1);
}

/* 1 or 0. As a factor it spares a branch that no processor can predict. */
static double share_in(const double *sample, int cluster) {
    return (int)sample[0] == cluster;
}

static double sum_of(const palette *all, const double *colour) {
    double sum = 0;
    for (int channel = 0; channel < all->channels; channel++)
        sum += colour[channel];
    return sum;
}

/* Of a - b, along `axis`. */
static double along(const palette *all, const double *axis, const double *a, const double *b) {
    double sum = 0;
    for (int channel = 0; channel < all->channels; channel++)
        sum += axis[channel] * (a[channel] - b[channel]);
    return sum;
}

static double squared_distance(const palette *all, const double *a, const double *b) {
    double sum = 0;
    for (int channel = 0; channel < all->channels; channel++)
        sum += (a[channel] - b[channel]) * (a[channel] - b[channel]);
    return sum;
}

static void add_difference(const palette *all, double *to, double factor, const double *a,
                           const double *b) {
    for (int channel = 0; channel < all->channels; channel++)
        to[channel] += factor * (a[channel] - b[channel]);
}

static void clear(const palette *all, double *vector) {
    memset(vector, 0, (size_t)all->channels * sizeof *vector);
}

/* Makes the sizes of the elements sum to 1. Returns false for a zero vector. */
static bool normalise(const palette *all, const double *vector, double *to) {
    double size = 0;
    for (int channel = 0; channel < all->channels; channel++)
        size += fabs(vector[channel]);
    for (int channel = 0; size > 0 && channel < all->channels; channel++)
        to[channel] = vector[channel] / size;
    return size > 0;
}

/* Overlays and margins are rare samples that lie wholly at an end of the range. They would draw the
 * axis toward black or white, so they are emptied. In a noise-free image, where most samples
 * repeat, they are a phase like any other. */
static void drop_constant_samples(palette *all, double low, double high) {
    const double tolerance = (high - low) * 0x1p-20;
    int counts[2] = {};
    int repeat_count = 0;
    for (int round = 0; round < 2; round++) {
        double previous = NAN;
        for (int i = 0; i < all->count; i++) {
            double *sample = sample_at(all, i);
            const double value = sum_of(all, sample + 1) / sample[0] * 32;
            const int end = value >= high - tolerance;
            const bool is_at_end = end == 1 || value <= low + tolerance;
            if (round == 1 && is_at_end && 8 * counts[end] < all->count)
                sample[0] = 0;
            counts[end] += round == 0 && is_at_end;
            repeat_count += value == previous;
            previous = value;
        }
        if (counts[0] + counts[1] == 0 || 4 * repeat_count > all->count)
            return;
    }
}

/* Puts the samples that hold any voxel into cluster 0, as means scaled so that no square overflows.
 */
static void take_means(palette *all) {
    int kept = 0;
    double largest = 0;
    for (int i = 0; i < all->count; i++) {
        const double *sample = sample_at(all, i);
        const double voxels = sample[0];
        if (voxels == 0)
            continue;
        double *to = sample_at(all, kept++);
        to[0] = 0;
        for (int channel = 1; channel <= all->channels; channel++) {
            to[channel] = sample[channel] / voxels;
            largest = fabs(to[channel]) > largest ? fabs(to[channel]) : largest;
        }
    }
    all->count = kept;
    for (int i = 0; largest > 0 && i < kept * (all->channels + 1); i++)
        all->samples[i] /= largest;
}

/* An empty cluster keeps its centre. */
static void find_centres(palette *all) {
    int members[SEG_MAX_PHASES] = {};
    for (int i = 0; i < all->count; i++) {
        const double *sample = sample_at(all, i);
        double *centre = all->vector[(int)sample[0]];
        if (members[(int)sample[0]]++ == 0)
            clear(all, centre);
        for (int channel = 0; channel < all->channels; channel++)
            centre[channel] += sample[1 + channel];
    }
    for (int cluster = 0; cluster < all->clusters; cluster++)
        for (int channel = 0; members[cluster] > 0 && channel < all->channels; channel++)
            all->vector[cluster][channel] /= members[cluster];
}

/* Each cluster's sum of squared distances from its centre. Returns their total. */
static double measure_scatter(const palette *all, double squares[SEG_MAX_PHASES]) {
    double total = 0;
    memset(squares, 0, SEG_MAX_PHASES * sizeof *squares);
    for (int i = 0; i < all->count; i++) {
        const double *sample = sample_at(all, i);
        const double distance = squared_distance(all, sample + 1, all->vector[(int)sample[0]]);
        squares[(int)sample[0]] += distance;
        total += distance;
    }
    return total;
}

static void settle(palette *all) {
    for (int step = 0, moved = all->count; step < K_MEANS_STEPS && moved > all->count / 256;
         step++) {
        find_centres(all);
        moved = 0;
        for (int i = 0; i < all->count; i++) {
            double *sample = sample_at(all, i);
            double least = INFINITY;
            int nearest = 0;
            for (int cluster = 0; cluster < all->clusters; cluster++) {
                const double distance = squared_distance(all, sample + 1, all->vector[cluster]);
                nearest += (distance < least) * (cluster - nearest);
                least = distance < least ? distance : least;
            }
            moved += (int)sample[0] != nearest;
            sample[0] = nearest;
        }
    }
}

/* Power iteration, from the member farthest out. */
static void find_principal_axis(palette *all, int cluster) {
    const double *centre = all->vector[cluster];
    double *axis = all->vector[AXIS];
    double *next = all->vector[SPARE];
    const double *farthest = centre;
    double greatest = 0;
    for (int i = 0; i < all->count; i++) {
        const double *sample = sample_at(all, i);
        const double distance =
            share_in(sample, cluster) * squared_distance(all, sample + 1, centre);
        farthest = distance > greatest ? sample + 1 : farthest;
        greatest = distance > greatest ? distance : greatest;
    }
    clear(all, next);
    add_difference(all, next, 1, farthest, centre);
    double squares = 0;
    for (int step = 0; step < POWER_STEPS && normalise(all, next, axis); step++) {
        const double before = squares;
        clear(all, next);
        const double length = squared_distance(all, axis, next);
        squares = 0;
        for (int i = 0; i < all->count; i++) {
            const double *sample = sample_at(all, i);
            const double distance =
                share_in(sample, cluster) * along(all, axis, sample + 1, centre);
            add_difference(all, next, distance, sample + 1, centre);
            squares += distance * distance;
        }
        squares /= length;
        if (squares < 1.01 * before)
            break;
    }
}

/* Fails if each cluster is one colour. */
static bool cut_widest_cluster(palette *all) {
    double squares[SEG_MAX_PHASES];
    measure_scatter(all, squares);
    int widest = 0;
    for (int cluster = 1; cluster < all->clusters; cluster++)
        widest = squares[cluster] > squares[widest] ? cluster : widest;
    if (squares[widest] < 1e-20) /* the rounding of a centre */
        return false;
    find_principal_axis(all, widest);
    for (int i = 0; i < all->count; i++) {
        double *sample = sample_at(all, i);
        const bool is_beyond = along(all, all->vector[AXIS], sample + 1, all->vector[widest]) > 0;
        sample[0] += share_in(sample, widest) * (is_beyond * (all->clusters - widest));
    }
    all->clusters++;
    settle(all);
    return true;
}

/* The least distance along the axis between two centres. `pair` gets those, the higher first. */
static double narrowest_gap(const palette *all, const double *axis, int pair[2]) {
    double least = INFINITY;
    for (int a = 0; a < all->clusters; a++)
        for (int b = 0; b < a; b++) {
            const double gap = along(all, axis, all->vector[a], all->vector[b]);
            if (fabs(gap) < least) {
                least = fabs(gap);
                pair[0] = gap >= 0 ? a : b;
                pair[1] = gap >= 0 ? b : a;
            }
        }
    return least;
}

/* From the line through each two centres, the axis leans again and again toward the pair that it
 * parts least. The axis with the widest such gap is kept. */
static void part_clusters(palette *all, double *best) {
    double *axis = all->vector[AXIS];
    double *zero = all->vector[SPARE];
    double widest = 0;
    clear(all, zero);
    for (int start = 0; start < all->clusters * all->clusters; start++) {
        int pair[2] = {start / all->clusters, start % all->clusters};
        const int steps = pair[0] <= pair[1] ? 0 : all->clusters == 2 ? 1 : AXIS_STEPS;
        clear(all, axis);
        for (int step = 0; step < steps; step++) {
            add_difference(all, axis, 1, all->vector[pair[0]], all->vector[pair[1]]);
            const double gap =
                narrowest_gap(all, axis, pair) / sqrt(squared_distance(all, axis, zero));
            if (gap > widest && normalise(all, axis, best))
                widest = gap;
        }
    }
}

static int largest_cluster(const palette *all) {
    int members[SEG_MAX_PHASES] = {};
    int largest = 0;
    for (int i = 0; i < all->count; i++)
        members[(int)sample_at(all, i)[0]]++;
    for (int cluster = 1; cluster < all->clusters; cluster++)
        largest = members[cluster] > members[largest] ? cluster : largest;
    return largest;
}

static double cosine_at(const palette *all, const double *corner, const double *a,
                        const double *b) {
    const double to_a = squared_distance(all, corner, a);
    const double to_b = squared_distance(all, corner, b);
    return (to_a + to_b - squared_distance(all, a, b)) / (2 * sqrt(to_a * to_b));
}

/* How many of the clusters that stand out are shades of this one's colour, itself included. */
static int count_shades(const palette *all, const double *background, double least, int cluster) {
    int shades = 0;
    for (int other = 0; other < all->clusters; other++)
        shades += squared_distance(all, all->vector[other], background) > least &&
                  cosine_at(all, background, all->vector[cluster], all->vector[other]) > 0.9;
    return shades;
}

/* Two phases would part one stain from the background and all other stains. If several stand out
 * from the commonest colour, and not in opposite ways, the axis takes them in alike. */
static void take_in_other_stains(palette *all, double *best) {
    while (all->clusters < 1 + STAINS && cut_widest_cluster(all))
        continue;
    const double *background = all->vector[largest_cluster(all)];
    double squares[SEG_MAX_PHASES];
    double least = 6 * measure_scatter(all, squares) / seg_max(all->count, 1);
    double distance[1 + STAINS] = {};
    for (int cluster = 0; cluster < all->clusters; cluster++) {
        distance[cluster] = squared_distance(all, all->vector[cluster], background);
        least = fmax(least, distance[cluster] / 9);
    }
    double *axis = all->vector[AXIS];
    int stains = 0;
    clear(all, axis);
    for (int cluster = 0; cluster < all->clusters; cluster++)
        if (distance[cluster] > least) {
            const int shades = count_shades(all, background, least, cluster);
            add_difference(all, axis, 1 / (shades * distance[cluster]), all->vector[cluster],
                           background);
            stains++;
        }
    double *tip = all->vector[SPARE];
    for (int channel = 0; channel < all->channels; channel++)
        tip[channel] = background[channel] + axis[channel];
    for (int cluster = 0; cluster < all->clusters; cluster++)
        if (distance[cluster] > least &&
            cosine_at(all, background, tip, all->vector[cluster]) < 0.3)
            return;
    if (stains > 1)
        normalise(all, axis, best);
}

/* Between colours of equal brightness noise would decide, so there the commonest counts as dark. */
static bool points_to_bright(const palette *all, const double *axis) {
    if (fabs(sum_of(all, axis)) > 0.02)
        return sum_of(all, axis) > 0;
    const double *commonest = all->vector[largest_cluster(all)];
    double lead = 0;
    for (int cluster = 0; cluster < all->clusters; cluster++)
        lead += along(all, axis, all->vector[cluster], commonest);
    return lead >= 0;
}

static void fit_axis(palette *all, int phases, double *weights) {
    take_means(all);
    find_centres(all);
    while (all->clusters < phases && cut_widest_cluster(all))
        continue;
    for (int channel = 0; channel < all->channels; channel++)
        weights[channel] = 1.0 / all->channels;
    part_clusters(all, weights);
    if (phases == 2)
        take_in_other_stains(all, weights);
}

/* Compiled apart for three channels, whose loops then unroll. */
__attribute__((flatten)) static void fit_rgb_axis(palette *all, int phases, double *weights) {
    palette own = *all;
    own.channels = 3;
    fit_axis(&own, phases, weights);
    *all = own;
}

seg_status seg_find_colour_axis(seg_context *context, double low, double high) {
    seg_job *job = &context->run.job;
    job->plan.guide.low = low;
    job->plan.guide.high = high;
    palette all = {.channels = job->source.channels, .clusters = 1};
    all.count = sample_count(seg_bounds_voxels(&job->plan.bounds), all.channels);
    void *samples = nullptr;
    SEG_TRY(seg_gather_samples(context, SEG_PASS_sample_colours, all.count,
                               (size_t)(all.channels + 1) * sizeof(double), VECTORS, &samples));
    all.samples = samples;
    for (int i = 0; i < VECTORS; i++) {
        all.vector[i] = sample_at(&all, all.count + i);
        clear(&all, all.vector[i]);
    }
    drop_constant_samples(&all, low, high);
    double *weights = context->channel_weights;
    (all.channels == 3 ? fit_rgb_axis : fit_axis)(&all, context->run.options.phases, weights);
    const seg_color_samples colors = {all.samples + 1, all.channels + 1, all.count, all.channels};
    const bool is_oriented =
        (context->run.options.phases == 2 && seg_find_discriminant(&colors, weights)) ||
        points_to_bright(&all, weights);
    /* Short binary fractions make the weighted sums of whole samples exact. */
    const double scale = is_oriented ? 0x1p18 : -0x1p18;
    for (int channel = 0; channel < all.channels; channel++)
        weights[channel] = round(weights[channel] * scale) * 0x1p-18;
    return SEG_OK;
}
