/* NRRD, attached and detached. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/fields.h"
#include "io/format.h"
#include "io/geometry.h"
#include "io/stored.h"

enum {
    TYPE,
    RANK,
    SIZES,
    ENCODING,
    ENDIAN,
    KINDS,
    LABELS,
    SPACE,
    SPACE_RANK,
    DIRECTIONS,
    ORIGIN,
    SPACE_UNITS,
    SPACINGS,
    UNITS,
    AXIS_MINS,
    CENTERS,
    LINE_SKIP,
    BYTE_SKIP,
    DATA_FILE
};

static const seg_field_syntax SYNTAX = {
    .names = {"type", "dimension", "sizes", "encoding", "endian", "kinds", "labels", "space",
              "space dimension", "space directions", "space origin", "space units", "spacings",
              "units", "axis mins", "centers|centerings", "line skip", "byte skip", "data file"},
    .separator = ':',
    .last_field = SEG_NO_FIELD};

/* By seg_type. */
static const char *const TYPES[] = {
    "uint8|uint8_t|uchar|unsigned char",
    "int8|int8_t|signed char",
    "uint16|uint16_t|ushort|unsigned short|unsigned short int",
    "int16|int16_t|short|short int|signed short|signed short int",
    "uint32|uint32_t|uint|unsigned int",
    "int32|int32_t|int|signed int",
    "uint64|uint64_t|ulonglong|unsigned long long|unsigned long long int",
    "int64|int64_t|longlong|long long|long long int|signed long long|signed long long int",
    "float",
    "double",
    nullptr};

enum { LPS, RAS, LAS };
static const char *const SPACES[] = {
    "left-posterior-superior|LPS|left-posterior-superior-time|LPST",
    "right-anterior-superior|RAS|right-anterior-superior-time|RAST",
    "left-anterior-superior|LAS|left-anterior-superior-time|LAST",
    "scanner-xyz|scanner-xyz-time",
    "3D-right-handed|3D-right-handed-time",
    "3D-left-handed|3D-left-handed-time",
    nullptr};

/* How the source gave its place. */
typedef struct kept {
    int space;
    bool is_named;
    bool has_time; /* as a fourth coordinate, which is how ITK writes frames */
    double time_origin;
} kept;

static double sign_in(int space, int coordinate) {
    return (coordinate == 0 && space == RAS) || (coordinate == 1 && (space == RAS || space == LAS))
               ? -1
               : 1;
}

static bool matches(const seg_source *source) {
    return SEG_HEAD_IS(source, 0, "NRRD000");
}

typedef struct word {
    char text[32];
} word;

/* A field's entry for one axis, without its quotes or brackets. Empty past the last. */
static word word_of(const seg_fields *fields, int field, int index) {
    const char *at = fields->values[field];
    for (;; index--) {
        at += strspn(at, " \t");
        const bool is_enclosed = *at == '"' || *at == '(';
        const size_t length = strcspn(at + is_enclosed, *at == '"'   ? "\""
                                                        : *at == '(' ? ")"
                                                                     : " \t");
        at += is_enclosed;
        if (index == 0) {
            word found;
            (void)snprintf(found.text, sizeof found.text, "%.*s", (int)length, at);
            return found;
        }
        at += length + (at[length] != '\0');
    }
}

static bool word_is(const seg_fields *fields, int field, int index, const char *names) {
    return seg_find_choice(word_of(fields, field, index).text, (const char *[]){names, nullptr}) ==
           0;
}

static bool has_direction(const seg_fields *fields, int axis) {
    return seg_field(fields, DIRECTIONS) && !word_is(fields, DIRECTIONS, axis, "none");
}

static bool has_spacing_entry(const seg_fields *fields, int axis) {
    const word entry = word_of(fields, SPACINGS, axis);
    return *entry.text && !isnan(strtod(entry.text, nullptr));
}

/* A spacing of nan only says that it is unknown. It marks channels where it is the first axis's,
 * and x and y follow with theirs. */
static bool is_channel_by_spacing(const seg_fields *fields, int axis) {
    return axis == 0 && !has_spacing_entry(fields, 0) && has_spacing_entry(fields, 1) &&
           has_spacing_entry(fields, 2);
}

/* 's' for an axis in space, which is x, y or z by its turn. */
static char role_of(const seg_fields *fields, int axis) {
    if (word_is(fields, KINDS, axis, "time") || word_is(fields, LABELS, axis, "t|time|frame"))
        return 't';
    const bool is_list = word_is(fields, KINDS, axis, "list");
    if (!is_list && !word_is(fields, KINDS, axis, "domain|space|none|?\?\?|"))
        return 'c';
    const bool is_spatial = seg_field(fields, DIRECTIONS)
                                ? has_direction(fields, axis)
                                : !is_list && (word_is(fields, KINDS, axis, "domain|space") ||
                                               !is_channel_by_spacing(fields, axis));
    return (char)(is_spatial ? 's' : axis == 0 ? 'c' : 't');
}

