/* Samples that follow a header as one block: plain, compressed or as text. */
#ifndef SEG_STORED_H
#define SEG_STORED_H

#include "array.h"
#include "source.h"

typedef enum seg_encoding {
    SEG_RAW,
    SEG_DEFLATE, /* in gzip's wrapper or zlib's */
    SEG_BZIP2,
    SEG_TEXT,
    SEG_BITS_AS_TEXT, /* a digit a sample, with or without spaces */
    SEG_HEX
} seg_encoding;

enum { SEG_AT_THE_END = -1 };

typedef struct seg_storage {
    seg_encoding encoding;
    bool is_big_endian;
    int64_t offset; /* in the file */
    int64_t lines;  /* to pass over after that */
    int64_t skip;   /* bytes to pass over after those, once unpacked; or SEG_AT_THE_END */
} seg_storage;

/* For a header of `header_bytes` that is compressed along with the samples, if the file is. */
seg_storage seg_after_header(const seg_source *source, int64_t header_bytes, bool is_big_endian);

/* Fills an array whose type and axes are set. A file that holds fewer samples is refused, and so is
 * one that holds more, since that means a wrong size or type in its header. */
seg_status seg_read_stored(const seg_source *source, seg_storage storage, seg_array *array,
                           seg_io_error *error);
/* The same from the file that the header names, to which `storage` applies. */
seg_status seg_read_detached(const seg_source *header, const char *name, seg_storage storage,
                             seg_array *array, seg_io_error *error);

/* Plain samples from `offset` on, whatever follows them. */
seg_status seg_read_raw(const seg_source *source, int64_t offset, bool is_big_endian, bool may_map,
                        seg_array *array, seg_io_error *error);

#endif
