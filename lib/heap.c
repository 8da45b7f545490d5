#include "heap.h"

#include <string.h>

typedef union seg_block_head {
    union seg_block_head *before;
    seg_heap heap; /* of a result */
    max_align_t alignment;
} seg_block_head;

seg_heap seg_new_heap(const seg_context *context) {
    return (seg_heap){.allocator = context->options.allocator};
}

static seg_block_head *allocate(seg_context *context, size_t bytes) {
    const seg_allocator *allocator = &context->options.allocator;
    seg_block_head *head = allocator->allocate(allocator->user, sizeof *head + bytes);
    if (!head)
        seg_fail(context, SEG_ERROR_MEMORY, "out of host memory: a result needs %.1f MB more",
                 (double)bytes / 1e6);
    return head;
}

void *seg_take(seg_context *context, seg_heap *heap, int64_t count, size_t item_bytes) {
    seg_block_head *head = allocate(context, (size_t)count * item_bytes);
    if (!head)
        return nullptr;
    head->before = heap->last;
    heap->last = head;
    return head + 1;
}

void *seg_take_zeros(seg_context *context, seg_heap *heap, int64_t count, size_t item_bytes) {
    void *memory = seg_take(context, heap, count, item_bytes);
    return memory ? memset(memory, 0, (size_t)count * item_bytes) : nullptr;
}

void seg_give(seg_heap *heap, void *memory) {
    for (seg_block_head **link = &heap->last; *link; link = &(*link)->before) {
        seg_block_head *head = *link;
        if (head + 1 == memory) {
            *link = head->before;
            heap->allocator.release(heap->allocator.user, head);
            return;
        }
    }
}

void seg_release_heap(seg_heap *heap) {
    while (heap->last)
        seg_give(heap, heap->last + 1);
}

void *seg_new_result(seg_context *context, size_t bytes) {
    seg_block_head *head = allocate(context, bytes);
    if (!head)
        return nullptr;
    head->heap = seg_new_heap(context);
    return memset(head + 1, 0, bytes);
}

seg_heap *seg_heap_of(void *result) {
    return &((seg_block_head *)result - 1)->heap;
}

void seg_free(void *result) {
    if (!result)
        return;
    seg_heap heap = *seg_heap_of(result);
    seg_release_heap(&heap);
    heap.allocator.release(heap.allocator.user, (seg_block_head *)result - 1);
}

void *seg_finish_result(void *result, seg_heap *scratch, seg_status status) {
    seg_release_heap(scratch);
    if (status == SEG_OK)
        return result;
    seg_free(result);
    return nullptr;
}
