/* The indicator function of a box is the 3D prefix sum of +1 and -1 at its eight corners. So the
 * cores cover the image exactly once if their corners and the negated ones of the image cancel, and
 * the first corner in scan order that does not cancel is a voxel with another coverage. */
#include "coverage.h"

#include <stdlib.h>

#include "heap.h"

typedef struct corner {
    int32_t position[3];
    int32_t sign;
} corner;

static int compare_corners(const void *first, const void *second) {
    const int32_t *a = ((const corner *)first)->position;
    const int32_t *b = ((const corner *)second)->position;
    const int axis = a[2] != b[2] ? 2 : a[1] != b[1] ? 1 : 0;
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

static void list_corners(const seg_extents *box, int sign, corner corners[8]) {
    for (int i = 0; i < 8; i++) {
        corners[i].sign = __builtin_parity((unsigned)i) ? -sign : sign;
        for (int axis = 0; axis < 3; axis++)
            corners[i].position[axis] = (int32_t)(i >> axis & 1 ? box->end : box->begin)[axis];
    }
}

static seg_status check_cancellation(seg_context *context, corner *corners, int64_t count) {
    qsort(corners, (size_t)count, sizeof *corners, compare_corners);
    int64_t excess = 0;
    for (int64_t i = 0; i < count; i++) {
        excess += corners[i].sign;
        if (excess == 0 || (i + 1 < count && compare_corners(&corners[i], &corners[i + 1]) == 0))
            continue;
        const int32_t *position = corners[i].position;
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "cores %s at voxel %d,%d,%d: they must cover each voxel exactly once",
                        excess > 0 ? "overlap" : "leave a gap", position[0], position[1],
                        position[2]);
    }
    return SEG_OK;
}

seg_status seg_check_coverage(seg_context *context, const int64_t size[3], const seg_extents *cores,
                              int32_t count) {
    if (!cores || count < 1)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "cores is NULL, or count is less than 1");
    for (int32_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            if (cores[i].begin[axis] < 0 || cores[i].begin[axis] >= cores[i].end[axis] ||
                cores[i].end[axis] > size[axis])
                return seg_fail(context, SEG_ERROR_ARGUMENT,
                                "cores[%d] is empty or extends beyond the image along %c", i,
                                "xyz"[axis]);
    seg_heap heap = seg_new_heap(context);
    const int64_t corner_count = 8 * (count + 1L);
    corner *corners = seg_take(context, &heap, corner_count, sizeof *corners);
    SEG_REQUIRE(corners);
    list_corners(&(seg_extents){.end = {size[0], size[1], size[2]}}, -1, corners);
    for (int32_t i = 0; i < count; i++)
        list_corners(&cores[i], 1, corners + 8 * (i + 1L));
    const seg_status status = check_cancellation(context, corners, corner_count);
    seg_release_heap(&heap);
    return status;
}
