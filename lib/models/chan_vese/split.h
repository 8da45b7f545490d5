/* Divides a histogram into the phases that leave the least variance within them. */
#ifndef SEG_SPLIT_H
#define SEG_SPLIT_H

#include "job.h"

/* Holds only the bins that are not empty, in rising order. */
typedef struct seg_histogram {
    int bins;
    double count[SEG_BINS];
    double value[SEG_BINS];
} seg_histogram;

typedef struct seg_split {
    int phases; /* 1: there is no split */
    int first_bin[SEG_MAX_PHASES + 1];
    double mean[SEG_MAX_PHASES];
    double spread[SEG_MAX_PHASES]; /* the standard deviation */
    double share[SEG_MAX_PHASES];  /* of the voxels */
    double least_share;
    double contrast; /* the least step between means */
} seg_split;

double seg_histogram_total(const seg_histogram *histogram);
void seg_add_bin(seg_histogram *histogram, double count, double value);

/* The best split whose phases all differ by `min_contrast`. For two phases that is a peak of Otsu's
 * criterion: a few bright voxels in much noise make one of their own, though not the highest. There
 * are fewer phases if the bins are fewer. */
seg_split seg_find_split(const seg_histogram *histogram, int phases, double min_contrast);

/* Above `low`, and up to `high`. */
double seg_count_voxels_between(const seg_histogram *histogram, double low, double high);

/* Whether the voxels within an eighth of the contrast of the dividing level are at least half as
 * many as the foreground's. The mask then depends on that level more than on any edge. */
bool seg_has_ambiguous_threshold(const seg_histogram *histogram, const seg_split *split,
                                 int foreground_phase);

/* The standard deviation within the phases, pooled. */
double seg_get_within_stddev(const seg_split *split);

/* That over the contrast: 0.38 for Gaussian noise alone, and less the more distinct the phases are.
 */
double seg_get_overlap(const seg_split *split);

/* The standard deviation of a Gaussian whose central `fraction` is as wide as the narrowest such
 * part of the bins from `begin` to `end`. Edges and tails do not raise it. `fraction` is 0.25 or
 * 0.5. */
double seg_get_peak_stddev(const seg_histogram *histogram, int begin, int end, double fraction);

#endif
