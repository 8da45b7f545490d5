/* The voxels that can be nearest to a voxel on the other side of a mask, on a sheared grid. */
#ifndef SEG_BOUNDARY_H
#define SEG_BOUNDARY_H

#include "objects.h"

/* The values of the boundary's spans. */
enum { SEG_BOUNDARY_BACKGROUND = 1, SEG_BOUNDARY_FOREGROUND = 2 };

/* For 2D objects, only voxels in the same slice count. */
seg_status seg_find_boundary(seg_context *context, seg_heap *heap, const seg_object_set *set,
                             seg_spans *boundary);

#endif
