#include "arena.h"

#include "context.h"

seg_status seg_arena_reserve(seg_context *context, seg_arena *arena, size_t bytes, const char *kind,
                             char **memory) {
    if (bytes > arena->capacity || !arena->block) {
        seg_arena_release(arena);
        arena->block = arena->allocator.allocate(arena->allocator.user, bytes + SEG_ALIGNMENT);
        if (!arena->block)
            return seg_fail(context, SEG_ERROR_MEMORY, "out of %s memory: the job needs %.1f MB",
                            kind, (double)bytes / 1e6);
        arena->capacity = bytes;
    }
    *memory = arena->block + -(uintptr_t)arena->block % SEG_ALIGNMENT;
    return SEG_OK;
}

void seg_arena_release(seg_arena *arena) {
    if (arena->block)
        arena->allocator.release(arena->allocator.user, arena->block);
    arena->block = nullptr;
    arena->capacity = 0;
}
