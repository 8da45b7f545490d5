/* What one smoothing value means on voxels of any shape, and how much of it an image needs. */
#ifndef SEG_SMOOTHING_H
#define SEG_SMOOTHING_H

#include "image.h"

enum { SEG_MAX_BLUR = 8 };

/* The automatic value stays within these. The least blurs nothing, but still removes specks. */
#define SEG_LEAST_SMOOTHING 0.25
#define SEG_MOST_SMOOTHING 4.0

/* A Gaussian whose standard deviation is `smoothing` finest sides. */
void seg_plan_blur(const seg_box *box, const double sides[3], double smoothing, seg_blur blur[3]);

/* The factor by which a blur shrinks white noise. */
double seg_noise_gain(const seg_blur blur[3]);

/* The same for a blur of width `smoothing`, on white noise that has been blurred before by a
 * Gaussian of `correlation_width` finest sides. */
double seg_get_correlated_gain(const seg_box *box, const double sides[3], double correlation_width,
                               double smoothing);

/* The fraction of such noise that is measured with taps `lag` finest sides apart. */
double seg_get_lag_response(double correlation_width, int lag);

/* The least smoothing, in hundredths, whose gain is at most `gain`. */
double seg_smoothing_for_gain(const seg_box *box, const double sides[3], double correlation_width,
                              double gain);

/* The gain that suits this ratio of noise to contrast, where the rarest phase has this share. */
double seg_wanted_gain(double noise_ratio, double share);

void seg_plan_length_term(const double sides[3], double smoothing, seg_plan *plan);

#endif
