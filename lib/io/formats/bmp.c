#include <stdlib.h>
#include <string.h>

#include "io/parallel.h"
#include "stb.h"

/* Offsets in the file. The oldest header, of 12 bytes, has its fields elsewhere. */
enum {
    PIXELS_AT = 10,
    HEADER_SIZE_AT = 14,
    WIDTH_AT = 18,
    HEIGHT_AT = 22,
    DEPTH_AT = 28,
    COMPRESSION_AT = 30
};
enum { OLDEST_HEADER = 12, LARGEST_HEADER = 124, PLAIN = 0, RLE8 = 1, RLE4 = 2 };

static uint32_t field(const seg_source *source, int offset) {
    uint32_t value;
    memcpy(&value, source->head + offset, sizeof value);
    return value;
}

/* Two letters alone would match many a text file. */
static bool matches(const seg_source *source) {
    const uint32_t header = field(source, HEADER_SIZE_AT);
    return memcmp(source->head, "BM", 2) == 0 && header >= OLDEST_HEADER &&
           header <= LARGEST_HEADER;
}

typedef struct palette {
    unsigned char colours[256][4]; /* blue first */
    bool is_grey; /* BMP has no grey type: scanners and cameras write a palette of greys */
} palette;

static palette read_palette(const seg_source *source) {
    palette table = {};
    const uint32_t begin = HEADER_SIZE_AT + field(source, HEADER_SIZE_AT);
    const size_t count = (size_t)seg_least(256, (field(source, PIXELS_AT) - begin) / 4);
    table.is_grey = source->head[DEPTH_AT] <= 8 &&
                    seg_read_at(source, begin, table.colours,
                                (int64_t)(count * sizeof *table.colours), nullptr) == SEG_OK;
    for (size_t i = 0; i < count; i++)
        table.is_grey &= table.colours[i][0] == table.colours[i][1] &&
                         table.colours[i][1] == table.colours[i][2];
    return table;
}

/* The picture of palette indices that the runs paint, from the bottom up. */
typedef struct canvas {
    uint8_t *indices;
    int64_t width, height;
    int64_t x, y;
    bool has_nibbles;
} canvas;

/* Encoders pad rows, so pixels past the edge are dropped. */
static void paint(canvas *on, int byte, int pixel) {
    if (on->x < on->width && on->y < on->height)
        on->indices[(on->height - 1 - on->y) * on->width + on->x] =
            (uint8_t)(!on->has_nibbles ? byte
                      : pixel % 2      ? byte & 15
                                       : byte >> 4);
    on->x++;
}

static void paint_literally(canvas *on, FILE *stream, int count) {
    int bytes = 0;
    for (int pixel = 0, byte = 0; pixel < count; pixel++) {
        if (!on->has_nibbles || pixel % 2 == 0) {
            byte = getc_unlocked(stream) & 255;
            bytes++;
        }
        paint(on, byte, pixel);
    }
    if (bytes % 2)
        (void)getc_unlocked(stream);
}

/* Returns whether the closing code came. */
static bool paint_runs(canvas *on, FILE *stream) {
    enum { END_OF_ROW, END_OF_PICTURE, JUMP };
    for (unsigned char code[2]; fread_unlocked(code, sizeof code, 1, stream) == 1;) {
        for (int pixel = 0; pixel < code[0]; pixel++)
            paint(on, code[1], pixel);
        if (code[0] > 0)
            continue;
        if (code[1] == END_OF_PICTURE)
            return true;
        if (code[1] == END_OF_ROW) {
            on->x = 0;
            on->y++;
        } else if (code[1] == JUMP) {
            on->x += getc_unlocked(stream) & 255;
            on->y += getc_unlocked(stream) & 255;
        } else {
            paint_literally(on, stream, code[1]);
        }
    }
    return false;
}

static seg_status paint_picture(const seg_source *source, seg_array *picture, int64_t width,
                                int64_t height, seg_io_error *error) {
    canvas on = {.indices = memset(picture->data, 0, (size_t)(width * height)),
                 .width = width,
                 .height = height,
                 .has_nibbles = field(source, COMPRESSION_AT) == RLE4};
    return fseeko(source->stream, field(source, PIXELS_AT), SEEK_SET) == 0 &&
                   paint_runs(&on, source->stream)
               ? SEG_OK
               : seg_io_fail(error, "the BMP is truncated");
}

typedef struct plain_rows {
    const seg_source *source;
    uint8_t *to;
    int64_t count;
    bool run_upward;
    int64_t bytes, padded_bytes;
    int64_t per_item;
} plain_rows;

