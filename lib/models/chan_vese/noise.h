/* Estimates the noise from the guide, which must not be blurred yet. */
#ifndef SEG_NOISE_H
#define SEG_NOISE_H

#include "survey.h"

/* Sets `survey->noise` as for white noise. */
seg_status seg_measure_white_noise(seg_context *context, seg_survey *survey);

/* A fine, clean pattern measures as noise. But noise cannot far exceed the variation within the
 * phases, so this lowers `survey->noise` to that if it does. */
void seg_discount_clean_pattern(seg_survey *survey);

/* That, unless the noise is coarsely quantized. Also detects spatially correlated noise. */
seg_status seg_refine_noise(seg_context *context, seg_survey *survey);

/* Whether the histogram's skewness and kurtosis are those of noise alone. */
bool seg_is_gaussian(const seg_histogram *histogram);

/* False for a mask or a phantom, whose voxels differ from their neighbors only at edges. */
seg_status seg_detect_noise(seg_context *context, bool *is_noisy);

#endif
