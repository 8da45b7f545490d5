/* From a page's strips or tiles to its samples. */
#include <stdlib.h>
#include <string.h>

#include "inflate.h"
#include "io/parallel.h"
#include "io/samples.h"

/* Tiles may overhang a small page, but one of this size is a lie or a trap. */
enum { MOST_SPARE_BYTES = 1 << 26 };

typedef struct decoder {
    seg_tiff *file;
    const seg_page *page;
    int64_t samples;   /* of a pixel, in one chunk */
    int64_t row_bytes; /* of a chunk */
    unsigned char *chunk;
    uint8_t palette[256][3];
} decoder;

/* Bits fill a row from each byte's top, whatever the byte order. libtiff swaps 24 bits. */
static uint32_t sample_at(const unsigned char *row, int64_t index, int bits) {
    if (bits == 24)
        return row[3 * index] | (uint32_t)row[3 * index + 1] << 8 |
               (uint32_t)row[3 * index + 2] << 16;
    const int64_t end = (index + 1) * bits;
    uint64_t window = 0;
    for (int64_t byte = (end - bits) / 8; byte * 8 < end; byte++)
        window = window << 8 | row[byte];
    return (uint32_t)(window >> (-end & 7) & ((UINT64_C(1) << bits) - 1));
}

static void unpack_row(const seg_page *page, const unsigned char *from, char *to, int64_t count) {
    const size_t size = seg_type_size(page->type);
    const uint32_t sign = page->sample_format == SAMPLEFORMAT_INT ? 1U << (page->bits - 1) : 0;
    if (page->bits == 1 && !sign) {
        for (int64_t i = 0; i < count; i++)
            to[i] = (char)(from[i >> 3] >> (~i & 7) & 1);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const uint32_t value = (sample_at(from, i, page->bits) ^ sign) - sign;
        if (size == 1)
            ((uint8_t *)to)[i] = (uint8_t)value;
        else if (size == 2)
            ((uint16_t *)to)[i] = (uint16_t)value;
        else
            ((uint32_t *)to)[i] = value;
    }
}

static void convert_row(const decoder *job, const unsigned char *from, char *to, int64_t count) {
    const seg_page *page = job->page;
    if (page->route == SEG_AS_STORED)
        memcpy(to, from, (size_t)count * seg_type_size(page->type));
    else if (page->route == SEG_UNPACKED)
        unpack_row(page, from, to, count);
    else if (page->route == SEG_FROM_HALVES)
        for (int64_t i = 0; i < count; i++)
            ((float *)to)[i] = seg_half_to_float((uint16_t)(from[2 * i] | from[2 * i + 1] << 8));
    else
        for (int64_t i = 0; i < count; i++) {
            const uint8_t *colour =
                job->palette[page->bits == 8 ? from[i] : sample_at(from, i, page->bits)];
            for (int64_t c = 0; c < page->channels; c++)
                *to++ = (char)colour[c];
        }
}

static void load_palette(decoder *job) {
    uint16_t *colours[3];
    TIFFGetField(job->file->handle, TIFFTAG_COLORMAP, &colours[0], &colours[1], &colours[2]);
    const int entries = 1 << job->page->bits;
    int shift = 0; /* some writers store 8 bits where 16 are due */
    for (int i = 0; i < 3 * entries; i++)
        shift = colours[i % 3][i / 3] > UINT8_MAX ? 8 : shift;
    for (int i = 0; i < 3 * entries; i++)
        job->palette[i / 3][i % 3] = (uint8_t)(colours[i % 3][i / 3] >> shift);
}

seg_status seg_wrong_chunk_length(seg_io_error *error) {
    return seg_io_fail(error, "damaged TIFF: the length of its strips does not fit its size");
}

/* Codecs stop quietly once a chunk is full, so this asks for one sample more. */
seg_status seg_confirm_width(seg_tiff *file, const seg_page *page, seg_io_error *error) {
    const int64_t samples = page->is_planar ? 1 : page->samples;
    const int64_t row_bytes = seg_parts_of(page->chunk_width * samples * page->bits, 8);
    const int64_t bytes = page->chunk_height * row_bytes + seg_parts_of(page->bits, 8);
    const int64_t packed_bytes = (int64_t)TIFFGetStrileByteCount(file->handle, 0);
    char *room = malloc((size_t)(bytes + packed_bytes));
    if (!room)
        return seg_io_out_of_memory(error);
    TIFFSetField(file->handle, TIFFTAG_PREDICTOR, PREDICTOR_NONE); /* it takes whole rows */
    const bool holds_more =
        seg_read_at(file->source, (int64_t)TIFFGetStrileOffset(file->handle, 0), room + bytes,
                    packed_bytes, nullptr) == SEG_OK &&
        TIFFReadFromUserBuffer(file->handle, 0, room + bytes, packed_bytes, room, bytes);
    free(room);
    return holds_more ? seg_wrong_chunk_length(error) : SEG_OK;
}