static seg_status read_band(const void *shared, int64_t item, seg_io_error *error) {
    enum { BATCH_BYTES = 1 << 16 };
    const plain_rows *rows = shared;
    const int64_t end = seg_least((item + 1) * rows->per_item, rows->count);
    const int64_t batch = seg_parts_of(BATCH_BYTES, rows->padded_bytes);
    char *stored = malloc((size_t)(batch * rows->padded_bytes));
    seg_status status = stored ? SEG_OK : seg_io_out_of_memory(error);
    for (int64_t first = item * rows->per_item; status == SEG_OK && first < end; first += batch) {
        const int64_t count = seg_least(batch, end - first);
        status =
            seg_read_at(rows->source, field(rows->source, PIXELS_AT) + first * rows->padded_bytes,
                        stored, count * rows->padded_bytes, error);
        for (int64_t y = first; status == SEG_OK && y < first + count; y++)
            memcpy(rows->to + (rows->run_upward ? rows->count - 1 - y : y) * rows->bytes,
                   stored + (y - first) * rows->padded_bytes, (size_t)rows->bytes);
    }
    free(stored);
    return status;
}

static seg_status read_rows(const seg_source *source, uint8_t *to, int64_t row_bytes,
                            int64_t height, seg_io_error *error) {
    const plain_rows rows = {.source = source,
                             .to = to,
                             .count = llabs(height),
                             .run_upward = height > 0,
                             .bytes = row_bytes,
                             .padded_bytes = 4 * seg_parts_of(row_bytes, 4),
                             .per_item = seg_parts_of(SEG_ITEM_BYTES, row_bytes)};
    return seg_for_each(source->request->options.threads, seg_parts_of(rows.count, rows.per_item),
                        read_band, &rows, error);
}

/* In place, and so from the end. */
static void look_up(const palette *table, uint8_t *samples, int64_t pixels) {
    const int channels = table->is_grey ? 1 : 3;
    bool changes = !table->is_grey;
    for (int i = 0; i < 256; i++)
        changes |= table->colours[i][0] != i;
    for (int64_t i = pixels - 1; changes && i >= 0; i--) {
        const unsigned char *colour = table->colours[samples[i]];
        for (int c = 0; c < channels; c++)
            samples[i * channels + c] = colour[2 - c];
    }
}

static void put_red_first(uint8_t *samples, int64_t pixels) {
    for (uint8_t *pixel = samples; pixel < samples + 3 * pixels; pixel += 3) {
        const uint8_t blue = pixel[0];
        pixel[0] = pixel[2];
        pixel[2] = blue;
    }
}

/* stb_image lacks runs, and is ten times slower on the two forms that scanners write. */
static seg_status read_common_form(const seg_source *source, const palette *table, bool has_runs,
                                   seg_array *picture, seg_io_error *error) {
    const int64_t width = (int32_t)field(source, WIDTH_AT);
    const int64_t height = (int32_t)field(source, HEIGHT_AT);
    const int stored = !has_runs && source->head[DEPTH_AT] == 24 ? 3 : 1;
    const int channels = table->is_grey ? 1 : 3;
    const double pixels_per_byte = has_runs ? 128 : 1.0 / stored;
    seg_add_picture_axes(picture, channels, width, has_runs ? height : llabs(height));
    seg_status status =
        seg_check_array(picture, (double)source->bytes * pixels_per_byte * channels, error);
    if (status == SEG_OK)
        status = seg_allocate_array(picture, 0, error);
    if (status != SEG_OK)
        return status;
    status = has_runs ? paint_picture(source, picture, width, height, error)
                      : read_rows(source, picture->data, width * stored, height, error);
    if (status == SEG_OK && stored == 3)
        put_red_first(picture->data, width * llabs(height));
    else if (status == SEG_OK)
        look_up(table, picture->data, width * llabs(height));
    return status;
}

static seg_status read_bmp(const seg_source *source, seg_array *picture, seg_io_error *error) {
    if (field(source, HEADER_SIZE_AT) == OLDEST_HEADER)
        return seg_io_fail(error, "an OS/2 BMP is not supported: save it as PNG");
    const int64_t width = (int32_t)field(source, WIDTH_AT);
    const int64_t rows = llabs((int32_t)field(source, HEIGHT_AT));
    if (seg_least(width, rows) < 1 || width > SEG_MAX_SIDE || rows > SEG_MAX_SIDE)
        return seg_io_fail(error, "its header gives a side outside 1 to 2^30");
    const palette table = read_palette(source);
    const uint32_t compression = field(source, COMPRESSION_AT);
    const int depth = source->head[DEPTH_AT];
    const bool has_runs = compression == RLE8 || compression == RLE4;
    if (has_runs || (compression == PLAIN && (depth == 8 || depth == 24)))
        return read_common_form(source, &table, has_runs, picture, error);
    return seg_stb_read(source, "BMP", 8, table.is_grey ? 1 : 0, picture, error);
}

const seg_format seg_bmp_format = {.name = "BMP",
                                   .extensions = {{.text = ".bmp"}},
                                   .is_for_pictures = true,
                                   .matches = matches,
                                   .read = read_bmp};
