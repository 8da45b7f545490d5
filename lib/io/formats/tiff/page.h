/* One page of a TIFF, and how its samples are decoded. */
#ifndef SEG_TIFF_PAGE_H
#define SEG_TIFF_PAGE_H

#include "file.h"
#include "io/array.h"

typedef struct seg_page {
    /* As stored. */
    uint32_t width, height;
    uint16_t bits, samples, sample_format, photometric, compression;
    bool is_tiled;
    uint32_t chunk_width, chunk_height; /* of a strip or a tile */
    /* As decoded. */
    seg_type type;
    int64_t channels;
    bool is_planar;
    bool has_alpha;
    bool is_inverted;
    enum { SEG_AS_STORED, SEG_UNPACKED, SEG_FROM_HALVES, SEG_FROM_PALETTE, SEG_THROUGH_RGBA } route;
} seg_page;

/* Of the current directory. Microscopy programs use a palette as a mere display colour, and then
 * `keeps_indices` holds. */
seg_status seg_describe_page(seg_tiff *file, bool keeps_indices, seg_page *page,
                             seg_io_error *error);

void seg_add_page_axes(const seg_page *page, seg_array *array);
/* For a page whose axes have passed seg_check_array. */
int64_t seg_page_bytes(const seg_page *page);

/* The most decoded bytes that a byte of the file can hold. */
double seg_page_ratio(const seg_page *page);

/* Where the current page's samples lie as one plain block, or -1. */
int64_t seg_page_block(const seg_tiff *file, const seg_page *page);

/* Decodes one of `parts` equal shares of the current page. `to` is the whole page's place. */
seg_status seg_decode_page(seg_tiff *file, const seg_page *page, int64_t part, int64_t parts,
                           char *to, seg_io_error *error);

/* Fails if the first chunk decodes to more than it should, which would shear the page. The file is
 * of no use afterwards. */
seg_status seg_confirm_width(seg_tiff *file, const seg_page *page, seg_io_error *error);
seg_status seg_wrong_chunk_length(seg_io_error *error);

/* Turns min-is-white samples into what they show. */
void seg_invert_page(const seg_page *page, char *samples);

#endif
