/* chan-vese voxel by voxel, as docs/chan-vese.md defines it. It takes the plan from the product,
 * and shares no rule with it. */
#ifndef CHAN_VESE_REFERENCE_H
#define CHAN_VESE_REFERENCE_H

#include "buffer.h"
#include "chan_vese/plan.h"

/* All arrays are dense, and those returned are to be freed. `roi` and `weights` may be NULL. */
uint16_t *reference_guide(const seg_image *image, const seg_image *roi, const double *weights,
                          const seg_plan *plan);

/* One round of local means on `guide`, from offsets of 0. Returns the unrounded levels. */
double *reference_flattened(const uint16_t *guide, const int64_t size[3], const seg_plan *plan);

typedef struct evolution {
    const int64_t *size;
    const uint16_t *guide;
    const seg_plan *plan;
    bool front_only;
    int64_t area_cost;
    int32_t mean[SEG_MAX_PHASES];
    uint8_t *phase;
} evolution;

/* The automatic start. */
void reference_start(evolution *run);
/* These two return whether anything changed. */
bool reference_update_means(evolution *run);
bool reference_iteration(evolution *run);
double reference_energy(const evolution *run);

#endif
