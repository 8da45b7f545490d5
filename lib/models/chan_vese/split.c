#include "split.h"

#include <math.h>
#include <string.h>

#include "platform.h"

/* Noise in a large phase can take up this many classes before a rare phase gets one. */
enum { SPARE_CLASSES = 4, MAX_CLASSES = SEG_MAX_PHASES + SPARE_CLASSES };

double seg_histogram_total(const seg_histogram *histogram) {
    double total = 0;
    for (int bin = 0; bin < histogram->bins; bin++)
        total += histogram->count[bin];
    return total;
}

void seg_add_bin(seg_histogram *histogram, double count, double value) {
    if (count > 0) {
        histogram->count[histogram->bins] = count;
        histogram->value[histogram->bins++] = value;
    }
}

double seg_count_voxels_between(const seg_histogram *histogram, double low, double high) {
    double count = 0;
    for (int bin = 0; bin < histogram->bins; bin++)
        count += histogram->value[bin] > low && histogram->value[bin] <= high
                     ? histogram->count[bin]
                     : 0;
    return count;
}

bool seg_has_ambiguous_threshold(const seg_histogram *histogram, const seg_split *split,
                                 int foreground_phase) {
    const double threshold = (split->mean[0] + split->mean[1]) / 2;
    const double count = seg_count_voxels_between(histogram, threshold - split->contrast / 8,
                                                  threshold + split->contrast / 8);
    return 2 * count >= split->share[foreground_phase] * seg_histogram_total(histogram);
}

double seg_get_within_stddev(const seg_split *split) {
    double variance = 0;
    for (int phase = 0; phase < split->phases; phase++)
        variance += split->share[phase] * split->spread[phase] * split->spread[phase];
    return sqrt(variance);
}

double seg_get_overlap(const seg_split *split) {
    return seg_get_within_stddev(split) / split->contrast;
}

double seg_get_peak_stddev(const seg_histogram *histogram, int begin, int end, double fraction) {
    double required = 0;
    for (int bin = begin; bin < end; bin++)
        required += fraction * histogram->count[bin];
    double min_width = INFINITY;
    double count = 0;
    for (int first = begin, last = begin; last < end; last++)
        for (count += histogram->count[last]; first <= last && count >= required; first++) {
            min_width = fmin(min_width, histogram->value[last] - histogram->value[first]);
            count -= histogram->count[first];
        }
    return min_width / (fraction < 0.5 ? 0.637 : 1.349);
}

/* Entry i covers the bins before i. */
typedef struct running_sums {
    double count[SEG_BINS + 1];
    double sum[SEG_BINS + 1];
} running_sums;

static double mean_of(const running_sums *sums, int begin, int end) {
    return (sums->sum[end] - sums->sum[begin]) / (sums->count[end] - sums->count[begin]);
}

/* Summed over the phases, this is largest where their variance is least. */
static double merit_of(const running_sums *sums, int begin, int end) {
    return (sums->sum[end] - sums->sum[begin]) * mean_of(sums, begin, end);
}

typedef struct bin_range {
    int begin;
    int end;
} bin_range;

static double merit_of_cut(const running_sums *sums, bin_range bins, int cut) {
    return cut > bins.begin && cut < bins.end
               ? merit_of(sums, bins.begin, cut) + merit_of(sums, cut, bins.end)
               : -INFINITY;
}

/* The highest peak of the merit among `cuts` that divides `bins` with `min_contrast`, or 0. */
static int find_best_cut(const running_sums *sums, bin_range bins, bin_range cuts,
                         double min_contrast) {
    double best_merit = -INFINITY;
    int best_cut = 0;
    double previous = merit_of_cut(sums, bins, cuts.begin - 1);
    double merit = merit_of_cut(sums, bins, cuts.begin);
    for (int cut = cuts.begin; cut < cuts.end; cut++) {
        const double next = merit_of_cut(sums, bins, cut + 1);
        if (merit > best_merit && merit >= previous && merit >= next &&
            mean_of(sums, cut, bins.end) - mean_of(sums, bins.begin, cut) >= min_contrast) {
            best_merit = merit;
            best_cut = cut;
        }
        previous = merit;
        merit = next;
    }
    return best_cut;
}

