/* NumPy's .npy. The last index is x, in C order and in Fortran order alike. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/format.h"
#include "io/samples.h"
#include "io/stored.h"
#include "shape.h"

static bool matches(const seg_source *source) {
    return SEG_HEAD_IS(source, 0, "\x93NUMPY");
}

typedef struct description {
    bool is_big_endian;
    bool is_half;
} description;

static seg_status parse_type(const char *text, description *found, seg_type *type,
                             seg_io_error *error) {
    static const char *const CODES[] = {"u1", "i1", "u2", "i2", "u4", "i4",
                                        "u8", "i8", "f4", "f8", "f2", "b1"};
    enum { HALF = SEG_FLOAT64 + 1, BOOL };
    for (int i = 0; i <= BOOL && strlen(text) > 4 && strchr("<>|=", text[1]); i++)
        if (strncmp(text + 2, CODES[i], 2) == 0 && text[4] == text[0]) {
            *found = (description){text[1] == '>', i == HALF};
            *type = i == HALF ? SEG_UINT16 : i == BOOL ? SEG_UINT8 : (seg_type)i;
            return SEG_OK;
        }
    return seg_io_fail(error, "its type %.*s is no real number: convert it with astype",
                       (int)strcspn(text, ",}"), text);
}

static void reverse_axes(seg_array *array) {
    for (int low = 0, high = array->rank - 1; low < high; low++, high--) {
        const seg_axis axis = array->axes[low];
        array->axes[low] = array->axes[high];
        array->axes[high] = axis;
    }
}

static seg_status read_npy(const seg_source *source, seg_array *array, seg_io_error *error) {
    const int length_bytes = source->head[6] == 1 ? 2 : 4;
    uint32_t length = 0;
    memcpy(&length, source->head + 8, (size_t)length_bytes);
    /* Only a record type makes it longer than the head, and that is refused. */
    char header[SEG_HEAD_BYTES];
    (void)snprintf(header, sizeof header, "%.*s",
                   length < sizeof header ? (int)length : (int)sizeof header,
                   source->head + 8 + length_bytes);
    const char *type = seg_value_of_key(header, "descr");
    const char *order = seg_value_of_key(header, "fortran_order");
    description found = {};
    seg_status status = type ? parse_type(type, &found, &array->type, error) : SEG_OK;
    if (status != SEG_OK)
        return status;
    if (!type || !order || (*order != 'T' && *order != 'F') || !seg_parse_shape(header, array))
        return seg_io_fail(error,
                           "the .npy header is truncated or damaged, or has not 1 to %d axes",
                           SEG_MAX_FILE_RANK);
    if (*order == 'T')
        reverse_axes(array);
    status = seg_read_stored(
        source, seg_after_header(source, 8 + length_bytes + (int64_t)length, found.is_big_endian),
        array, error);
    if (status == SEG_OK && found.is_half)
        status = seg_widen_halves(array, source->request->options.threads, error);
    if (*order == 'T')
        reverse_axes(array);
    return status;
}

static seg_status write_npy(const seg_output *output, seg_io_error *error) {
    enum { HEADER_BYTES = 128, LEAD_BYTES = 10 };
    char shape[96];
    int used = 0;
    /* Time points keep the z axis, so that they are not taken for slices. */
    for (int axis = output->size[3] > 1 ? 3 : output->geometry.is_volume ? 2 : 1; axis >= 0; axis--)
        used += snprintf(shape + used, sizeof shape - (size_t)used, "%" PRId64 "%s",
                         output->size[axis], axis ? ", " : "");
    char header[2 * HEADER_BYTES] = {
        '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - LEAD_BYTES, 0};
    (void)snprintf(header + LEAD_BYTES, sizeof header - LEAD_BYTES,
                   "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%s), }%64s",
                   output->sample_bytes > 1 ? '<' : '|', output->type == SEG_FLOAT32 ? 'f' : 'u',
                   output->sample_bytes, shape, "");
    header[HEADER_BYTES - 1] = '\n';
    return seg_write_samples(output, header, HEADER_BYTES, SEG_PLAIN, error);
}

const seg_format seg_npy_format = {.name = "NumPy",
                                   .extensions = {{.text = ".npy"}},
                                   .may_be_gzipped = true,
                                   .matches = matches,
                                   .read = read_npy,
                                   .write = write_npy};