static seg_status describe_samples(const seg_fields *fields, seg_array *array,
                                   seg_io_error *error) {
    int64_t rank = 0;
    int64_t sizes[SEG_MAX_FILE_RANK];
    int type = 0;
    if (seg_field_choice(fields, TYPE, TYPES, &type, error) != SEG_OK ||
        seg_field_integers(fields, RANK, 1, &rank, error) != SEG_OK)
        return SEG_ERROR_FILE;
    if (rank < 1 || rank > SEG_MAX_FILE_RANK)
        return seg_bad_field(fields, RANK, error);
    if (!seg_field(fields, SIZES) ||
        seg_field_integers(fields, SIZES, (int)rank, sizes, nullptr) != SEG_OK)
        return seg_bad_field(fields, SIZES, error);
    array->type = (seg_type)type;
    bool is_labelled = seg_field(fields, KINDS) || seg_field(fields, DIRECTIONS);
    for (int axis = 0; axis < rank; axis++)
        is_labelled |= has_spacing_entry(fields, axis);
    const char *next_in_space = "xyzt????";
    for (int axis = 0; axis < rank; axis++) {
        const char role = role_of(fields, axis);
        seg_add_axis(array,
                     (char)(!is_labelled  ? '?'
                            : role == 's' ? *next_in_space++
                                          : role),
                     sizes[axis]);
        array->has_alpha |= sizes[axis] == 4 && word_is(fields, KINDS, axis, "RGBA-color");
    }
    return is_labelled && *next_in_space == 'x'
               ? seg_io_fail(error, "none of its axes lies in space")
               : SEG_OK;
}

static void take_unit(const char *name, int axis, seg_geometry *geometry) {
    const seg_unit unit = seg_unit_named(name);
    geometry->unit = axis == 0 ? unit : geometry->unit;
    geometry->spacing[axis] = seg_in_unit(geometry->spacing[axis], unit, geometry->unit);
}

/* For an image that is not oriented, and for the time between frames. */
static seg_status read_spacings(const seg_fields *fields, seg_array *array, seg_io_error *error) {
    double spacings[SEG_MAX_FILE_RANK] = {};
    double starts[SEG_MAX_FILE_RANK] = {};
    if (seg_field_numbers(fields, SPACINGS, array->rank, spacings, error) != SEG_OK ||
        seg_field_numbers(fields, AXIS_MINS, array->rank, starts, error) != SEG_OK)
        return SEG_ERROR_FILE;
    seg_geometry *geometry = &array->geometry;
    seg_place_at_zero(geometry);
    geometry->is_placed = seg_field(fields, AXIS_MINS) != nullptr;
    seg_keep_header(geometry, SEG_NRRD_KEPT, &(kept){.space = LPS}, sizeof(kept));
    for (int i = 0; i < array->rank; i++) {
        const word unit = word_of(fields, UNITS, i);
        const int axis = array->axes[i].label - 'x';
        if (array->axes[i].label == 't')
            geometry->frame_seconds =
                spacings[i] * seg_seconds_in(*unit.text ? unit.text : nullptr);
        if (axis < 0)
            continue;
        geometry->spacing[axis] = spacings[i];
        if (seg_field(fields, AXIS_MINS))
            geometry->origin[axis] =
                starts[i] + (word_is(fields, CENTERS, i, "node") ? 0 : spacings[i] / 2);
        geometry->is_placed |= spacings[i] < 0;
        take_unit(unit.text, axis, geometry);
    }
    return SEG_OK;
}

static seg_status read_space(const seg_fields *fields, int *space, int64_t *coordinates,
                             seg_io_error *error) {
    const char *name = seg_field(fields, SPACE);
    *coordinates = !name ? 0 : seg_ends_with(name, "time") || seg_ends_with(name, "T") ? 4 : 3;
    if (name)
        return seg_field_choice(fields, SPACE, SPACES, space, error);
    if (seg_field_integers(fields, SPACE_RANK, 1, coordinates, error) != SEG_OK)
        return SEG_ERROR_FILE;
    return *coordinates >= 1 && *coordinates <= SEG_MAX_FILE_RANK
               ? SEG_OK
               : seg_bad_field(fields, SPACE_RANK, error);
}

