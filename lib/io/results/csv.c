/* Measurements as CSV (RFC 4180, with plain line feeds). */
#include <inttypes.h>
#include <string.h>

#include "io/c_locale.h"
#include "io/output.h"

/* A spreadsheet would run "=a.png", and make a number or a date of a folder "007" or "1-2". With
 * "./" in front they are text, and still the same paths. */
static bool could_be_misread(const char *name) {
    return name[0] != '/' &&
           (strspn(name, "=+-@ \t\r\n") > 0 || name[strspn(name, "0123456789eE.,:/+-% ")] == '\0');
}

static void print_name(FILE *stream, const char *name) {
    seg_print(stream, *name && could_be_misread(name) ? "\"./" : "\"");
    for (; *name; name++) {
        if (*name == '"')
            (void)fputc('"', stream);
        (void)fputc(*name, stream);
    }
    (void)fputc('"', stream);
}

static void print_intensity(FILE *stream, const seg_intensity *intensity) {
    if (intensity->samples > 0)
        seg_print(stream, ",%.12g,%.16g,%.16g", intensity->mean, intensity->min, intensity->max);
    else
        seg_print(stream, ",,,");
}

static void print_row(FILE *stream, const seg_table *table, int64_t index, const char *unit) {
    const seg_measurement *row = &table->rows[index];
    seg_print(stream, ",%" PRId64 ",%u,%" PRId64 "%s,%.12g,%.12g%s,%.12g,%.12g,%.12g,%s", index + 1,
              row->value, row->voxels, table->axes == 2 ? "" : ",,", row->volume, row->surface,
              table->axes == 2 ? ",," : "", row->centroid[0], row->centroid[1], row->centroid[2],
              unit ? unit : "");
    seg_print(stream, ",%d,%d,%d,%d,%d,%d,%d", row->first[0], row->first[1], row->first[2],
              row->last[0], row->last[1], row->last[2], row->touches_border);
    for (int64_t channel = 0; channel < table->channels; channel++)
        print_intensity(stream, &table->intensities[index * table->channels + channel]);
    (void)fputc('\n', stream);
}

static seg_status status_of(FILE *stream, seg_io_error *error) {
    return ferror(stream) ? seg_io_fail_with_errno(error, "cannot write") : SEG_OK;
}

seg_status seg_io_write_table_header(FILE *stream, int64_t channels, seg_io_error *error) {
    if (!stream)
        return seg_io_refuse(error, "stream is NULL");
    seg_print(stream, "input,frame,label,value,voxels,area,perimeter,volume,surface_area,"
                      "centroid_x,centroid_y,centroid_z,unit,"
                      "first_x,first_y,first_z,last_x,last_y,last_z,touches_border");
    for (int channel = 0; channel < channels && channel < SEG_MAX_CHANNELS; channel++)
        seg_print(stream, ",mean_%d,min_%d,max_%d", channel, channel, channel);
    seg_print(stream, "\n");
    return status_of(stream, error);
}

seg_status seg_io_write_table_rows(FILE *stream, const seg_table *table, const char *input,
                                   int64_t frame, seg_unit unit, seg_io_error *error) {
    if (!stream || !table || !input)
        return seg_io_refuse(error, "%s is NULL", !stream ? "stream" : !table ? "table" : "input");
    const locale_t before = seg_enter_c_locale();
    for (int64_t i = 0; i < table->count; i++) {
        print_name(stream, input);
        seg_print(stream, ",%" PRId64, frame);
        print_row(stream, table, i, seg_unit_name(unit));
    }
    seg_leave_c_locale(before);
    return status_of(stream, error);
}
