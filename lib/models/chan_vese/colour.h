/* Finds the direction in colour space along which an image's phases differ. For two phases, Chan
 * and Vese's model of vector images depends on nothing else. */
#ifndef SEG_COLOUR_H
#define SEG_COLOUR_H

#include "job.h"

bool seg_finds_colour_axis(const seg_options *options, const seg_image *image);

/* Of the samples, and of the vectors that are computed behind them. */
size_t seg_colour_bytes(const seg_job *job);

/* Sets the context's channel weights. `low` and `high` bound the sum of a voxel's channels. */
seg_status seg_find_colour_axis(seg_context *context, double low, double high);

#endif
