/* Decompresses whole buffers, and verifies their checksums. */
#ifndef SEG_UNPACK_H
#define SEG_UNPACK_H

#include "error.h"

/* The most that a byte can unpack to. */
enum { SEG_DEFLATE_RATIO = 1032, SEG_BZIP2_RATIO = 2000000 };

enum { SEG_OVERFLOWED = -1 };

/* `*bytes` is the room at `to`. It becomes the bytes unpacked, or SEG_OVERFLOWED. Streams may
 * follow each other, as parallel compressors write them. */
seg_status seg_inflate(const char *from, int64_t from_bytes, char *to, int64_t *bytes,
                       seg_io_error *error);
seg_status seg_bunzip(const char *from, int64_t from_bytes, char *to, int64_t *bytes,
                      seg_io_error *error);

#endif
