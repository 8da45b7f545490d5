/* Jobs in which each slice is a 2D image of its own. */
#ifndef SEG_PER_SLICE_H
#define SEG_PER_SLICE_H

#include <segment/segment.h>

/* A job's views and options, narrowed to one slice. The options point into it. */
typedef struct seg_slice {
    seg_image image;
    seg_image start_mask;
    seg_image roi;
    seg_image edge_map;
    seg_options options;
} seg_slice;

void seg_take_slice(const seg_image *image, const seg_options *options, int64_t z,
                    seg_slice *slice);
seg_image seg_slice_of(const seg_image *image, int64_t z);

/* Adds a slice's result to that of the slices before. */
void seg_merge_results(seg_result *all, const seg_result *slice);

#endif
