/* ITK's MetaImage: .mha, and .mhd with a file of samples. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/fields.h"
#include "io/format.h"
#include "io/geometry.h"
#include "io/samples.h"
#include "io/stored.h"

enum {
    OBJECT,
    RANK,
    SIZES,
    TYPE,
    CHANNELS,
    SPACING,
    ELEMENT_SIZE,
    UNIT,
    ORIGIN,
    MATRIX,
    BINARY,
    BIG_ENDIAN_ORDER,
    COMPRESSED,
    HEADER_SIZE,
    SLOPE,
    OFFSET,
    DATA_FILE
};

static const seg_field_syntax SYNTAX = {
    .names = {"ObjectType", "NDims", "DimSize", "ElementType", "ElementNumberOfChannels",
              "ElementSpacing", "ElementSize", "DistanceUnits", "Offset|Position|Origin",
              "TransformMatrix|Rotation|Orientation", "BinaryData",
              "BinaryDataByteOrderMSB|ElementByteOrderMSB", "CompressedData", "HeaderSize",
              "ElementToIntensityFunctionSlope", "ElementToIntensityFunctionOffset",
              "ElementDataFile"},
    .separator = '=',
    .last_field = DATA_FILE};

/* By seg_type. MET_LONG has 32 bits on every platform. */
static const char *const TYPES[] = {"MET_UCHAR|MET_UCHAR_ARRAY",
                                    "MET_CHAR|MET_CHAR_ARRAY",
                                    "MET_USHORT|MET_USHORT_ARRAY",
                                    "MET_SHORT|MET_SHORT_ARRAY",
                                    "MET_UINT|MET_ULONG|MET_UINT_ARRAY",
                                    "MET_INT|MET_LONG|MET_INT_ARRAY",
                                    "MET_ULONG_LONG",
                                    "MET_LONG_LONG",
                                    "MET_FLOAT|MET_FLOAT_ARRAY",
                                    "MET_DOUBLE|MET_DOUBLE_ARRAY",
                                    nullptr};

enum { MOST_AXES = 4 };

static bool matches(const seg_source *source) {
    const char *rank = strstr((const char *)source->head, "NDims");
    return rank && rank[5 + strspn(rank + 5, " \t")] == '=';
}

static bool is_true(const seg_fields *fields, int field, bool otherwise) {
    const char *text = seg_field(fields, field);
    return text ? strchr("Tt1", *text) != nullptr : otherwise;
}

static seg_status describe_samples(const seg_fields *fields, int rank, seg_array *array,
                                   seg_io_error *error) {
    int64_t sizes[MOST_AXES];
    int64_t channels = 1;
    int type = 0;
    if (!seg_field(fields, SIZES))
        return seg_bad_field(fields, SIZES, error);
    if (seg_field_integers(fields, SIZES, rank, sizes, error) != SEG_OK ||
        seg_field_integers(fields, CHANNELS, 1, &channels, error) != SEG_OK ||
        seg_field_choice(fields, TYPE, TYPES, &type, error) != SEG_OK)
        return SEG_ERROR_FILE;
    array->type = (seg_type)type;
    if (channels != 1)
        seg_add_axis(array, 'c', channels);
    for (int i = 0; i < rank; i++)
        seg_add_axis(array, "xyzt"[i], sizes[i]);
    return SEG_OK;
}

static seg_status read_geometry(const seg_fields *fields, int rank, seg_geometry *geometry,
                                seg_io_error *error) {
    double spacing[MOST_AXES] = {1, 1, 1, 1};
    double origin[MOST_AXES] = {};
    double matrix[MOST_AXES * MOST_AXES] = {};
    for (int axis = 0; axis < rank; axis++)
        matrix[axis * rank + axis] = 1;
    if (seg_field_numbers(fields, seg_field(fields, SPACING) ? SPACING : ELEMENT_SIZE, rank,
                          spacing, error) != SEG_OK ||
        seg_field_numbers(fields, ORIGIN, rank, origin, error) != SEG_OK ||
        seg_field_numbers(fields, MATRIX, rank * rank, matrix, error) != SEG_OK)
        return SEG_ERROR_FILE;
    seg_place_at_zero(geometry);
    geometry->is_placed = seg_field(fields, ORIGIN) || seg_field(fields, MATRIX);
    for (int axis = 0; axis < rank && axis < 3; axis++) {
        geometry->spacing[axis] = spacing[axis];
        geometry->origin[axis] = origin[axis];
        for (int k = 0; k < rank && k < 3; k++)
            geometry->direction[axis][k] = matrix[axis * rank + k];
    }
    geometry->unit = seg_unit_named(seg_field(fields, UNIT));
    seg_keep_header(geometry, SEG_METAIMAGE_KEPT, "", 0);
    geometry->frame_seconds = rank == MOST_AXES ? spacing[3] : 0;
    return SEG_OK;
}

