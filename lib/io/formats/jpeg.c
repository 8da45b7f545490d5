#include <string.h>

#include "io/exif.h"
#include "stb.h"

/* Each block of 8x8 pixels takes a bit at the least. */
enum { PIXELS_PER_BYTE = 8 * 64 };

enum { MARKER = 0xFF, FIRST_SEGMENT = 0xC0, HUFFMAN_TABLES = 0xC4, RESTART = 0xD0, END = 0xD9 };
enum { APP1 = 0xE1 };
enum { MAX_CODES = 256 };

static bool matches(const seg_source *source) {
    return memcmp(source->head, "\xFF\xD8\xFF", 3) == 0;
}

/* Reads the rest of a segment that defines Huffman tables. */
static bool tables_fit(FILE *stream, int bytes) {
    while (bytes > 0) {
        unsigned char header[17]; /* the table's number, and its count of codes of each length */
        if (fread(header, sizeof header, 1, stream) != 1)
            return false;
        int codes = 0;
        for (size_t i = 1; i < sizeof header; i++)
            codes += header[i];
        if (codes > MAX_CODES || fseek(stream, codes, SEEK_CUR) != 0)
            return false;
        bytes -= (int)sizeof header + codes;
    }
    return bytes == 0;
}

/* Reads the rest of an APP1 segment. Returns 0 unless it holds EXIF data. */
static int read_exif_orientation(FILE *stream, size_t bytes) {
    static const char SIGNATURE[6] = "Exif\0";
    uint8_t segment[UINT16_MAX];
    return fread(segment, 1, bytes, stream) == bytes && bytes > sizeof SIGNATURE &&
                   memcmp(segment, SIGNATURE, sizeof SIGNATURE) == 0
               ? seg_parse_exif_orientation(segment + sizeof SIGNATURE, bytes - sizeof SIGNATURE)
               : 0;
}

/* Finds the first EXIF orientation. Returns false for a Huffman table of too many codes, for which
 * stb_image before 2.28 writes past its arrays. */
static bool scan_segments(FILE *stream, int *orientation) {
    for (int before = 0, byte; (byte = getc_unlocked(stream)) != EOF; before = byte) {
        const bool has_length =
            byte >= FIRST_SEGMENT && byte != MARKER && (byte < RESTART || byte > END);
        if (before == MARKER && byte == END)
            break;
        if (before != MARKER || !has_length)
            continue;
        unsigned char length[2];
        if (fread(length, sizeof length, 1, stream) != 1)
            break;
        const int bytes = length[0] * 256 + length[1] - (int)sizeof length;
        if (byte == HUFFMAN_TABLES && !tables_fit(stream, bytes))
            return false;
        if (byte == APP1 && bytes > 0 && *orientation == 0)
            *orientation = read_exif_orientation(stream, (size_t)bytes);
        else if (byte != HUFFMAN_TABLES && bytes > 0 && fseek(stream, bytes, SEEK_CUR) != 0)
            break;
    }
    return true;
}

static seg_status read_jpeg(const seg_source *source, seg_array *picture, seg_io_error *error) {
    int orientation = 0;
    if (!scan_segments(source->stream, &orientation))
        return seg_io_fail(error, "damaged or truncated JPEG: a Huffman table is invalid");
    if (orientation != 0)
        seg_set_exif_orientation(&picture->geometry, orientation);
    return seg_stb_read(source, "JPEG", PIXELS_PER_BYTE, 0, picture, error);
}

const seg_format seg_jpeg_format = {.name = "JPEG",
                                    .extensions = {{.text = ".jpg"}, {.text = ".jpeg"}},
                                    .is_lossy = true,
                                    .is_for_pictures = true,
                                    .matches = matches,
                                    .read = read_jpeg};
