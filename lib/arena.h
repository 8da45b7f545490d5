/* One block of memory that only grows, so that a series of jobs allocates once. */
#ifndef SEG_ARENA_H
#define SEG_ARENA_H

#include <segment/segment.h>

typedef struct seg_arena {
    seg_allocator allocator;
    char *block;
    size_t capacity;
} seg_arena;

/* Earlier contents are lost. `kind` names the memory in a failure's message. */
seg_status seg_arena_reserve(seg_context *context, seg_arena *arena, size_t bytes, const char *kind,
                             char **memory);
void seg_arena_release(seg_arena *arena);

#endif
