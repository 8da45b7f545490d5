#include "inflate.h"

#include <stdlib.h>
#include <string.h>

#include "io/samples.h"
#include "io/unpack.h"

static uint16_t predictor_of(const seg_tiff *file) {
    uint16_t predictor = PREDICTOR_NONE;
    TIFFGetField(file->handle, TIFFTAG_PREDICTOR, &predictor);
    return predictor;
}

/* What is odd in other ways goes to libtiff all the same. */
bool seg_is_deflated(const seg_tiff *file, const seg_page *page) {
    const uint16_t predictor = predictor_of(file);
    uint16_t fill_order = FILLORDER_MSB2LSB;
    TIFFGetField(file->handle, TIFFTAG_FILLORDER, &fill_order);
    const bool has_words = page->route == SEG_AS_STORED || page->route == SEG_FROM_HALVES;
    return (page->compression == COMPRESSION_DEFLATE ||
            page->compression == COMPRESSION_ADOBE_DEFLATE) &&
           fill_order == FILLORDER_MSB2LSB && page->bits != 24 && predictor >= PREDICTOR_NONE &&
           predictor <= (has_words ? PREDICTOR_FLOATINGPOINT : PREDICTOR_NONE);
}

#define ACCUMULATE(type)                                                                           \
    for (int64_t first = 0; size == sizeof(type) && first < step; first++) {                       \
        type sum = 0;                                                                              \
        for (int64_t i = first; i < count; i += step)                                              \
            ((type *)row)[i] = sum += ((type *)row)[i];                                            \
    }

/* Each sample was stored as its difference from the one `step` before. */
static void accumulate(void *row, size_t size, int64_t count, int64_t step) {
    ACCUMULATE(uint8_t)
    ACCUMULATE(uint16_t)
    ACCUMULATE(uint32_t)
    ACCUMULATE(uint64_t)
}

/* The row holds all samples' highest bytes, then their next ones, and so on. */
static void join_bytes(unsigned char *restrict row, int64_t size, int64_t count,
                       unsigned char *restrict scratch) {
    memcpy(scratch, row, (size_t)(size * count));
    for (int64_t byte = 0; byte < size; byte++)
        for (int64_t i = 0; i < count; i++)
            row[i * size + size - 1 - byte] = scratch[byte * count + i];
}

static void restore_rows(const seg_tiff *file, const seg_page *page, seg_chunk chunk,
                         unsigned char *rows, unsigned char *scratch) {
    const uint16_t predictor = predictor_of(file);
    const int64_t size = page->bits % 8 ? 1 : page->bits / 8;
    const int64_t count = chunk.row_bytes / size;
    const int64_t step = page->is_planar ? 1 : page->samples;
    if (predictor != PREDICTOR_FLOATINGPOINT && TIFFIsByteSwapped(file->handle))
        seg_swap_bytes(rows, (size_t)size, chunk.rows * count);
    for (int64_t y = 0; y < chunk.rows; y++, rows += chunk.row_bytes) {
        if (predictor == PREDICTOR_HORIZONTAL)
            accumulate(rows, (size_t)size, count, step);
        if (predictor == PREDICTOR_FLOATINGPOINT) {
            accumulate(rows, 1, chunk.row_bytes, step);
            join_bytes(rows, size, count, scratch);
        }
    }
}

/* A last strip may be padded to `full_rows`. */
static seg_status inflate_rows(const char *packed, int64_t packed_bytes, seg_chunk chunk,
                               int64_t full_rows, unsigned char *to, seg_io_error *error) {
    const int64_t needed = chunk.rows * chunk.row_bytes;
    int64_t expected = needed;
    int64_t found = needed;
    seg_status status = seg_inflate(packed, packed_bytes, (char *)to, &found, error);
    if (status == SEG_OK && found == SEG_OVERFLOWED && chunk.rows < full_rows) {
        found = expected = full_rows * chunk.row_bytes;
        char *padded = malloc((size_t)expected);
        status = padded ? seg_inflate(packed, packed_bytes, padded, &found, error)
                        : seg_io_out_of_memory(error);
        if (status == SEG_OK)
            memcpy(to, padded, (size_t)needed);
        free(padded);
    }
    return status != SEG_OK || found == expected ? status : seg_wrong_chunk_length(error);
}

seg_status seg_inflate_chunk(const seg_tiff *file, const seg_page *page, seg_chunk chunk,
                             unsigned char *to, seg_io_error *error) {
    const int64_t bytes = (int64_t)TIFFGetStrileByteCount(file->handle, chunk.index);
    char *packed = malloc((size_t)(bytes + chunk.row_bytes)); /* and then room for one row */
    if (!packed)
        return seg_io_out_of_memory(error);
    seg_status status =
        seg_read_at(file->source, (int64_t)TIFFGetStrileOffset(file->handle, chunk.index), packed,
                    bytes, error);
    if (status == SEG_OK)
        status = inflate_rows(packed, bytes, chunk, page->chunk_height, to, error);
    if (status == SEG_OK)
        restore_rows(file, page, chunk, to, (unsigned char *)packed + bytes);
    free(packed);
    return status;
}
