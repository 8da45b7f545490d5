/* morph-chan-vese as docs/morph-chan-vese.md states it: a byte a voxel, every sum taken afresh, the
 * data term in exact integers. It shares no code with the library. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include "support.h"

typedef struct reference_step {
    uint8_t *mask;
    int64_t foreground_voxels;
    seg_stop stop; /* what a run without a fixed count would say here */
} reference_step;

/* Steps 0 to `iterations`. Views are on the host, and the weights are whole numbers. */
reference_step *run_reference(const seg_image *image, const seg_options *options, int iterations);
void free_reference(reference_step *steps, int iterations);

#endif
