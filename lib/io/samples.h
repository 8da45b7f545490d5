/* Changes to samples once they are read. */
#ifndef SEG_IO_SAMPLES_H
#define SEG_IO_SAMPLES_H

#include "array.h"

void seg_swap_bytes(void *samples, size_t size, int64_t count);

float seg_half_to_float(uint16_t half);
/* For an array that was read as SEG_UINT16. */
seg_status seg_widen_halves(seg_array *array, int threads, seg_io_error *error);

/* A slope of 0, or either value not finite, means that there is no scale. */
seg_status seg_scale_samples(seg_array *array, double slope, double offset, int threads,
                             seg_io_error *error);

/* Converts `count` numbers from `*text`, and moves that past them. */
seg_status seg_parse_samples(const char **text, seg_type type, void *to, int64_t count,
                             seg_io_error *error);

#endif
