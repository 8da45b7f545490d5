/* Loops on the context's threads. Each item writes only what is its own, so order cannot matter. */
#ifndef SEG_SHARE_H
#define SEG_SHARE_H

#include "context.h"

/* `worker` is below seg_workers, and no two calls at a time have the same. */
typedef void seg_shared_work(const void *shared, int64_t item, int worker);

/* `item_cost` is roughly in voxels. */
int seg_workers(const seg_context *context, int64_t items, int64_t item_cost);

/* Fails only if it is interrupted. */
seg_status seg_share(seg_context *context, int64_t items, int64_t item_cost, seg_shared_work *work,
                     const void *shared);

#endif
