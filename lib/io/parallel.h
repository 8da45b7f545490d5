#ifndef SEG_IO_PARALLEL_H
#define SEG_IO_PARALLEL_H

#include "error.h"

/* Work on fewer bytes than this does not repay a thread. */
enum { SEG_ITEM_BYTES = 1 << 21 };

typedef seg_status seg_item_work(const void *shared, int64_t item, seg_io_error *error);

/* Does items 0 to `count` - 1, in the caller's locale. The failure that is returned is that of the
 * first item to have one, whatever the number of threads. */
seg_status seg_for_each(int threads, int64_t count, seg_item_work *work, const void *shared,
                        seg_io_error *error);

static inline int64_t seg_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t seg_parts_of(int64_t whole, int64_t part) {
    return (whole + part - 1) / part;
}

#endif
