#include "skyscan.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "axes.h"
#include "fields.h"
#include "geometry.h"
#include "source.h"

/* Whether the part of `path` before `end` ends in `suffix`, in any case. */
static bool has_suffix(const char *path, const char *end, const char *suffix) {
    const size_t length = strlen(suffix);
    return end && (size_t)(end - path) >= length && strncasecmp(end - length, suffix, length) == 0;
}

bool seg_is_skyscan_projection(const char *path) {
    return has_suffix(path, seg_io_extension(path), "_spr");
}

/* The path, to be freed, of the reconstruction log that belongs to a slice. NULL if none exists. */
static char *find_log(const char *slice_path) {
    const char *end = seg_io_extension(slice_path);
    while (end && end > slice_path && end[-1] >= '0' && end[-1] <= '9')
        end--;
    char *path = nullptr;
    if (!has_suffix(slice_path, end, "_rec") ||
        asprintf(&path, "%.*s.log", (int)(end - slice_path), slice_path) < 0)
        return nullptr;
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return nullptr;
}

seg_status seg_parse_skyscan_log(const char *text, seg_array *slice, seg_io_error *error) {
    enum { PIXEL_SIZE, SECTION_STEP, WIDTH };
    static const seg_field_syntax SYNTAX = {
        .names = {"Pixel Size (um)", "Section to Section Step", "Result Image Width (pixels)"},
        .separator = '=',
        .last_field = SEG_MAX_FIELDS};
    seg_fields fields;
    const seg_status status =
        seg_parse_ini_section(text, "[Reconstruction]", &SYNTAX, &fields, error);
    const double width = (double)slice->axes[SEG_X].length;
    if (status != SEG_OK || seg_get_field_number(&fields, WIDTH, width) != width)
        return status;
    const double pixel_size = seg_get_field_number(&fields, PIXEL_SIZE, 0);
    seg_geometry *geometry = &slice->geometry;
    geometry->spacing[0] = geometry->spacing[1] = pixel_size;
    geometry->spacing[2] = pixel_size * seg_get_field_number(&fields, SECTION_STEP, 1);
    geometry->unit = SEG_UNIT_MICROMETRE;
    seg_settle_geometry(geometry);
    return SEG_OK;
}

seg_status seg_read_skyscan_spacing(const char *slice_path, seg_array *slice, seg_io_error *error) {
    char *path = find_log(slice_path);
    if (!path)
        return SEG_OK;
    seg_source source;
    char *text = nullptr;
    seg_status status = seg_open_source(path, nullptr, &source, error);
    if (status == SEG_OK) {
        status = seg_read_text(&source, &text, error);
        seg_close_source(&source);
    }
    if (status == SEG_OK)
        status = seg_parse_skyscan_log(text, slice, error);
    seg_io_blame(path, status, error);
    free(text);
    free(path);
    return status;
}
