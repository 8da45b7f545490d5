/* Deflate, the one codec that is not left to libtiff. That accepts a stream which runs over its
 * strip, and then neither checks its sum nor fills the strip's end. */
#ifndef SEG_TIFF_INFLATE_H
#define SEG_TIFF_INFLATE_H

#include "page.h"

bool seg_is_deflated(const seg_tiff *file, const seg_page *page);

typedef struct seg_chunk {
    uint32_t index;
    int64_t rows;
    int64_t row_bytes;
} seg_chunk;

/* As TIFFReadEncodedStrip and TIFFReadEncodedTile do, for a chunk that lies within the file. */
seg_status seg_inflate_chunk(const seg_tiff *file, const seg_page *page, seg_chunk chunk,
                             unsigned char *to, seg_io_error *error);

#endif
