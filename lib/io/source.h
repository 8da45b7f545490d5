/* A file that is being read. */
#ifndef SEG_SOURCE_H
#define SEG_SOURCE_H

#include "error.h"

typedef struct seg_request {
    seg_read_options options; /* with `threads` resolved */
    /* If set, readers tell it of the other files that they need, and take no samples. */
    void (*visit)(void *user, const char *file);
    void *user;
    bool is_later_slice; /* whose size is checked against the first one's */
} seg_request;

enum { SEG_HEAD_BYTES = 1024 };

typedef struct seg_source {
    const seg_request *request;
    const char *path;
    FILE *stream; /* at its start */
    int64_t bytes;
    bool is_gzip;
    /* The first bytes, unpacked if the file is gzip, and then zeros. */
    unsigned char head[SEG_HEAD_BYTES + 1];
    int64_t head_bytes;
} seg_source;

seg_status seg_open_source(const char *path, const seg_request *request, seg_source *source,
                           seg_io_error *error);
void seg_close_source(const seg_source *source);

/* Several threads may call this at once. */
seg_status seg_read_at(const seg_source *source, int64_t offset, void *to, int64_t bytes,
                       seg_io_error *error);

/* The whole file, of at most 256 MB, as a string. Free `*text` after a failure too. */
seg_status seg_read_text(const seg_source *source, char **text, seg_io_error *error);

/* The path, to be freed, of a file that the header names. One outside the header's folder is
 * refused: a header from a stranger could otherwise have any file read into a mask. */
seg_status seg_locate_companion(const seg_source *header, const char *name, char **path,
                                seg_io_error *error);

bool seg_head_is(const seg_source *source, int offset, const char *magic, size_t bytes);
#define SEG_HEAD_IS(source, offset, literal)                                                       \
    seg_head_is(source, offset, literal, sizeof(literal) - 1)

#endif
