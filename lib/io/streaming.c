/* Writes samples a few rows at a time. */
#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "output.h"
#include "parallel.h"

enum { PIECE_BYTES = 1 << 18 };

typedef struct outlet {
    FILE *stream;
    size_t bytes;
    bool packs;
    z_stream packer;
} outlet;

static bool put(outlet *to, const void *bytes, size_t count) {
    to->bytes += count;
    return !to->stream || count == 0 || fwrite(bytes, 1, count, to->stream) == count;
}

static bool pour(outlet *to, const void *bytes, size_t count, bool is_last) {
    if (!to->packs)
        return put(to, bytes, count);
    unsigned char packed[1 << 15];
    to->packer.next_in = bytes;
    do {
        const size_t taken = count < PIECE_BYTES ? count : PIECE_BYTES;
        to->packer.avail_in = (uInt)taken;
        to->packer.next_out = packed;
        to->packer.avail_out = sizeof packed;
        deflate(&to->packer, is_last && taken == count ? Z_FINISH : Z_NO_FLUSH);
        count -= taken - to->packer.avail_in;
        if (!put(to, packed, sizeof packed - to->packer.avail_out))
            return false;
    } while (count > 0 || to->packer.avail_out == 0);
    return true;
}

static bool pour_rows(const seg_output *output, outlet *to, uint8_t *piece, int64_t piece_rows) {
    const int64_t rows = output->size[1] * output->size[2] * output->size[3];
    for (int64_t first = 0; first < rows; first += piece_rows) {
        const int64_t count = seg_least(piece_rows, rows - first);
        seg_fetch_rows(output, first, count, 1, piece);
        if (!pour(to, piece, (size_t)(count * output->row_bytes), first + count == rows))
            return false;
    }
    return true;
}

seg_status seg_stream_samples(const seg_output *output, const void *lead, size_t lead_bytes,
                              seg_wrapper wrapper, FILE *stream, size_t *bytes,
                              seg_io_error *error) {
    enum { WINDOW_BITS = 15, AS_GZIP = 16, MEMORY_LEVEL = 8 };
    const int64_t piece_rows = seg_parts_of(PIECE_BYTES, output->row_bytes);
    uint8_t *piece = malloc((size_t)(piece_rows * output->row_bytes));
    outlet to = {.stream = stream, .packs = wrapper != SEG_PLAIN};
    const bool is_ready =
        piece && (!to.packs || deflateInit2(&to.packer, 1, Z_DEFLATED,
                                            WINDOW_BITS + (wrapper == SEG_GZIP ? AS_GZIP : 0),
                                            MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
    const seg_status status =
        !is_ready ? seg_io_out_of_memory(error)
        : pour(&to, lead, lead_bytes, false) && pour_rows(output, &to, piece, piece_rows)
            ? SEG_OK
            : seg_io_fail_with_errno(error, "cannot write");
    if (is_ready && to.packs)
        deflateEnd(&to.packer);
    free(piece);
    *bytes = to.bytes;
    return status;
}
