/* What the models share that move one front over the image's own levels. */
#ifndef SEG_FRONT_H
#define SEG_FRONT_H

#include "context.h"
#include "levels.h"
#include "seeds.h"

/* The levels are the source itself where that can be. */
void seg_lay_out_levels(const seg_image *image, seg_job *job, seg_carver *memory);

/* Queues the passes that make the job's region and levels, and the robust range if need be. */
seg_status seg_queue_levels(seg_context *context, const seg_job *job, bool needs_range);

seg_status seg_start_front(seg_context *context);
seg_partition seg_front_partition(const seg_job *job, const seg_state *state, int32_t iterations);

/* A message about the options that weigh and choose phases, for the models that have no phases. */
const char *seg_find_phase_option(const seg_options *options);

#endif
