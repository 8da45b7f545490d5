/* What a thread counts during a pass. */
#ifndef SEG_TALLY_H
#define SEG_TALLY_H

#include "bins.h"

typedef struct seg_tally {
    int64_t value[SEG_TALLY_VALUES];
    seg_bins *bins;
} seg_tally;

SEG_RULE int64_t seg_merge_identity(seg_merge merge) {
    return merge == SEG_MERGE_MAX ? INT64_MIN : 0;
}

SEG_RULE int64_t seg_merge_values(seg_merge merge, int64_t a, int64_t b) {
    return merge != SEG_MERGE_MAX ? a + b : a > b ? a : b;
}

SEG_RULE seg_tally seg_empty_tally(seg_merge merge, seg_bins *bins) {
    seg_tally tally;
    for (int i = 0; i < SEG_TALLY_VALUES; i++)
        tally.value[i] = seg_merge_identity(merge);
    tally.bins = bins;
    return tally;
}

#endif
