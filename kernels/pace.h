/* A front moves a voxel an iteration along the finest axis. Along a coarser one it rests in some
 * iterations, and so covers the same distance. */
#ifndef SEG_PACE_H
#define SEG_PACE_H

#include "platform.h"

/* Sides are in 1/1024 of the finest, and count up to 64 of those. */
constexpr int SEG_FINEST_SIDE = 1024;
constexpr int SEG_MOST_PERIOD = 64;

/* A bit for each axis along which the front moves in this iteration. */
SEG_RULE int seg_open_axes(const seg_job *job, int64_t iteration) {
    int axes = 0;
    SEG_UNROLL
    for (int axis = 0; axis < 3; axis++)
        if (job->pace[axis] == SEG_FINEST_SIDE ||
            (iteration + 1) * SEG_FINEST_SIDE % job->pace[axis] < SEG_FINEST_SIDE)
            axes |= 1 << axis;
    return axes;
}

#endif
