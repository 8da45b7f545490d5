#include "exif.h"

#include <string.h>

#include "geometry.h"

enum { ORIENTATION_TAG = 274, FIRST_TRANSPOSING = 5, MAX_ORIENTATION = 8 };
enum { HEADER_BYTES = 8, ENTRY_BYTES = 12, TYPE_SHORT = 3, TYPE_LONG = 4 };
enum { ORIENTATION_INDEX = SEG_SOURCE_HEADER_BYTES, KEEPS_SIZE_INDEX };
static_assert(KEEPS_SIZE_INDEX < sizeof((seg_geometry){}.header.bytes));

/* 0 past the end. */
static uint32_t read_integer(const uint8_t *exif, size_t size, uint64_t offset, size_t bytes) {
    uint32_t value = 0;
    for (size_t i = 0; offset + bytes <= size && i < bytes; i++)
        value = value << 8 | exif[offset + (exif[0] == 'M' ? i : bytes - 1 - i)];
    return value;
}

static bool is_orientation(int64_t value) {
    return value >= SEG_EXIF_UPRIGHT && value <= MAX_ORIENTATION;
}

int seg_parse_exif_orientation(const uint8_t *exif, size_t size) {
    if (size < HEADER_BYTES || (memcmp(exif, "II*\0", 4) != 0 && memcmp(exif, "MM\0*", 4) != 0))
        return SEG_EXIF_UPRIGHT;
    const uint64_t directory = read_integer(exif, size, 4, 4);
    const uint64_t entry_count = read_integer(exif, size, directory, 2);
    for (uint64_t i = 0; i < entry_count; i++) {
        const uint64_t entry = directory + 2 + i * ENTRY_BYTES;
        if (read_integer(exif, size, entry, 2) != ORIENTATION_TAG)
            continue;
        const size_t value_bytes = read_integer(exif, size, entry + 2, 2) == TYPE_LONG ? 4 : 2;
        const uint32_t value = read_integer(exif, size, entry + 8, value_bytes);
        return is_orientation(value) ? (int)value : SEG_EXIF_UPRIGHT;
    }
    return SEG_EXIF_UPRIGHT;
}

void seg_encode_exif(int orientation, uint8_t exif[SEG_EXIF_BYTES]) {
    /* Little-endian 16-bit words: the header, one directory entry, and no next directory. */
    const uint16_t words[SEG_EXIF_BYTES / 2] = {
        0x4949, 42, HEADER_BYTES, 0, 1, ORIENTATION_TAG, TYPE_SHORT, 1, 0, (uint16_t)orientation};
    memcpy(exif, words, sizeof words);
}

void seg_set_exif_orientation(seg_geometry *geometry, int orientation) {
    geometry->header.bytes[ORIENTATION_INDEX] = (unsigned char)orientation;
}

int seg_get_exif_orientation(const seg_geometry *geometry) {
    const int orientation = geometry->header.bytes[ORIENTATION_INDEX];
    return is_orientation(orientation) ? orientation : 0;
}

void seg_set_exif_size(seg_geometry *geometry, int64_t width, int64_t height) {
    geometry->header.bytes[KEEPS_SIZE_INDEX] =
        seg_get_exif_orientation(geometry) < FIRST_TRANSPOSING || width == height;
}

bool seg_has_exif_conflict(const seg_geometry *a, const seg_geometry *b) {
    const int first = seg_get_exif_orientation(a);
    const int second = seg_get_exif_orientation(b);
    if (first == second || first == 0 || second == 0)
        return false;
    if (first != SEG_EXIF_UPRIGHT && second != SEG_EXIF_UPRIGHT)
        return true;
    /* An upright image with the stored size of a transposed one was made from its stored pixels. */
    return (first == SEG_EXIF_UPRIGHT ? b : a)->header.bytes[KEEPS_SIZE_INDEX] != 0;
}
