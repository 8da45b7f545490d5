/* Fits light that changes slowly across the whole image, such as a ramp or vignetting. */
#ifndef SEG_SHADING_H
#define SEG_SHADING_H

#include "job.h"

enum { SEG_MAX_GUIDE_SAMPLES = 2048 };

int seg_guide_sample_count(const seg_bounds *bounds);

typedef struct seg_lighting {
    seg_shading shading;
    double error; /* how many levels of the true shading may be left */
    double span;  /* of its levels */
} seg_lighting;

/* `samples` are the guide's. If a shading explains much of the variance that the phases leave, this
 * sets `lighting` and removes the shading from `samples`. */
void seg_fit_shading(const seg_plan *plan, uint16_t *samples, int phases, double quantization_step,
                     seg_lighting *lighting);

/* Of the samples that have a level. */
int seg_median_level(const uint16_t *samples, int count);

#endif
