/* Estimates the range of an object's intensities from what lies around its seeds. */
#ifndef SEG_SEED_RANGE_H
#define SEG_SEED_RANGE_H

#include "job.h"

/* In the image's units. It stays as it is if no seed lies in the region. Needs the job's levels,
 * and uses its masks as scratch. */
seg_status seg_estimate_range(seg_context *context, double range[2]);

#endif
