/* Measures an image's noise and contrast, by making guides of it until one shows its phases
 * clearly. */
#ifndef SEG_SURVEY_H
#define SEG_SURVEY_H

#include "range.h"
#include "shading.h"
#include "split.h"

/* The least contrast of an image that is not empty, in deviations of the smoothed noise. */
#define SEG_MIN_CONTRAST 3.5

/* All in levels of the guide. */
typedef struct seg_survey {
    double sides[3];
    double noise;             /* before smoothing */
    double correlation_width; /* of the Gaussian that makes white noise like this one, in voxels */
    bool has_noise_plateau;   /* without one, that width is only a trial */
    double quantization_step; /* the least distance between two bins that are not empty */
    bool is_noise_free;       /* set only where an artifact was suspected */
    double contrast;          /* as last seen; 0 if the noise has hidden it so far */
    double smoothing;         /* of the guide as it stands, which the rest describes */
    double residual_noise;
    double gain; /* residual_noise over noise */
    seg_lighting lighting;
    bool is_shading_rejected;
    seg_histogram histogram;
    uint16_t samples[SEG_MAX_GUIDE_SAMPLES]; /* of the guide, at seg_sample_position */
} seg_survey;

/* The values that become the levels, and whether voxels at or beyond each end are excluded. */
typedef struct seg_guide_range {
    double limits[2];
    bool is_excluded[2];
} seg_guide_range;

/* The contrast that stands so many deviations clear of the noise, and of what the shading left. */
double seg_least_contrast(const seg_survey *survey, double deviations);

/* Of the voxels whose values lie within `limits`. */
seg_status seg_find_robust_range(seg_context *context, seg_range limits, seg_range *range);

/* Makes a guide with no smoothing, and measures its histogram and its noise as if that were white.
 */
seg_status seg_begin_survey(seg_context *context, const seg_guide_range *range, seg_survey *survey);

/* Removes the shading, refines the noise, and leaves the guide with the smoothing that it needs. */
seg_status seg_finish_survey(seg_context *context, seg_survey *survey);

/* Both, for a model that assumes white noise and even light. */
seg_status seg_survey_image(seg_context *context, double low, double high, seg_survey *survey);

/* Both make the guide anew. The second also evens its light and takes its histogram. */
seg_status seg_blur_guide(seg_context *context, double smoothing, seg_survey *survey);
seg_status seg_make_guide(seg_context *context, double smoothing, seg_survey *survey);

/* Runs a pass that samples, and brings its samples to the host with room for `spare` more. They
 * last until the next call. */
seg_status seg_gather_samples(seg_context *context, seg_pass_id id, int64_t count,
                              size_t sample_bytes, int spare, void **samples);

#endif
