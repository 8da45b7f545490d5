#ifndef SEG_COVERAGE_H
#define SEG_COVERAGE_H

#include <segment/parts.h>

/* Checks that each voxel of an image of `size` lies in exactly one of `cores`, and that none of
 * those is empty or extends beyond the image. */
seg_status seg_check_coverage(seg_context *context, const int64_t size[3], const seg_extents *cores,
                              int32_t count);

#endif
