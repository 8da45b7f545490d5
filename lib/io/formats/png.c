/* PNG. Samples are taken as stored: no gamma, and 16 bits stay 16. */
#include <inttypes.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "io/exif.h"
#include "io/format.h"
#include "io/unpack.h"
#include "png_encoder.h"

/* The text chunk that makes a picture a stack. */
static const char SLICES_KEY[] = "libsegment:slices";

static bool matches(const seg_source *source) {
    return png_sig_cmp(source->head, 0, 8) == 0;
}

static void give_up(png_structp png, const char *message) {
    seg_io_say(png_get_error_ptr(png), "%s", message);
    png_longjmp(png, 1);
}

static void report_damage(png_structp png, const char *message) {
    seg_io_say(png_get_error_ptr(png), "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, const char *message) {
}

static void read_bytes(png_structp png, png_bytep to, size_t count) {
    FILE *stream = png_get_io_ptr(png);
    if (fread(to, 1, count, stream) != count)
        give_up(png, ferror(stream) ? "the PNG cannot be read to its end" : "the PNG is truncated");
}

static int refuse_animation(png_structp png, png_unknown_chunkp chunk) {
    if (memcmp(chunk->name, "acTL", 4) == 0)
        give_up(png,
                "an animated PNG (APNG) is not supported: save its frames as a folder of slices");
    const bool is_critical = (chunk->name[0] & 0x20) == 0;
    return is_critical ? -1 : 1;
}

/* Editors may move the chunk behind the pixels, so this comes last. */
static int64_t declared_slices(png_structp png, png_infop info) {
    png_textp texts = nullptr;
    const int count = png_get_text(png, info, &texts, nullptr);
    for (int i = 0; i < count; i++) {
        if (strcmp(texts[i].key, SLICES_KEY) != 0)
            continue;
        char *end = nullptr;
        const long long slices = strtoll(texts[i].text, &end, 10);
        if (slices < 1 || *end != '\0')
            png_error(png, "its libsegment:slices text is no positive number");
        return slices;
    }
    return 0;
}

static void read_exif(png_structp png, png_infop info, seg_geometry *geometry) {
    png_uint_32 size = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(png, info, &size, &exif))
        seg_set_exif_orientation(geometry, seg_parse_exif_orientation(exif, size));
}