static seg_status read_directions(const seg_fields *fields, seg_array *array, seg_io_error *error) {
    int space = LPS;
    int64_t coordinates = 0;
    int vectors = 0;
    for (int i = 0; i < array->rank; i++)
        vectors += has_direction(fields, i);
    double steps[SEG_MAX_FILE_RANK * SEG_MAX_FILE_RANK] = {};
    double origin[SEG_MAX_FILE_RANK] = {};
    if (read_space(fields, &space, &coordinates, error) != SEG_OK ||
        seg_field_numbers(fields, DIRECTIONS, vectors * (int)coordinates, steps, error) != SEG_OK ||
        seg_field_numbers(fields, ORIGIN, (int)coordinates, origin, error) != SEG_OK)
        return SEG_ERROR_FILE;
    seg_geometry *geometry = &array->geometry;
    geometry->is_placed = true;
    geometry->unit = seg_unit_named(word_of(fields, SPACE_UNITS, 0).text);
    const double *vector = steps;
    for (int i = 0; i < array->rank; vector += has_direction(fields, i++) ? coordinates : 0) {
        double step[3] = {};
        for (int k = 0; k < 3 && k < coordinates; k++) {
            const double scale =
                sign_in(space, k) *
                seg_in_unit(1, seg_unit_named(word_of(fields, SPACE_UNITS, k).text),
                            geometry->unit);
            step[k] = scale * vector[k];
            geometry->origin[k] = scale * origin[k];
        }
        if (array->axes[i].label >= 'x')
            seg_set_step(geometry, array->axes[i].label - 'x', step);
        else if (array->axes[i].label == 't' && coordinates > 3 && has_direction(fields, i))
            geometry->frame_seconds = vector[3];
    }
    const kept given = {space, seg_field(fields, SPACE) != nullptr,
                        coordinates == 4 && vectors == 4, origin[3]};
    seg_keep_header(geometry, SEG_NRRD_KEPT, &given, sizeof given);
    return SEG_OK;
}

static seg_status read_samples(const seg_source *source, const seg_fields *fields, seg_array *array,
                               seg_io_error *error) {
    static const char *const ENCODINGS[] = {"raw", "gzip|gz", "bzip2|bz2", "ascii|text|txt",
                                            "hex", nullptr};
    static const seg_encoding MEANINGS[] = {SEG_RAW, SEG_DEFLATE, SEG_BZIP2, SEG_TEXT, SEG_HEX};
    int encoding = 0;
    int is_big_endian = 0;
    seg_storage storage = {};
    if (seg_field_choice(fields, ENCODING, ENCODINGS, &encoding, error) != SEG_OK ||
        seg_field_integers(fields, LINE_SKIP, 1, &storage.lines, error) != SEG_OK ||
        seg_field_integers(fields, BYTE_SKIP, 1, &storage.skip, error) != SEG_OK)
        return SEG_ERROR_FILE;
    storage.encoding = MEANINGS[encoding];
    if (storage.encoding != SEG_TEXT && seg_type_size(array->type) > 1 &&
        seg_field_choice(fields, ENDIAN, (const char *[]){"little", "big", nullptr}, &is_big_endian,
                         error) != SEG_OK)
        return SEG_ERROR_FILE;
    storage.is_big_endian = is_big_endian;
    if (seg_field(fields, DATA_FILE))
        return seg_read_detached(source, seg_field(fields, DATA_FILE), storage, array, error);
    storage.offset = fields->end;
    return fields->is_complete ? seg_read_stored(source, storage, array, error)
                               : seg_bad_field(fields, DATA_FILE, error);
}

static seg_status read_nrrd(const seg_source *source, seg_array *array, seg_io_error *error) {
    seg_fields fields;
    if (seg_read_fields(source->stream, &SYNTAX, &fields, error) != SEG_OK ||
        describe_samples(&fields, array, error) != SEG_OK ||
        read_spacings(&fields, array, error) != SEG_OK ||
        (seg_field(&fields, DIRECTIONS) && read_directions(&fields, array, error) != SEG_OK))
        return SEG_ERROR_FILE;
    return read_samples(source, &fields, array, error);
}

static void print_vector(FILE *stream, const double vector[3], double scale, double time, int space,
                         int rank) {
    for (int k = 0; k < rank; k++)
        seg_print(stream, "%s%s", k ? "," : " (",
                  seg_number(k < 3 ? sign_in(space, k) * scale * vector[k] : time).text);
    seg_print(stream, ")");
}

static void print_units(FILE *stream, const char *field, seg_unit unit, int rank,
                        const char *rest) {
    if (unit == SEG_UNIT_NONE)
        return;
    seg_print(stream, "%s:", field);
    for (int k = 0; k < rank; k++)
        seg_print(stream, " \"%s\"", seg_unit_name(unit));
    seg_print(stream, "%s\n", rest);
}

