#include "stored.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "parallel.h"
#include "samples.h"
#include "storage.h"
#include "unpack.h"

/* What may follow the samples: a line end, or padding to a block of old tapes and disks. */
enum { STRAY_BYTES = 16, BLOCK = 512, MOST_PADDING = 1024 };
/* Room for a foreign header of unknown length, before compressed samples. */
enum { MOST_LEAD = 1 << 20 };

static const char SPACES[] = " \t\r\n\v\f";

seg_storage seg_after_header(const seg_source *source, int64_t header_bytes, bool is_big_endian) {
    return (seg_storage){.encoding = source->is_gzip ? SEG_DEFLATE : SEG_RAW,
                         .is_big_endian = is_big_endian,
                         .skip = header_bytes};
}

static seg_status too_long(seg_io_error *error) {
    return seg_io_fail(error, "it holds more samples than its header says, so the size or the type "
                              "in that is wrong");
}

static bool is_padding(int64_t excess, int64_t total) {
    return excess <= STRAY_BYTES || (excess < MOST_PADDING && total % BLOCK == 0);
}

typedef struct raw_read {
    const seg_source *source;
    int64_t offset;
    size_t swap_size;
    char *to;
    int64_t bytes;
} raw_read;

static seg_status read_part(const void *shared, int64_t item, seg_io_error *error) {
    const raw_read *job = shared;
    const int64_t first = item * SEG_ITEM_BYTES;
    const int64_t bytes = seg_least(SEG_ITEM_BYTES, job->bytes - first);
    const seg_status status =
        seg_read_at(job->source, job->offset + first, job->to + first, bytes, error);
    if (status == SEG_OK)
        seg_swap_bytes(job->to + first, job->swap_size, bytes / (int64_t)job->swap_size);
    return status;
}

static bool is_worth_mapping(const seg_source *source, bool is_big_endian, const seg_array *array) {
    const seg_read_options *options = &source->request->options;
    /* Transparent pixels of a mask are set to 0 in place. */
    return options->map_from > 0 && seg_array_bytes(array) >= options->map_from &&
           (!is_big_endian || seg_type_size(array->type) == 1) && !array->has_alpha;
}

seg_status seg_read_raw(const seg_source *source, int64_t offset, bool is_big_endian, bool may_map,
                        seg_array *array, seg_io_error *error) {
    seg_status status = seg_check_array(array, (double)source->bytes - (double)offset, error);
    if (status == SEG_OK && may_map && is_worth_mapping(source, is_big_endian, array)) {
        seg_set_strides(array);
        array->data =
            seg_map_samples(fileno(source->stream), offset, (size_t)seg_array_bytes(array));
        return array->data ? SEG_OK : seg_io_fail_with_errno(error, "cannot map the file");
    }
    if (status == SEG_OK)
        status = seg_allocate_array(array, 0, error);
    if (status != SEG_OK)
        return status;
    const raw_read job = {source, offset, is_big_endian ? seg_type_size(array->type) : 1,
                          array->data, seg_array_bytes(array)};
    return seg_for_each(source->request->options.threads, seg_parts_of(job.bytes, SEG_ITEM_BYTES),
                        read_part, &job, error);
}

static seg_status read_plain(const seg_source *source, seg_storage storage, seg_array *array,
                             seg_io_error *error) {
    const int64_t available = source->bytes - storage.offset;
    const seg_status status = seg_check_array(array, (double)available, error);
    if (status != SEG_OK)
        return status;
    const int64_t spare = available - seg_array_bytes(array);
    const int64_t skip = storage.skip == SEG_AT_THE_END ? spare : storage.skip;
    if (!is_padding(spare - skip, source->bytes))
        return too_long(error);
    return seg_read_raw(source, storage.offset + skip, storage.is_big_endian, true, array, error);
}

/* Returns up to `most` bytes, with a zero after them, for seg_release_samples. */
static seg_status read_rest(const seg_source *source, int64_t offset, int64_t *most, char **rest,
                            seg_io_error *error) {
    *most = seg_least(*most, source->bytes - offset);
    seg_array bytes = {};
    seg_add_axis(&bytes, '?', BLOCK);
    seg_add_axis(&bytes, '?', *most / BLOCK + 1);
    seg_status status = seg_allocate_array(&bytes, 0, error);
    *rest = bytes.data;
    if (status == SEG_OK)
        status = seg_read_at(source, offset, *rest, *most, error);
    if (status == SEG_OK)
        (*rest)[*most] = '\0';
    return status;
}

static seg_status read_packed(const seg_source *source, seg_storage storage, seg_array *array,
                              seg_io_error *error) {
    const int64_t lead = storage.skip == SEG_AT_THE_END ? MOST_LEAD : storage.skip;
    const double capacity = (double)(source->bytes - storage.offset) *
                            (storage.encoding == SEG_DEFLATE ? SEG_DEFLATE_RATIO : SEG_BZIP2_RATIO);
    seg_status status = seg_check_array(array, capacity - (double)storage.skip, error);
    if (status == SEG_OK)
        status = seg_allocate_array(array, lead + MOST_PADDING, error);
    if (status != SEG_OK)
        return status;
    const int64_t bytes = seg_array_bytes(array);
    int64_t unpacked = bytes + lead + MOST_PADDING;
    int64_t packed_bytes = 2 * unpacked + MOST_LEAD; /* more than any encoder adds */
    char *packed = nullptr;
    status = read_rest(source, storage.offset, &packed_bytes, &packed, error);
    if (status == SEG_OK)
        status = (storage.encoding == SEG_DEFLATE ? seg_inflate : seg_bunzip)(
            packed, packed_bytes, array->data, &unpacked, error);
    seg_release_samples(packed);
    if (status != SEG_OK)
        return status;
    const int64_t skip = storage.skip == SEG_AT_THE_END ? unpacked - bytes : storage.skip;
    if (unpacked == SEG_OVERFLOWED || !is_padding(unpacked - skip - bytes, unpacked))
        return too_long(error);
    if (skip < 0 || unpacked < skip + bytes)
        return seg_check_array(array, 0, error);
    if (skip > 0)
        memmove(array->data, (char *)array->data + skip, (size_t)bytes);
    if (storage.is_big_endian)
        seg_swap_bytes(array->data, seg_type_size(array->type), (int64_t)seg_sample_count(array));
    return SEG_OK;
}

