/* Allocations from a context's allocator that end together, so that a failure leaks none. */
#ifndef SEG_HEAP_H
#define SEG_HEAP_H

#include "context.h"

typedef struct seg_heap {
    seg_allocator allocator;
    union seg_block_head *last;
} seg_heap;

seg_heap seg_new_heap(const seg_context *context);
void seg_release_heap(seg_heap *heap);

/* These two set the context's message when they return NULL. */
void *seg_take(seg_context *context, seg_heap *heap, int64_t count, size_t item_bytes);
void *seg_take_zeros(seg_context *context, seg_heap *heap, int64_t count, size_t item_bytes);
/* Gives one back early. It may be NULL. */
void seg_give(seg_heap *heap, void *memory);

/* Zeros for a result that the caller frees with seg_free, together with its heap. */
void *seg_new_result(seg_context *context, size_t bytes);
seg_heap *seg_heap_of(void *result);
/* Returns the result if `status` is SEG_OK, and else frees it. Either way `scratch` ends. */
void *seg_finish_result(void *result, seg_heap *scratch, seg_status status);

#define SEG_REQUIRE(memory)                                                                        \
    do {                                                                                           \
        const void *taken = (memory);                                                              \
        if (!taken)                                                                                \
            return SEG_ERROR_MEMORY;                                                               \
    } while (0)

#endif
