/* From a file's axes to those of a series. */
#ifndef SEG_AXES_H
#define SEG_AXES_H

#include "array.h"

enum { SEG_C, SEG_X, SEG_Y, SEG_Z, SEG_T, SEG_SERIES_RANK };

/* Applies the options' `axes` and `slices`, and drops alpha. The array is left with the five axes
 * above, in that order, and its samples are moved only where no view would do. */
seg_status seg_arrange(seg_array *array, const seg_read_options *options, seg_io_error *error);

/* Moves the samples into the order of the axes, with no gaps, unless they lie so. */
seg_status seg_make_dense(seg_array *array, int threads, seg_io_error *error);

/* Before seg_arrange: whether a z axis, if the array gets one, is an axis that the file left
 * unnamed. */
bool seg_has_undeclared_depth(seg_array *array);

#endif