/* Returns the least step between neighbouring classes, and the class above it. */
static double least_step(const running_sums *sums, const int *first_bin, int classes, int *upper) {
    double least = INFINITY;
    for (int i = 1; i < classes; i++) {
        const double step = mean_of(sums, first_bin[i], first_bin[i + 1]) -
                            mean_of(sums, first_bin[i - 1], first_bin[i]);
        *upper = step < least ? i : *upper;
        least = fmin(step, least);
    }
    return least;
}

/* Joins the nearest classes until they are as many as the phases. Returns their least step. */
static double join_classes(const running_sums *sums, int *first_bin, int classes, int phases) {
    int upper = 1;
    for (; classes > phases; classes--) {
        least_step(sums, first_bin, classes, &upper);
        memmove(first_bin + upper, first_bin + upper + 1,
                (size_t)(classes - upper) * sizeof *first_bin);
    }
    return least_step(sums, first_bin, phases, &upper);
}

/* Dynamic programming: from the best merit of the bins before each end in `classes` - 1 classes to
 * that in `classes`, with where the last class then begins. */
static void add_class(const running_sums *sums, int bins, int classes, double *merit, int *begins) {
    for (int end = bins; end >= classes; end--) {
        merit[end] = -INFINITY;
        for (int begin = classes - 1; begin < end; begin++) {
            const double total = merit[begin] + merit_of(sums, begin, end);
            begins[end] = total > merit[end] ? begin : begins[end];
            merit[end] = total > merit[end] ? total : merit[end];
        }
    }
}

static void split_in_many(const running_sums *sums, int bins, int phases, double min_contrast,
                          seg_split *split) {
    double merit[SEG_BINS + 1] = {};
    int begins[MAX_CLASSES][SEG_BINS + 1] = {{0}};
    for (int end = 1; end <= bins; end++)
        merit[end] = merit_of(sums, 0, end);
    for (int classes = 2; classes <= phases + SPARE_CLASSES && classes <= bins; classes++) {
        add_class(sums, bins, classes, merit, begins[classes - 1]);
        int first_bin[MAX_CLASSES + 1] = {};
        first_bin[classes] = bins;
        for (int i = classes - 1; i > 0; i--)
            first_bin[i] = begins[i][first_bin[i + 1]];
        if (classes >= phases && join_classes(sums, first_bin, classes, phases) >= min_contrast) {
            split->phases = phases;
            memcpy(split->first_bin, first_bin, (size_t)phases * sizeof *first_bin);
            return;
        }
    }
}

static void describe(const seg_histogram *histogram, const running_sums *sums, seg_split *split) {
    split->first_bin[split->phases] = histogram->bins;
    split->least_share = 1;
    for (int phase = 0; phase < split->phases; phase++) {
        const int begin = split->first_bin[phase];
        const int end = split->first_bin[phase + 1];
        const double count = sums->count[end] - sums->count[begin];
        const double mean = mean_of(sums, begin, end);
        double squares = 0;
        for (int bin = begin; bin < end; bin++)
            squares += histogram->count[bin] * (histogram->value[bin] - mean) *
                       (histogram->value[bin] - mean);
        split->mean[phase] = mean;
        split->share[phase] = count / sums->count[histogram->bins];
        split->spread[phase] = sqrt(squares / count);
        split->least_share = fmin(split->least_share, split->share[phase]);
        if (phase > 0 && (phase == 1 || mean - split->mean[phase - 1] < split->contrast))
            split->contrast = mean - split->mean[phase - 1];
    }
}

/* Partial-volume voxels fill the valley between two phases' peaks, so a class of them has no
 * quarter that is denser than both its ends. */
