/* Cuts the image into the blocks in which the guide is made. Their size never changes a level. */
#ifndef SEG_BLOCKS_H
#define SEG_BLOCKS_H

#include "context.h"

/* Queues the pass that the job's plan describes. The job may be a variant of the context's. */
seg_status seg_queue_guide(seg_context *context, seg_job *job);

#endif
