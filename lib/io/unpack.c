#include "unpack.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <limits.h>
#include <string.h>

#include "parallel.h"

static bool begins_with(const char *from, const char *end, const char *magic) {
    return (size_t)(end - from) >= strlen(magic) && memcmp(from, magic, strlen(magic)) == 0;
}

static seg_status damaged(seg_io_error *error) {
    return seg_io_fail(error, "its compressed samples are truncated or damaged");
}

seg_status seg_inflate(const char *from, int64_t from_bytes, char *to, int64_t *bytes,
                       seg_io_error *error) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return seg_io_out_of_memory(error);
    const char *end = from + from_bytes;
    const bool is_gzip = begins_with(from, end, "\x1F\x8B");
    enum libdeflate_result result;
    size_t done = 0;
    do {
        size_t used = 0;
        size_t made = 0;
        result = (is_gzip ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
            decompressor, from, (size_t)(end - from), to + done, (size_t)*bytes - done, &used,
            &made);
        from += used;
        done += made;
    } while (result == LIBDEFLATE_SUCCESS && is_gzip && begins_with(from, end, "\x1F\x8B"));
    libdeflate_free_decompressor(decompressor);
    *bytes = result == LIBDEFLATE_SUCCESS ? (int64_t)done : SEG_OVERFLOWED;
    return result == LIBDEFLATE_BAD_DATA ? damaged(error) : SEG_OK;
}

/* bzip2 counts in 32 bits, so buffers are handed over in parts. */
static int bunzip_stream(bz_stream *stream, const char *end, const char *end_of_room) {
    int result = BZ2_bzDecompressInit(stream, 0, 0);
    for (bool moved = true; result == BZ_OK && moved;) {
        const char *before = stream->next_in;
        const char *before_out = stream->next_out;
        stream->avail_in = (unsigned)seg_least(end - before, INT_MAX);
        stream->avail_out = (unsigned)seg_least(end_of_room - before_out, INT_MAX);
        result = BZ2_bzDecompress(stream);
        moved = stream->next_in != before || stream->next_out != before_out;
    }
    BZ2_bzDecompressEnd(stream);
    return result;
}

seg_status seg_bunzip(const char *from, int64_t from_bytes, char *to, int64_t *bytes,
                      seg_io_error *error) {
    bz_stream stream = {.next_in = (char *)from, .next_out = to};
    const char *end = from + from_bytes;
    int result;
    do
        result = bunzip_stream(&stream, end, to + *bytes);
    while (result == BZ_STREAM_END && begins_with(stream.next_in, end, "BZh"));
    const bool is_full = result == BZ_OK && stream.next_out == to + *bytes;
    *bytes = is_full ? SEG_OVERFLOWED : stream.next_out - to;
    return result == BZ_STREAM_END || is_full ? SEG_OK
           : result == BZ_MEM_ERROR           ? seg_io_out_of_memory(error)
                                              : damaged(error);
}