/* Digits in `base`, `width` of them to a byte. */
static seg_status parse_digits(const char **text, int base, int width, seg_array *array,
                               seg_io_error *error) {
    unsigned char *to = array->data;
    const unsigned char *end = to + seg_array_bytes(array);
    for (; to < end; to++) {
        *to = 0;
        for (int i = 0; i < width; i++) {
            *text += strspn(*text, SPACES);
            const int letter = **text | 0x20;
            const int digit = letter >= 'a' ? letter - 'a' + 10 : **text <= '9' ? **text - '0' : -1;
            if (digit < 0 || digit >= base)
                return seg_io_fail(error, "the file is truncated, or has a stray character");
            *to = (unsigned char)(*to * base + digit);
            ++*text;
        }
    }
    return SEG_OK;
}

static seg_status parse_text(const char *text, seg_storage storage, seg_array *array,
                             seg_io_error *error) {
    const int64_t count = (int64_t)seg_sample_count(array);
    const seg_status status = storage.encoding == SEG_TEXT
                                  ? seg_parse_samples(&text, array->type, array->data, count, error)
                              : storage.encoding == SEG_HEX
                                  ? parse_digits(&text, 16, 2, array, error)
                                  : parse_digits(&text, 2, 1, array, error);
    if (status != SEG_OK)
        return status;
    if (storage.encoding == SEG_HEX && storage.is_big_endian)
        seg_swap_bytes(array->data, seg_type_size(array->type), count);
    return text[strspn(text, SPACES)] == '\0' ? SEG_OK : too_long(error);
}

static seg_status read_text(const seg_source *source, seg_storage storage, seg_array *array,
                            seg_io_error *error) {
    const int64_t offset = storage.offset + (storage.skip > 0 ? storage.skip : 0);
    int64_t bytes = source->bytes - offset;
    seg_status status =
        seg_check_array(array, (double)bytes * (double)seg_type_size(array->type), error);
    if (status == SEG_OK)
        status = seg_allocate_array(array, 0, error);
    if (status != SEG_OK)
        return status;
    char *text = nullptr;
    status = read_rest(source, offset, &bytes, &text, error);
    if (status == SEG_OK)
        status = parse_text(text, storage, array, error);
    seg_release_samples(text);
    return status;
}

static int64_t after_lines(const seg_source *source, int64_t offset, int64_t lines) {
    if (lines == 0 || fseeko(source->stream, offset, SEEK_SET) != 0)
        return offset;
    for (int letter; lines > 0 && (letter = getc_unlocked(source->stream)) != EOF; offset++)
        lines -= letter == '\n';
    return offset;
}

seg_status seg_read_stored(const seg_source *source, seg_storage storage, seg_array *array,
                           seg_io_error *error) {
    if (source->request->visit)
        return SEG_OK;
    if (storage.skip < SEG_AT_THE_END || storage.skip > SEG_MAX_VOXELS || storage.lines < 0)
        return seg_io_fail(error, "its header puts the samples at an impossible place");
    if (storage.offset > source->bytes)
        return seg_io_fail(error, "the file is truncated: it ends before its samples begin");
    storage.offset = after_lines(source, storage.offset, storage.lines);
    if (storage.encoding == SEG_RAW)
        return read_plain(source, storage, array, error);
    if (storage.encoding == SEG_DEFLATE || storage.encoding == SEG_BZIP2)
        return read_packed(source, storage, array, error);
    return read_text(source, storage, array, error);
}

/* For a name that no file has: "LIST 2D", or a printf pattern with or without its range. */
static bool is_file_series(const char *name) {
    return fnmatch("LIST [0-9]*", name, 0) == 0 || fnmatch("*%*d* [0-9]*[0-9]", name, 0) == 0 ||
           fnmatch("*%[0-9][0-9]d*", name, 0) == 0 || strstr(name, "%d");
}

seg_status seg_read_detached(const seg_source *header, const char *name, seg_storage storage,
                             seg_array *array, seg_io_error *error) {
    char *path = nullptr;
    seg_source source;
    seg_status status = seg_locate_companion(header, name, &path, error);
    if (status != SEG_OK)
        return status;
    if (strcmp(name, "LIST") == 0 || (access(path, F_OK) != 0 && is_file_series(name)))
        status = seg_io_fail(error, "samples in several files are not supported: save them as one, "
                                    "with 3D Slicer or ITK");
    else
        status = seg_open_source(path, header->request, &source, error);
    if (status == SEG_OK) {
        status = seg_read_stored(&source, storage, array, error);
        seg_close_source(&source);
    }
    free(path);
    return seg_io_blame(name, status, error);
}