static bool has_peak(const seg_histogram *histogram, int begin, int end) {
    const double low = (histogram->value[begin - 1] + histogram->value[begin]) / 2;
    const double high = (histogram->value[end - 1] + histogram->value[end]) / 2;
    double counts[4] = {};
    for (int bin = begin; bin < end; bin++)
        counts[(int)(4 * (histogram->value[bin] - low) / (high - low))] += histogram->count[bin];
    return end - begin < 8 || fmax(counts[1], counts[2]) > fmin(counts[0], counts[3]) * 1.5;
}

static bool has_peakless_class(const seg_histogram *histogram, const seg_split *split) {
    for (int phase = 1; phase + 1 < split->phases; phase++)
        if (!has_peak(histogram, split->first_bin[phase], split->first_bin[phase + 1]))
            return true;
    return false;
}

/* Otsu's criterion spends a class on the edges of a common phase before it spends one on a rare
 * phase. This makes `split` from `fewer`, which has one phase less, and a class beyond its darkest
 * or brightest phase, if that lies about as far from its neighbor as the classes of `split` did. */
static void replace_peakless_class(const seg_histogram *histogram, const running_sums *sums,
                                   const seg_split *fewer, double min_contrast, seg_split *split) {
    const double min_step = fmax(0.8 * split->contrast, min_contrast);
    double max_gain = 0;
    for (int end = 0; end < 2; end++) {
        const int phase = end * seg_clamp(fewer->phases - 1, 0, SEG_MAX_PHASES - 2);
        const bin_range bins = {seg_max(fewer->first_bin[phase], 0), fewer->first_bin[phase + 1]};
        int middle = bins.begin;
        while (middle + 1 < bins.end && histogram->value[middle] < fewer->mean[phase])
            middle++;
        const bin_range tail = {end == 0 ? bins.begin : middle, end == 0 ? middle : bins.end};
        const int cut = find_best_cut(sums, bins, tail, min_step);
        if (cut == 0)
            continue;
        const double gain = merit_of_cut(sums, bins, cut) - merit_of(sums, bins.begin, bins.end);
        if (gain > max_gain) {
            max_gain = gain;
            for (int i = 0; i < split->phases; i++)
                split->first_bin[i] = i == phase + 1 ? cut : fewer->first_bin[i - (i > phase)];
        }
    }
    describe(histogram, sums, split);
}

static seg_split split_by_variance(const seg_histogram *histogram, const running_sums *sums,
                                   int phases, double min_contrast) {
    const int bins = histogram->bins;
    seg_split split = {.phases = 1};
    if (phases > 2 && bins > 2) {
        split_in_many(sums, bins, phases < bins ? phases : bins, min_contrast, &split);
    } else if (phases > 1 && bins > 1) {
        split.first_bin[1] =
            find_best_cut(sums, (bin_range){0, bins}, (bin_range){1, bins}, min_contrast);
        split.phases += split.first_bin[1] > 0;
    }
    if (bins > 0)
        describe(histogram, sums, &split);
    return split;
}

seg_split seg_find_split(const seg_histogram *histogram, int phases, double min_contrast) {
    running_sums sums = {{0}, {0}};
    for (int bin = 0; bin < histogram->bins; bin++) {
        sums.count[bin + 1] = sums.count[bin] + histogram->count[bin];
        sums.sum[bin + 1] = sums.sum[bin] + histogram->count[bin] * histogram->value[bin];
    }
    seg_split split = split_by_variance(histogram, &sums, phases, min_contrast);
    if (!has_peakless_class(histogram, &split))
        return split;
    seg_split fewer = split_by_variance(histogram, &sums, 2, 0);
    for (int count = 3; count < split.phases; count++) {
        seg_split next = split_by_variance(histogram, &sums, count, 0);
        if (has_peakless_class(histogram, &next))
            replace_peakless_class(histogram, &sums, &fewer, 0, &next);
        fewer = next;
    }
    replace_peakless_class(histogram, &sums, &fewer, min_contrast, &split);
    return split;
}
