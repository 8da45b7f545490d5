#ifndef SEG_GAUSSIAN_H
#define SEG_GAUSSIAN_H

#include "context.h"

/* Four sigmas, as in SciPy. */
int32_t seg_gaussian_radius(double sigma);

/* From the middle on: radius + 1 weights of the Gaussian, and as many of its derivative. */
void seg_gaussian_weights(double sigma, double *weights);

/* The output is dense, and of floats. */
seg_status seg_queue_filter(seg_context *context, const seg_backend *backend, const int64_t size[3],
                            seg_view source, seg_view output, const seg_filter *filter);

#endif
