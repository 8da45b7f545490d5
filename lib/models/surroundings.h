/* What 16-bit or narrower levels a start covers. The job's masks serve as scratch. */
#ifndef SEG_SURROUNDINGS_H
#define SEG_SURROUNDINGS_H

#include "chan_vese/split.h"
#include "seeds.h"

typedef struct seg_covered {
    seg_histogram histogram; /* empty if the start lies outside the region */
    double bin_width;        /* a bin's value is its lowest level */
    double lowest;
    double highest;
} seg_covered;

/* With `widened`, each seed counts as a ball of over a hundred voxels, and else as its centre. */
seg_status seg_look_at_start(seg_context *context, seg_start_part part, seg_view levels,
                             bool widened, seg_covered *covered);

#endif
