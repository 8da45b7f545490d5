/* A mask that is being written. */
#ifndef SEG_OUTPUT_H
#define SEG_OUTPUT_H

#include "error.h"

typedef struct seg_output {
    const seg_series *series;
    seg_content content;
    int64_t size[4]; /* x, y, z and frames */
    seg_type type;
    int sample_bytes; /* as written, which a format may make wider than the type */
    int64_t row_bytes;
    seg_geometry geometry; /* settled, with all three sides, and with directions even if unplaced */
    bool has_spacing;      /* else the sides are 1 */
    int exif_orientation;  /* the source's, or 0 */
    const char *extension; /* as the format's table spells it */
    int threads;
    FILE *stream;
    FILE *sample_stream;     /* `stream`, unless the samples go into a file of their own... */
    const char *sample_name; /* ...and then its name */
} seg_output;

/* Rows count on through slices and frames. `foreground` is not used for labels. */
void seg_fetch_rows(const seg_output *output, int64_t first, int64_t count, uint8_t foreground,
                    uint8_t *to);

typedef struct seg_label_statistics {
    double least, most, mean, deviation;
} seg_label_statistics;

/* Of what is written, with 1 for a mask's foreground, and 0 for what is not finite. */
seg_label_statistics seg_measure_labels(const seg_output *output);

typedef enum seg_wrapper { SEG_PLAIN, SEG_GZIP, SEG_ZLIB } seg_wrapper;

typedef struct seg_block {
    uint8_t *data; /* to be freed */
    size_t bytes;
} seg_block;

/* Dense, after a copy of `lead`, and with 1 for the foreground. */
seg_status seg_gather_mask(const seg_output *output, const void *lead, size_t lead_bytes,
                           seg_block *block, seg_io_error *error);
/* Compresses the block. It is freed on failure. */
seg_status seg_wrap_block(seg_block *block, seg_wrapper wrapper, seg_io_error *error);
/* Frees the block too. */
seg_status seg_write_block(FILE *stream, seg_block *block, seg_io_error *error);

/* A block is quicker, but this needs no copy of the whole. Without a stream it only counts. */
seg_status seg_stream_samples(const seg_output *output, const void *lead, size_t lead_bytes,
                              seg_wrapper wrapper, FILE *stream, size_t *bytes,
                              seg_io_error *error);

static inline bool seg_is_vast(const seg_output *output) {
    return output->row_bytes * output->size[1] * output->size[2] * output->size[3] > 1 << 26;
}

/* Either way, to the sample stream. */
seg_status seg_write_samples(const seg_output *output, const void *lead, size_t lead_bytes,
                             seg_wrapper wrapper, seg_io_error *error);
/* For a header that is a file of its own. */
seg_status seg_write_header(const seg_output *output, const void *header, size_t bytes,
                            seg_wrapper wrapper, seg_io_error *error);

/* What a text header puts before its data file's name: "./" if readers would take the beginning of
 * `name` for a keyword, a separator or an absolute path, and else "". */
const char *seg_get_data_file_prefix(const char *name);

/* A failed write shows when the file is finished. */
__attribute__((format(printf, 2, 3))) void seg_print(FILE *stream, const char *format, ...);

#endif
