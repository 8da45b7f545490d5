/* The OME-XML of a mask. */
#include <inttypes.h>

#include "io/fields.h"
#include "io/geometry.h"
#include "stack.h"

static const char *unit_in_xml(seg_unit unit) {
    return unit == SEG_UNIT_NONE         ? "pixel"
           : unit == SEG_UNIT_ANGSTROM   ? "&#197;"
           : unit == SEG_UNIT_MICROMETRE ? "&#181;m"
           : unit == SEG_UNIT_INCH       ? "in"
                                         : seg_unit_name(unit);
}

static void print_lengths(FILE *stream, const char *name, const double *lengths, int count,
                          seg_unit unit) {
    for (int axis = 0; axis < count; axis++)
        seg_print(stream, " %s%c=\"%s\" %s%cUnit=\"%s\"", name, 'X' + axis,
                  seg_number(lengths[axis]).text, name, 'X' + axis, unit_in_xml(unit));
}

void seg_print_ome(const seg_output *output, FILE *stream) {
    const seg_geometry *geometry = &output->geometry;
    const int64_t *size = output->size;
    seg_print(
        stream,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
        "<OME xmlns=\"http://www.openmicroscopy.org/Schemas/OME/2016-06\" Creator=\"libsegment\">"
        "<Image ID=\"Image:0\"><Pixels ID=\"Pixels:0\" DimensionOrder=\"XYCZT\" Type=\"%s\" "
        "SizeX=\"%" PRId64 "\" SizeY=\"%" PRId64 "\" SizeC=\"1\" SizeZ=\"%" PRId64
        "\" SizeT=\"%" PRId64 "\"",
        output->type == SEG_FLOAT32 ? "float" : seg_type_name(output->type), size[0], size[1],
        size[2], size[3]);
    if (output->has_spacing)
        print_lengths(stream, "PhysicalSize", geometry->spacing,
                      geometry->is_volume || output->series->geometry.spacing[2] > 0 ? 3 : 2,
                      geometry->unit);
    if (geometry->frame_seconds > 0)
        seg_print(stream, " TimeIncrement=\"%s\"", seg_number(geometry->frame_seconds).text);
    seg_print(stream,
              "><Channel ID=\"Channel:0:0\" SamplesPerPixel=\"1\"/><TiffData IFD=\"0\" "
              "PlaneCount=\"%" PRId64 "\"/>",
              size[2] * size[3]);
    if (geometry->is_placed && seg_runs_along(geometry, 0) == 1 &&
        seg_runs_along(geometry, 1) == 2 && seg_runs_along(geometry, 2) == 3) {
        seg_print(stream, "<Plane TheC=\"0\" TheZ=\"0\" TheT=\"0\"");
        print_lengths(stream, "Position", geometry->origin, 3, geometry->unit);
        seg_print(stream, "/>");
    }
    seg_print(stream, "</Pixels></Image></OME>");
}
