#include "sem.h"

#include <stdlib.h>
#include <string.h>

#include "io/fields.h"
#include "io/geometry.h"

/* Leaves `spacing` at 0 if the text gives no pixel size. */
typedef seg_status spacing_parser(const char *text, uint32_t width, double spacing[2],
                                  seg_io_error *error);

static double convert_to_nanometres(double length, seg_unit unit) {
    return unit == SEG_UNIT_NONE ? 0 : seg_in_unit(length, unit, SEG_UNIT_NANOMETRE);
}

/* INI text, in metres. [EScan] and [IScan] have the same keys, also for the inactive beam. */
static seg_status parse_fei_spacing(const char *text, uint32_t width, double spacing[2],
                                    seg_io_error *error) {
    static const seg_field_syntax SYNTAX = {
        .names = {"PixelWidth", "PixelHeight"}, .separator = '=', .last_field = SEG_MAX_FIELDS};
    seg_fields fields;
    const seg_status status = seg_parse_ini_section(text, "[Scan]", &SYNTAX, &fields, error);
    for (int axis = 0; status == SEG_OK && axis < 2; axis++)
        spacing[axis] =
            convert_to_nanometres(seg_get_field_number(&fields, axis, 0), SEG_UNIT_METRE);
    return status;
}

/* From a value such as "2.233 nm". */
static double parse_length(const char *text) {
    char *unit = nullptr;
    const double length = strtod(text, &unit);
    return convert_to_nanometres(length, seg_unit_named(unit + strspn(unit, " ")));
}

/* The text begins with unnamed numbers, one a line. The fourth is the pixel size in metres that an
 * image 1024 pixels wide would have. */
static double parse_zeiss_preamble(const char *text, uint32_t width) {
    enum { VALUE_COUNT = 4, REFERENCE_WIDTH = 1024 };
    double value = 0;
    for (int i = 0; i < VALUE_COUNT; i++)
        value = strtod(text, (char **)&text);
    return convert_to_nanometres(value * REFERENCE_WIDTH / width, SEG_UNIT_METRE);
}

/* "Pixel Size" comes last, because some versions of SmartSEM give it for a width of 1024. */
static seg_status parse_zeiss_spacing(const char *text, uint32_t width, double spacing[2],
                                      seg_io_error *error) {
    enum { IMAGE_PIXEL_SIZE, PIXEL_SIZE };
    static const seg_field_syntax SYNTAX = {.names = {"Image Pixel Size", "Pixel Size"},
                                            .separator = '=',
                                            .last_field = SEG_MAX_FIELDS};
    seg_fields fields;
    const seg_status status = seg_parse_fields(text, strlen(text), &SYNTAX, &fields, error);
    if (status != SEG_OK)
        return status;
    const double candidates[] = {parse_length(fields.values[IMAGE_PIXEL_SIZE]),
                                 parse_zeiss_preamble(text, width),
                                 parse_length(fields.values[PIXEL_SIZE])};
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates && !(spacing[0] > 0); i++)
        spacing[0] = spacing[1] = candidates[i];
    return SEG_OK;
}

/* For a tag that libtiff does not know. Returns false unless it is present and holds bytes. */
static bool get_private_tag(TIFF *handle, uint32_t tag, const char **bytes, uint32_t *count) {
    const TIFFField *field = TIFFFindField(handle, tag, TIFF_ANY);
    return field && TIFFFieldIsAnonymous(field) && TIFFDataWidth(TIFFFieldDataType(field)) == 1 &&
           TIFFGetField(handle, tag, count, bytes) && *bytes;
}

seg_status seg_read_sem_spacing(const seg_tiff *file, uint32_t width, seg_geometry *geometry,
                                seg_io_error *error) {
    enum { ZEISS_SEM = 34118, FEI_SFEG = 34680, FEI_HELIOS = 34682 };
    static const struct {
        uint32_t tag;
        spacing_parser *parse;
    } PARSERS[] = {{FEI_HELIOS, parse_fei_spacing},
                   {FEI_SFEG, parse_fei_spacing},
                   {ZEISS_SEM, parse_zeiss_spacing}};
    for (size_t i = 0; i < sizeof PARSERS / sizeof *PARSERS; i++) {
        const char *bytes = nullptr;
        uint32_t count = 0;
        if (!get_private_tag(file->handle, PARSERS[i].tag, &bytes, &count))
            continue;
        char *text = strndup(bytes, count);
        double spacing[2] = {};
        const seg_status status =
            text ? PARSERS[i].parse(text, width, spacing, error) : seg_io_out_of_memory(error);
        free(text);
        if (status != SEG_OK)
            return status;
        if (spacing[0] > 0) {
            geometry->spacing[0] = seg_tidy(spacing[0]);
            geometry->spacing[1] = seg_tidy(spacing[1]);
            geometry->unit = SEG_UNIT_NANOMETRE;
            break;
        }
    }
    return SEG_OK;
}
