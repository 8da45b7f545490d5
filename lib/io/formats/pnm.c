/* Netpbm's PBM, PGM and PPM, plain and raw. Values are as stored, whatever the maximum. */
#include <ctype.h>
#include <string.h>

#include "io/format.h"
#include "io/parallel.h"
#include "io/stored.h"

enum { PLAIN_BITS = '1', PLAIN_COLOUR = '3', RAW_BITS = '4', RAW_COLOUR = '6' };

/* Notes may begin with "P1" too, but hardly go on with two numbers. */
static bool matches(const seg_source *source) {
    const char *at = (const char *)source->head;
    if (at[0] != 'P' || at[1] < PLAIN_BITS || at[1] > RAW_COLOUR || !isspace(source->head[2]))
        return false;
    at += 2;
    for (int numbers = 0; numbers < 2; numbers++) {
        at += strspn(at, " \t\r\n");
        if (*at == '#')
            return true;
        if (!isdigit((unsigned char)*at))
            return false;
        at += strspn(at, "0123456789");
    }
    return true;
}

/* Takes the one space after the number too. Returns -1 if there is no number. */
static int64_t read_number(FILE *stream) {
    int64_t value = -1;
    for (bool in_comment = false;;) {
        const int letter = getc_unlocked(stream);
        if (letter == EOF)
            return -1;
        in_comment = letter == '#' || (in_comment && letter != '\n' && letter != '\r');
        if (in_comment || (isspace(letter) && value < 0))
            continue;
        if (!isdigit(letter) || value > INT32_MAX)
            return isspace(letter) ? value : -1;
        value = (value < 0 ? 0 : value * 10) + letter - '0';
    }
}

/* A set bit is black. */
static seg_status read_bits(const seg_source *source, seg_storage storage, seg_array *picture,
                            seg_io_error *error) {
    const int64_t width = picture->axes[0].length;
    const int per_byte = storage.encoding == SEG_RAW ? 8 : 1;
    seg_array bits = *picture;
    bits.axes[0].length = seg_parts_of(width, per_byte);
    seg_status status = seg_read_stored(source, storage, &bits, error);
    if (status == SEG_OK)
        status = seg_allocate_array(picture, 0, error);
    for (int64_t y = 0; status == SEG_OK && y < picture->axes[1].length; y++) {
        const uint8_t *from = (uint8_t *)bits.data + y * bits.axes[1].stride;
        uint8_t *to = (uint8_t *)picture->data + y * width;
        for (int64_t x = 0; x < width; x++)
            to[x] = (per_byte == 8 ? from[x / 8] << x % 8 & 128 : from[x]) ? 0 : 255;
    }
    seg_free_array(&bits);
    return status;
}

static seg_status read_pnm(const seg_source *source, seg_array *picture, seg_io_error *error) {
    const int kind = source->head[1];
    const bool has_bits = kind == PLAIN_BITS || kind == RAW_BITS;
    if (fseeko(source->stream, 2, SEEK_SET) != 0)
        return seg_io_fail_with_errno(error, "cannot read");
    const int64_t width = read_number(source->stream);
    const int64_t height = read_number(source->stream);
    const int64_t maximum = has_bits ? 1 : read_number(source->stream);
    if (width < 0 || height < 0 || maximum < 1 || maximum > UINT16_MAX)
        return seg_io_fail(error, "the PNM header is truncated or damaged");
    picture->type = maximum > UINT8_MAX ? SEG_UINT16 : SEG_UINT8;
    seg_add_picture_axes(picture, kind == PLAIN_COLOUR || kind == RAW_COLOUR ? 3 : 1, width,
                         height);
    seg_storage storage = {.encoding = kind >= RAW_BITS ? SEG_RAW
                                       : has_bits       ? SEG_BITS_AS_TEXT
                                                        : SEG_TEXT,
                           .is_big_endian = true,
                           .offset = ftello(source->stream)};
    /* A header written in Windows' text mode ends with two bytes, and would shift every sample. */
    unsigned char ending[2];
    const double bytes = has_bits
                             ? (double)seg_parts_of(width, 8) * (double)height
                             : seg_sample_count(picture) * (double)seg_type_size(picture->type);
    if (bytes + 1 == (double)(source->bytes - storage.offset) &&
        seg_read_at(source, storage.offset - 1, ending, 2, nullptr) == SEG_OK &&
        memcmp(ending, "\r\n", 2) == 0)
        storage.offset++;
    return (has_bits ? read_bits : seg_read_stored)(source, storage, picture, error);
}

const seg_format seg_pnm_format = {
    .name = "PNM",
    .extensions = {{.text = ".pgm"}, {.text = ".ppm"}, {.text = ".pbm"}, {.text = ".pnm"}},
    .is_for_pictures = true,
    .matches = matches,
    .read = read_pnm};
