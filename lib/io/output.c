#include "output.h"

#include <libdeflate.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void fill_row(uint8_t *restrict to, const uint8_t *restrict from, int64_t step,
                     int64_t count, uint8_t foreground) {
    for (int64_t x = 0; x < count; x++)
        to[x] = from[x * step] && foreground ? foreground : from[x * step];
}

static const uint8_t *row_at(const seg_output *output, int64_t row) {
    const int64_t *size = output->size;
    const seg_image *image = &output->series->image;
    const int64_t slice = row / size[1];
    return (const uint8_t *)image->data +
           (row % size[1] * image->stride[1] + slice % size[2] * image->stride[2] +
            slice / size[2] * output->series->frame_stride);
}

static void copy_row(const seg_output *output, const uint8_t *from, uint8_t *to) {
    const int64_t step = output->series->image.stride[0];
    const int64_t bytes = (int64_t)seg_type_size(output->type);
    if (step == bytes && bytes == output->sample_bytes) {
        memcpy(to, from, (size_t)output->row_bytes);
        return;
    }
    memset(to, 0, (size_t)output->row_bytes);
    for (int64_t x = 0; x < output->size[0]; x++)
        memcpy(to + x * output->sample_bytes, from + x * step, (size_t)bytes);
}

void seg_fetch_rows(const seg_output *output, int64_t first, int64_t count, uint8_t foreground,
                    uint8_t *to) {
    const int64_t step = output->series->image.stride[0];
    for (int64_t row = first; row < first + count; row++, to += output->row_bytes) {
        const uint8_t *from = row_at(output, row);
        if (output->sample_bytes > 1)
            copy_row(output, from, to);
        else
            fill_row(to, from, step, output->size[0],
                     output->content == SEG_CONTENT_MASK ? foreground : 0);
    }
}

typedef struct moments {
    double least, most, sum, squares;
} moments;

/* A row of narrow samples is summed in integers, which vectorise. */
#define ADD_ROW(c_type, sum_type, value_of_sample)                                                 \
    do {                                                                                           \
        sum_type least = 0;                                                                        \
        sum_type most = 0;                                                                         \
        sum_type sum = 0;                                                                          \
        sum_type squares = 0;                                                                      \
        for (int64_t x = 0; x < output->size[0]; x++) {                                            \
            c_type sample;                                                                         \
            memcpy(&sample, from + x * step, sizeof sample);                                       \
            const sum_type value = (value_of_sample);                                              \
            least = x == 0 || value < least ? value : least;                                       \
            most = x == 0 || value > most ? value : most;                                          \
            sum += value;                                                                          \
            squares += value * value;                                                              \
        }                                                                                          \
        all->least = fmin(all->least, (double)least);                                              \
        all->most = fmax(all->most, (double)most);                                                 \
        all->sum += (double)sum;                                                                   \
        all->squares += (double)squares;                                                           \
    } while (0)

static void add_row(const seg_output *output, const uint8_t *from, moments *all) {
    const int64_t step = output->series->image.stride[0];
    const uint8_t top = output->content == SEG_CONTENT_MASK ? 1 : UINT8_MAX;
    if (output->type == SEG_UINT8)
        ADD_ROW(uint8_t, int64_t, sample < top ? sample : top);
    else if (output->type == SEG_UINT16)
        ADD_ROW(uint16_t, int64_t, sample);
    else if (output->type == SEG_UINT32)
        ADD_ROW(uint32_t, double, sample);
    else
        ADD_ROW(float, double, isfinite(sample) ? sample : 0);
}

seg_label_statistics seg_measure_labels(const seg_output *output) {
    const int64_t rows = output->size[1] * output->size[2] * output->size[3];
    moments all = {.least = INFINITY, .most = -INFINITY};
    for (int64_t row = 0; row < rows; row++)
        add_row(output, row_at(output, row), &all);
    const double voxels = (double)(rows * output->size[0]);
    const double mean = all.sum / voxels;
    return (seg_label_statistics){all.least, all.most, mean,
                                  sqrt(fmax(0, all.squares / voxels - mean * mean))};
}

static seg_status begin_block(const void *lead, size_t lead_bytes, size_t more, seg_block *block,
                              seg_io_error *error) {
    *block = (seg_block){malloc(lead_bytes + more), lead_bytes + more};
    if (!block->data)
        return seg_io_out_of_memory(error);
    if (lead)
        memcpy(block->data, lead, lead_bytes);
    return SEG_OK;
}

seg_status seg_gather_mask(const seg_output *output, const void *lead, size_t lead_bytes,
                           seg_block *block, seg_io_error *error) {
    const int64_t rows = output->size[1] * output->size[2] * output->size[3];
    const seg_status status =
        begin_block(lead, lead_bytes, (size_t)(rows * output->row_bytes), block, error);
    if (status == SEG_OK)
        seg_fetch_rows(output, 0, rows, 1, block->data + lead_bytes);
    return status;
}

seg_status seg_wrap_block(seg_block *block, seg_wrapper wrapper, seg_io_error *error) {
    if (wrapper == SEG_PLAIN)
        return SEG_OK;
    const seg_block plain = *block;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    const size_t room = libdeflate_gzip_compress_bound(compressor, plain.bytes);
    block->data = compressor ? malloc(room) : nullptr;
    if (block->data)
        block->bytes = (wrapper == SEG_GZIP ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
            compressor, plain.data, plain.bytes, block->data, room);
    libdeflate_free_compressor(compressor);
    free(plain.data);
    return block->data ? SEG_OK : seg_io_out_of_memory(error);
}

seg_status seg_write_block(FILE *stream, seg_block *block, seg_io_error *error) {
    const seg_status status = fwrite(block->data, 1, block->bytes, stream) == block->bytes
                                  ? SEG_OK
                                  : seg_io_fail_with_errno(error, "cannot write");
    free(block->data);
    return status;
}

static seg_status wrap_and_write(FILE *stream, seg_block *block, seg_wrapper wrapper,
                                 seg_io_error *error) {
    const seg_status status = seg_wrap_block(block, wrapper, error);
    return status == SEG_OK ? seg_write_block(stream, block, error) : status;
}

seg_status seg_write_samples(const seg_output *output, const void *lead, size_t lead_bytes,
                             seg_wrapper wrapper, seg_io_error *error) {
    if (wrapper == SEG_PLAIN || seg_is_vast(output))
        return seg_stream_samples(output, lead, lead_bytes, wrapper, output->sample_stream,
                                  &(size_t){}, error);
    seg_block block;
    const seg_status status = seg_gather_mask(output, lead, lead_bytes, &block, error);
    return status == SEG_OK ? wrap_and_write(output->sample_stream, &block, wrapper, error)
                            : status;
}

seg_status seg_write_header(const seg_output *output, const void *header, size_t bytes,
                            seg_wrapper wrapper, seg_io_error *error) {
    seg_block block;
    const seg_status status = begin_block(header, bytes, 0, &block, error);
    return status == SEG_OK ? wrap_and_write(output->stream, &block, wrapper, error) : status;
}

const char *seg_get_data_file_prefix(const char *name) {
    const bool is_ambiguous = strncmp(name, "LIST", 4) == 0 || strncmp(name, "SKIPLIST", 8) == 0 ||
                              strchr(" \t\v\f=:~\\", name[0]) || name[1] == ':';
    return is_ambiguous ? "./" : "";
}

void seg_print(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stream, format, arguments);
    va_end(arguments);
}
