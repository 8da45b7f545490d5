/* A libtiff handle on a source, which neither prints nor lets a short read pass. */
#ifndef SEG_TIFF_FILE_H
#define SEG_TIFF_FILE_H

#include <tiffio.h>

#include "io/source.h"

enum { SEG_TIFF_CACHE = 4096, SEG_TIFF_MAX_PAGES = 1 << 20 };

/* It must not move while it is open. */
typedef struct seg_tiff {
    TIFF *handle;
    const seg_source *source;
    int64_t position;
    bool is_decoding; /* then a warning means that pixels were made up */
    bool is_damaged;
    bool ran_out;
    seg_io_error cause;
    /* Directories are many small reads. */
    int64_t cached_at;
    int64_t cached_bytes;
    unsigned char cache[SEG_TIFF_CACHE];
} seg_tiff;

/* Reads no directory yet. Close it after a failure too. */
seg_status seg_tiff_open(const seg_source *source, seg_tiff *file, seg_io_error *error);
void seg_tiff_close(seg_tiff *file);

/* By offset: libtiff would walk the chain from its start for each page. */
seg_status seg_tiff_turn_to(seg_tiff *file, uint64_t directory, seg_io_error *error);

/* Fails if the libtiff call did, or if anything else went wrong on the way. */
seg_status seg_tiff_check(const seg_tiff *file, bool succeeded, seg_io_error *error);

typedef struct seg_tiff_directory {
    uint64_t offset;
    bool is_preview; /* a thumbnail, a level of a pyramid, or a transparency mask */
} seg_tiff_directory;

typedef struct seg_tiff_chain {
    seg_tiff_directory *directories; /* to be freed, after a failure too */
    int64_t count;
} seg_tiff_chain;

seg_status seg_tiff_walk(seg_tiff *file, seg_tiff_chain *chain, seg_io_error *error);

/* How many values a tag has in a directory, whether or not libtiff knows it. */
uint64_t seg_tiff_tag_count(seg_tiff *file, uint64_t directory, uint16_t tag);

/* Of the current directory. Empty if there is none. */
const char *seg_tiff_text(const seg_tiff *file, uint32_t tag);

#endif