static seg_status read_samples(const seg_source *source, const seg_fields *fields, seg_array *array,
                               seg_io_error *error) {
    seg_storage storage = {.encoding = is_true(fields, COMPRESSED, false) ? SEG_DEFLATE
                                       : is_true(fields, BINARY, true)    ? SEG_RAW
                                                                          : SEG_TEXT,
                           .is_big_endian = is_true(fields, BIG_ENDIAN_ORDER, false)};
    int64_t header_bytes = 0;
    double scale[2] = {1, 0};
    if (seg_field_integers(fields, HEADER_SIZE, 1, &header_bytes, error) != SEG_OK ||
        seg_field_numbers(fields, SLOPE, 1, &scale[0], error) != SEG_OK ||
        seg_field_numbers(fields, OFFSET, 1, &scale[1], error) != SEG_OK)
        return SEG_ERROR_FILE;
    const char *name = seg_field(fields, DATA_FILE);
    const bool is_local = strcasecmp(name, "LOCAL") == 0;
    storage.offset = header_bytes > 0 ? header_bytes : is_local ? fields->end : 0;
    storage.skip = header_bytes < 0 ? header_bytes : 0;
    const seg_status status = is_local ? seg_read_stored(source, storage, array, error)
                                       : seg_read_detached(source, name, storage, array, error);
    return status == SEG_OK ? seg_scale_samples(array, scale[0], scale[1],
                                                source->request->options.threads, error)
                            : status;
}

static seg_status read_metaimage(const seg_source *source, seg_array *array, seg_io_error *error) {
    seg_fields fields;
    int64_t rank = 0;
    if (seg_read_fields(source->stream, &SYNTAX, &fields, error) != SEG_OK ||
        seg_field_integers(&fields, RANK, 1, &rank, error) != SEG_OK)
        return SEG_ERROR_FILE;
    if (seg_field(&fields, OBJECT) && strcasecmp(seg_field(&fields, OBJECT), "Image") != 0)
        return seg_bad_field(&fields, OBJECT, error);
    if (rank < 1 || rank > MOST_AXES || !seg_field(&fields, DATA_FILE))
        return seg_bad_field(&fields, seg_field(&fields, DATA_FILE) ? RANK : DATA_FILE, error);
    if (describe_samples(&fields, (int)rank, array, error) != SEG_OK ||
        read_geometry(&fields, (int)rank, &array->geometry, error) != SEG_OK)
        return SEG_ERROR_FILE;
    return read_samples(source, &fields, array, error);
}

static void print_geometry(FILE *stream, const seg_geometry *geometry, int rank) {
    seg_print(stream, "TransformMatrix =");
    for (int axis = 0; axis < rank; axis++)
        for (int k = 0; k < rank; k++)
            seg_print(
                stream, " %s",
                seg_number(axis < 3 && k < 3 ? geometry->direction[axis][k] : axis == k).text);
    seg_print(stream, "\nOffset =");
    for (int k = 0; k < rank; k++)
        seg_print(stream, " %s", seg_number(k < 3 ? geometry->origin[k] : 0).text);
    seg_print(stream, "\nElementSpacing =");
    const double interval = geometry->frame_seconds > 0 ? geometry->frame_seconds : 1;
    for (int axis = 0; axis < rank; axis++)
        seg_print(stream, " %s", seg_number(axis < 3 ? geometry->spacing[axis] : interval).text);
    seg_print(stream, "\n");
    /* The format knows no other units. */
    if (geometry->unit >= SEG_UNIT_MICROMETRE && geometry->unit <= SEG_UNIT_CENTIMETRE)
        seg_print(stream, "DistanceUnits = %s\n", seg_unit_name(geometry->unit));
}

static seg_status write_metaimage(const seg_output *output, seg_io_error *error) {
    /* The header has to say how long the packed samples are. */
    seg_block block = {};
    seg_status status = seg_is_vast(output) ? seg_stream_samples(output, nullptr, 0, SEG_ZLIB,
                                                                 nullptr, &block.bytes, error)
                                            : seg_gather_mask(output, nullptr, 0, &block, error);
    if (status == SEG_OK && block.data)
        status = seg_wrap_block(&block, SEG_ZLIB, error);
    if (status != SEG_OK)
        return status;
    const int rank = output->size[3] > 1 ? 4 : seg_spatial_rank(&output->geometry);
    seg_print(output->stream,
              "ObjectType = Image\nNDims = %d\nBinaryData = True\nBinaryDataByteOrderMSB = False\n"
              "CompressedData = True\nCompressedDataSize = %zu\n",
              rank, block.bytes);
    print_geometry(output->stream, &output->geometry, rank);
    seg_print(output->stream, "DimSize =");
    for (int axis = 0; axis < rank; axis++)
        seg_print(output->stream, " %" PRId64, output->size[axis]);
    seg_print(output->stream, "\nElementType = %.*s\nElementDataFile = %s%s\n",
              (int)strcspn(TYPES[output->type], "|"), TYPES[output->type],
              output->sample_name ? seg_get_data_file_prefix(output->sample_name) : "",
              output->sample_name ? output->sample_name : "LOCAL");
    return block.data ? seg_write_block(output->sample_stream, &block, error)
                      : seg_write_samples(output, nullptr, 0, SEG_ZLIB, error);
}

/* ITK passes any name with a percent sign to printf. */
static bool is_name_pattern(const char *name) {
    return strchr(name, '%') != nullptr;
}

const seg_format seg_metaimage_format = {.name = "MetaImage",
                                         .extensions = {{.text = ".mha"}, {".mhd", ".zraw"}},
                                         .has_companions = true,
                                         .follows_itk = true,
                                         .is_name_pattern = is_name_pattern,
                                         .matches = matches,
                                         .read = read_metaimage,
                                         .write = write_metaimage};
