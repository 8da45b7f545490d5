#ifndef SEG_TAUBIN_H
#define SEG_TAUBIN_H

#include "heap.h"

/* For a closed mesh whose vertices are still in voxels. */
seg_status seg_smooth_mesh(seg_context *context, seg_heap *scratch, int32_t rounds, seg_mesh *mesh);

#endif