static void print_space(FILE *stream, const seg_geometry *geometry, kept form, int rank,
                        bool has_frames) {
    const int coordinates = rank + form.has_time;
    if (rank == 2 || (form.has_time && !form.is_named))
        seg_print(stream, "space dimension: %d\n", coordinates);
    else
        seg_print(stream, "space: %.*s%s\n", (int)strcspn(SPACES[form.space], "|"),
                  SPACES[form.space], form.has_time ? "-time" : "");
    const int space = rank == 2 ? LPS : form.space;
    seg_print(stream, "space directions:");
    for (int axis = 0; axis < rank; axis++)
        print_vector(stream, geometry->direction[axis], geometry->spacing[axis], 0, space,
                     coordinates);
    if (form.has_time)
        print_vector(stream, (double[3]){}, 0, geometry->frame_seconds, space, coordinates);
    seg_print(stream, "%s\nspace origin:", has_frames && !form.has_time ? " none" : "");
    print_vector(stream, geometry->origin, 1, form.time_origin, space, coordinates);
    seg_print(stream, "\n");
    print_units(stream, "space units", geometry->unit, rank, form.has_time ? " \"s\"" : "");
}

/* With `keeps_unknown`, a spacing that the source lacks is nan, which ITK reads as 1 in both. */
static void print_spacings(const seg_output *output, int rank, bool has_frames,
                           bool keeps_unknown) {
    const seg_geometry *geometry = &output->geometry;
    const bool has_sides = output->has_spacing && !geometry->is_placed;
    const bool has_interval = has_frames && geometry->frame_seconds > 0;
    if (!has_sides && !has_interval)
        return;
    seg_print(output->stream, "spacings:");
    for (int axis = 0; axis < rank && axis < 3; axis++) {
        const bool is_known =
            has_sides && (!keeps_unknown || output->series->geometry.spacing[axis] > 0);
        seg_print(output->stream, " %s", seg_number(is_known ? geometry->spacing[axis] : NAN).text);
    }
    if (has_frames)
        seg_print(output->stream, " %s",
                  seg_number(has_interval ? geometry->frame_seconds : NAN).text);
    seg_print(output->stream, "\n");
    if (has_sides)
        print_units(output->stream, "units", geometry->unit, rank, has_frames ? " \"s\"" : "");
}

/* Unless the source says otherwise, frames are a list, which 3D Slicer opens as a sequence. */
static seg_status write_nrrd(const seg_output *output, seg_io_error *error) {
    FILE *stream = output->stream;
    const bool has_frames = output->size[3] > 1;
    const int rank = seg_spatial_rank(&output->geometry);
    kept form = {.space = LPS};
    const bool is_nrrd_source =
        seg_recall_header(&output->geometry, SEG_NRRD_KEPT, &form, sizeof form);
    form.has_time &= has_frames && rank == 3 && output->geometry.is_placed;
    seg_print(stream, "NRRD0004\ntype: %.*s%s\ndimension: %d\nsizes:",
              (int)strcspn(TYPES[output->type], "|"), TYPES[output->type],
              output->sample_bytes > 1 ? "\nendian: little" : "", rank + has_frames);
    for (int axis = 0; axis < rank + has_frames; axis++)
        seg_print(stream, " %" PRId64, output->size[axis < rank ? axis : 3]);
    seg_print(stream, "\nkinds: domain domain%s%s\n", rank == 3 ? " domain" : "",
              form.has_time ? " domain"
              : has_frames  ? " list"
                            : "");
    if (output->geometry.is_placed)
        print_space(stream, &output->geometry, form, rank, has_frames);
    if (!form.has_time)
        print_spacings(output, rank, has_frames, is_nrrd_source);
    seg_print(stream, "encoding: gzip\n");
    if (output->sample_name)
        seg_print(stream, "data file: %s%s", seg_get_data_file_prefix(output->sample_name),
                  output->sample_name);
    seg_print(stream, "\n");
    return seg_write_samples(output, nullptr, 0, SEG_GZIP, error);
}

/* Teem, and so ITK, looks for %d with an optional width. %% does not begin one. */
static bool is_name_pattern(const char *name) {
    for (const char *mark = strchr(name, '%'); mark;
         mark = strchr(mark + 1 + (mark[1] == '%'), '%'))
        if (mark[1 + strspn(mark + 1, "0123456789")] == 'd')
            return true;
    return false;
}

const seg_format seg_nrrd_format = {.name = "NRRD",
                                    .extensions = {{.text = ".nrrd"}, {".nhdr", ".raw.gz"}},
                                    .has_companions = true,
                                    .follows_itk = true,
                                    .is_name_pattern = is_name_pattern,
                                    .matches = matches,
                                    .read = read_nrrd,
                                    .write = write_nrrd};