static void read_header(png_structp png, png_infop info, const seg_source *source) {
    png_set_read_fn(png, source->stream, read_bytes);
    png_set_user_limits(png, SEG_MAX_SIDE, SEG_MAX_SIDE);
    /* Dropping a damaged text chunk would turn a stack into a picture. */
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    /* Some builds of libpng know this chunk, and would keep it to themselves. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "acTL", 1);
    png_set_read_user_chunk_fn(png, nullptr, refuse_animation);
    png_read_info(png, info);
    if ((double)png_get_rowbytes(png, info) * png_get_image_height(png, info) >
        (double)source->bytes * SEG_DEFLATE_RATIO)
        give_up(png, "the PNG is truncated: its header claims more pixels than the file can hold");
}

static seg_status decode(png_structp png, png_infop info, const seg_source *source,
                         seg_array *picture) {
    read_header(png, info, source);
    png_set_expand(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    picture->type = png_get_bit_depth(png, info) == 16 ? SEG_UINT16 : SEG_UINT8;
    seg_add_picture_axes(picture, png_get_channels(png, info), png_get_image_width(png, info),
                         png_get_image_height(png, info));
    const seg_status status = seg_allocate_array(picture, 0, png_get_error_ptr(png));
    if (status != SEG_OK)
        return status;
    const seg_axis rows = picture->axes[picture->rank - 1];
    for (int pass = 0; pass < passes; pass++)
        for (int64_t y = 0; y < rows.length; y++)
            png_read_row(png, (png_bytep)picture->data + y * rows.stride, nullptr);
    png_read_end(png, info);
    picture->has_alpha = (png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) != 0;
    picture->slices = declared_slices(png, info);
    read_exif(png, info, &picture->geometry);
    return SEG_OK;
}

static seg_status try_to_decode(png_structp png, png_infop info, const seg_source *source,
                                seg_array *picture) {
    if (setjmp(png_jmpbuf(png)))
        return SEG_ERROR_FILE;
    return decode(png, info, source, picture);
}

static seg_status read_png(const seg_source *source, seg_array *picture, seg_io_error *error) {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, report_damage, ignore_warning);
    png_infop info = png_create_info_struct(png);
    const seg_status status =
        info ? try_to_decode(png, info, source, picture) : seg_io_out_of_memory(error);
    png_destroy_read_struct(&png, &info, nullptr);
    return status;
}

static void write_bytes(png_structp png, png_bytep from, size_t count) {
    if (fwrite(from, 1, count, png_get_io_ptr(png)) == count)
        return;
    seg_io_say_errno(png_get_error_ptr(png), "cannot write");
    png_longjmp(png, 1);
}

typedef struct mask_encoding {
    const seg_output *mask;
    png_bytep row;
} mask_encoding;

static void encode_mask(png_structp png, png_infop info, const void *content) {
    const mask_encoding *encoding = content;
    const seg_output *mask = encoding->mask;
    const int64_t rows = mask->size[1] * mask->size[2];
    if (rows > SEG_MAX_SIDE)
        png_error(png, "a PNG stack holds at most 2^30 rows");
    png_set_user_limits(png, SEG_MAX_SIDE, SEG_MAX_SIDE);
    png_set_IHDR(png, info, (png_uint_32)mask->size[0], (png_uint_32)rows, 8 * mask->sample_bytes,
                 PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    char slices[24];
    (void)snprintf(slices, sizeof slices, "%" PRId64, mask->size[2]);
    const png_text text = {
        .compression = PNG_TEXT_COMPRESSION_NONE, .key = (char *)SLICES_KEY, .text = slices};
    if (mask->size[2] > 1)
        png_set_text(png, info, &text, 1);
    /* A mask is runs, and this is several times as fast as the defaults. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    png_set_swap(png);
    for (int64_t y = 0; y < rows; y++) {
        seg_fetch_rows(mask, y, 1, 255, encoding->row);
        png_write_row(png, encoding->row);
    }
}

static seg_status try_to_encode(png_structp png, png_infop info, int exif_orientation,
                                seg_png_encoder *encode, const void *content) {
    if (setjmp(png_jmpbuf(png)))
        return SEG_ERROR_FILE;
    uint8_t exif[SEG_EXIF_BYTES];
    seg_encode_exif(exif_orientation, exif);
    if (exif_orientation > SEG_EXIF_UPRIGHT)
        png_set_eXIf_1(png, info, sizeof exif, exif);
    encode(png, info, content);
    png_write_end(png, nullptr);
    return SEG_OK;
}

seg_status seg_encode_png(FILE *stream, int exif_orientation, seg_png_encoder *encode,
                          const void *content, seg_io_error *error) {
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, error, give_up, ignore_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, stream, write_bytes, nullptr);
    const seg_status status = info ? try_to_encode(png, info, exif_orientation, encode, content)
                                   : seg_io_out_of_memory(error);
    png_destroy_write_struct(&png, &info);
    return status;
}

static seg_status write_png(const seg_output *mask, seg_io_error *error) {
    if (mask->size[3] > 1)
        return seg_io_fail(error, "PNG cannot hold time points: write TIFF, NIfTI or NRRD");
    const mask_encoding encoding = {mask, malloc((size_t)mask->row_bytes)};
    if (!encoding.row)
        return seg_io_out_of_memory(error);
    const seg_status status =
        seg_encode_png(mask->stream, mask->exif_orientation, encode_mask, &encoding, error);
    free(encoding.row);
    return status;
}

const seg_format seg_png_format = {.name = "PNG",
                                   .extensions = {{.text = ".png"}},
                                   .is_for_pictures = true,
                                   .lacked_types = 1U << SEG_UINT32 | 1U << SEG_FLOAT32,
                                   .matches = matches,
                                   .read = read_png,
                                   .write = write_png};
