/* Hands out pieces of one block. Without a block it only adds up their sizes. A job is laid out
 * twice, and in between some of its pieces can be set aside, into a second block. */
#ifndef SEG_CARVER_H
#define SEG_CARVER_H

#include "backend.h"

/* The width of the bit masks below. Buffers beyond this count are always in the first block. */
enum { SEG_MAX_PIECES = 32 };

typedef struct seg_carver {
    char *block;
    size_t used;
    char *side_block;
    uint32_t aside; /* these two have a bit for each piece */
    uint32_t bulk;  /* the pieces that only the set-up writes, a few bytes for each voxel */
    int pieces;
    size_t sizes[SEG_MAX_PIECES];
    size_t side_used;
} seg_carver;

void *seg_carve(seg_carver *memory, int64_t count, size_t item_bytes);
void *seg_carve_bulk(seg_carver *memory, int64_t count, size_t item_bytes);

/* After the first laying out. It moves those pieces' sizes from `used` to `side_used`. */
void seg_set_aside(seg_carver *memory, uint32_t pieces);
void seg_begin_carving(seg_carver *memory, char *block, char *side_block);

/* Those two, with the back end's memory. What does not fit a GPU is set aside on the host. */
seg_status seg_reserve_pieces(seg_context *context, const seg_backend *backend, seg_carver *memory);

#endif
