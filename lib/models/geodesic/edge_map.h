/* Computes the edge map unless it is given, and finds where on it the balloon acts. */
#ifndef SEG_EDGE_MAP_H
#define SEG_EDGE_MAP_H

#include "job.h"

/* Sets the job's edge map and its plan. For a map to be computed, the last pass with totals must
 * have been the range. */
seg_status seg_prepare_edge_map(seg_context *context);

#endif
