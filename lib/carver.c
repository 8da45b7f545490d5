#include "carver.h"

#include "context.h"

void *seg_carve(seg_carver *memory, int64_t count, size_t item_bytes) {
    const size_t bytes =
        ((size_t)count * item_bytes + SEG_ALIGNMENT - 1) / SEG_ALIGNMENT * SEG_ALIGNMENT;
    const bool is_tracked = memory->pieces < SEG_MAX_PIECES;
    const bool is_aside = is_tracked && memory->aside >> memory->pieces & 1;
    char *block = is_aside ? memory->side_block : memory->block;
    size_t *used = is_aside ? &memory->side_used : &memory->used;
    if (is_tracked)
        memory->sizes[memory->pieces++] = bytes;
    *used += bytes;
    return block ? block + (*used - bytes) : nullptr;
}

void *seg_carve_bulk(seg_carver *memory, int64_t count, size_t item_bytes) {
    if (memory->pieces < SEG_MAX_PIECES)
        memory->bulk |= 1U << memory->pieces;
    return seg_carve(memory, count, item_bytes);
}

void seg_set_aside(seg_carver *memory, uint32_t pieces) {
    for (int i = 0; i < memory->pieces; i++)
        if ((pieces & ~memory->aside) >> i & 1) {
            memory->used -= memory->sizes[i];
            memory->side_used += memory->sizes[i];
        }
    memory->aside |= pieces;
}

void seg_begin_carving(seg_carver *memory, char *block, char *side_block) {
    *memory = (seg_carver){.block = block, .side_block = side_block, .aside = memory->aside};
}

/* Iterations read the large pieces only along the front, and the small ones all over. Returns
 * false if no buffer is left to spill. */
static bool set_largest_aside(seg_carver *memory) {
    int largest = -1;
    for (int i = 0; i < memory->pieces; i++)
        if (!(memory->aside >> i & 1) &&
            (largest < 0 || memory->sizes[i] >= memory->sizes[largest]))
            largest = i;
    seg_set_aside(memory, largest >= 0 ? 1U << largest : 0);
    return largest >= 0;
}

seg_status seg_reserve_pieces(seg_context *context, const seg_backend *backend,
                              seg_carver *memory) {
    char *blocks[2] = {nullptr, nullptr};
    if (backend->room) {
        for (const size_t room = backend->room(context, memory->used); memory->used > room;)
            if (!set_largest_aside(memory))
                break;
        SEG_TRY(backend->reserve_overflow(context, memory->side_used, &blocks[1]));
    }
    SEG_TRY(backend->reserve(context, memory->used, &blocks[0]));
    seg_begin_carving(memory, blocks[0], blocks[1]);
    return SEG_OK;
}
