/* A rim is the voxels of a core that lie within an iteration's reach of another part: a slab for
 * each such face, with each voxel's phase and, where objects are kept apart, its owner. */
#ifndef SEG_RIM_H
#define SEG_RIM_H

#include "job.h"

size_t seg_rim_bytes(const seg_job *job, int reach);
void seg_write_rim(const seg_job *job, int reach, const seg_word *mask, void *rim);

/* Copies what the job needs of another's rim into its halo. */
void seg_read_rim(const seg_job *job, int reach, const void *rim, seg_word *mask);

#endif
