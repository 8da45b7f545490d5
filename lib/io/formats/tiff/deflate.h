/* Compresses a mask's strips ahead of the writer, on several threads. libtiff would take one
 * thread, and set up a compressor for each page, which costs more than a small page does. */
#ifndef SEG_TIFF_DEFLATE_H
#define SEG_TIFF_DEFLATE_H

#include "io/output.h"

/* Strips count on through the pages. Those from `first` to `end` are held. */
typedef struct seg_strip_store {
    const seg_output *output;
    int64_t rows; /* of a strip */
    int64_t per_page;
    int64_t per_item; /* of a thread's work */
    int64_t capacity;
    int64_t first;
    int64_t end;
    size_t room; /* for each */
    size_t *bytes;
    uint8_t *packed;
} seg_strip_store;

/* False if memory runs out. The store has to be closed either way. */
bool seg_open_strips(const seg_output *output, seg_strip_store *store);
void seg_close_strips(seg_strip_store *store);

/* Strips must be asked for in order. NULL if memory runs out. */
uint8_t *seg_packed_strip(seg_strip_store *store, int64_t strip, size_t *bytes);

#endif