/* libtiff would read a plain chunk by the page's size alone, and shear one whose width lies. */
static seg_status check_length(const decoder *job, uint32_t index, int64_t rows,
                               seg_io_error *error) {
    const uint64_t stored = TIFFGetStrileByteCount(job->file->handle, index);
    const uint64_t offset = TIFFGetStrileOffset(job->file->handle, index);
    const uint64_t file_bytes = (uint64_t)job->file->source->bytes;
    if (stored == 0 || offset == 0)
        return seg_io_fail(error, "the TIFF lacks a strip or tile that its size calls for");
    if (offset > file_bytes || stored > file_bytes - offset)
        return seg_io_fail(error, "the TIFF is truncated");
    if (job->page->compression != COMPRESSION_NONE || job->page->route == SEG_THROUGH_RGBA)
        return SEG_OK;
    const uint64_t needed = (uint64_t)(rows * job->row_bytes);
    /* A last strip may be padded to the others' size. */
    if ((stored >= needed && stored < needed + 8) ||
        (stored > needed && stored / (uint64_t)job->row_bytes == job->page->chunk_height))
        return SEG_OK;
    return seg_wrong_chunk_length(error);
}

static seg_status read_chunk(const decoder *job, uint32_t index, int64_t rows, void *to,
                             seg_io_error *error) {
    if (seg_is_deflated(job->file, job->page))
        return seg_inflate_chunk(job->file, job->page, (seg_chunk){index, rows, job->row_bytes}, to,
                                 error);
    const tmsize_t bytes = rows * job->row_bytes;
    const tmsize_t decoded = (job->page->is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
        job->file->handle, index, to, bytes);
    return seg_tiff_check(job->file, decoded == bytes, error);
}

static seg_status decode_chunk(const decoder *job, int64_t index, char *page_start,
                               seg_io_error *error) {
    const seg_page *page = job->page;
    const int64_t across = seg_parts_of(page->width, page->chunk_width);
    const int64_t down = seg_parts_of(page->height, page->chunk_height);
    const int64_t x = index % across * page->chunk_width;
    const int64_t y = index / across % down * page->chunk_height;
    const int64_t rows = seg_least(page->chunk_height, page->height - y);
    const int64_t stored_rows = page->is_tiled ? page->chunk_height : rows;
    seg_status status = check_length(job, (uint32_t)index, stored_rows, error);
    if (status != SEG_OK || page->route == SEG_THROUGH_RGBA)
        return status;
    const int64_t pixel_bytes =
        (page->is_planar ? 1 : page->channels) * (int64_t)seg_type_size(page->type);
    char *to =
        page_start + ((index / across / down * page->height + y) * page->width + x) * pixel_bytes;
    status =
        read_chunk(job, (uint32_t)index, stored_rows, job->chunk ? (void *)job->chunk : to, error);
    for (int64_t row = 0; status == SEG_OK && job->chunk && row < rows; row++)
        convert_row(job, job->chunk + row * job->row_bytes, to + row * page->width * pixel_bytes,
                    seg_least(page->chunk_width, page->width - x) * job->samples);
    return status;
}

static seg_status decode_through_rgba(seg_tiff *file, const seg_page *page, char *to,
                                      seg_io_error *error) {
    uint16_t as_stored = ORIENTATION_TOPLEFT;
    TIFFGetField(file->handle, TIFFTAG_ORIENTATION, &as_stored);
    return seg_tiff_check(file,
                          TIFFReadRGBAImageOriented(file->handle, page->width, page->height,
                                                    (uint32_t *)to, as_stored, 1),
                          error);
}

seg_status seg_decode_page(seg_tiff *file, const seg_page *page, int64_t part, int64_t parts,
                           char *to, seg_io_error *error) {
    const bool is_whole = page->route == SEG_THROUGH_RGBA;
    if (is_whole && part > 0)
        return SEG_OK;
    decoder job = {.file = file, .page = page, .samples = page->is_planar ? 1 : page->samples};
    const double row_bytes = (double)page->chunk_width * (double)job.samples * page->bits / 8;
    if (row_bytes * page->chunk_height > 4.0 * (double)seg_page_bytes(page) + MOST_SPARE_BYTES)
        return seg_io_fail(error, "damaged TIFF: its tiles are far larger than its pages");
    job.row_bytes = seg_parts_of(page->chunk_width * job.samples * page->bits, 8);
    if (page->route == SEG_FROM_PALETTE)
        load_palette(&job);
    if (!is_whole && (page->is_tiled || page->route != SEG_AS_STORED)) {
        job.chunk = calloc(page->chunk_height, (size_t)job.row_bytes);
        if (!job.chunk)
            return seg_io_out_of_memory(error);
    }
    file->is_decoding = true;
    const int64_t chunks = seg_parts_of(page->width, page->chunk_width) *
                           seg_parts_of(page->height, page->chunk_height) *
                           (page->is_planar ? page->samples : 1);
    const int64_t share = is_whole ? chunks : seg_parts_of(chunks, parts);
    seg_status status = SEG_OK;
    for (int64_t index = part * share;
         status == SEG_OK && index < seg_least((part + 1) * share, chunks); index++)
        status = decode_chunk(&job, index, to, error);
    free(job.chunk);
    return status == SEG_OK && is_whole ? decode_through_rgba(file, page, to, error) : status;
}
