/* ImageJ's description: lines of key=value, with the hyperstack's axes and its calibration. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/fields.h"
#include "io/geometry.h"
#include "io/parallel.h"
#include "stack.h"

enum {
    IMAGES,
    CHANNELS,
    SLICES,
    FRAMES,
    ORDER,
    X_UNIT,
    Y_UNIT,
    Z_UNIT,
    SPACING,
    X_ORIGIN,
    Y_ORIGIN,
    Z_ORIGIN,
    Y_UPWARD,
    INTERVAL,
    TIME_UNIT,
    FUNCTION,
    OFFSET,
    SLOPE,
    PRINT_RESOLUTION,
    END
};

static const seg_field_syntax SYNTAX = {.names = {"images", "channels", "slices", "frames", "order",
                                                  "unit", "yunit", "zunit", "spacing", "xorigin",
                                                  "yorigin", "zorigin", "inverty", "finterval",
                                                  "tunit", "cf", "c0", "c1", "printresolution"},
                                        .separator = '=',
                                        .last_field = END};

bool seg_is_imagej(const char *description) {
    return strncmp(description, "ImageJ=", 7) == 0 || strncmp(description, "SCIFIO=", 7) == 0;
}

static seg_status add_axes(const seg_fields *fields, const seg_stack *stack, seg_array *array,
                           seg_io_error *error) {
    int64_t counts[] = {[IMAGES] = 0, [CHANNELS] = 1, [SLICES] = 0, [FRAMES] = 1};
    for (int field = IMAGES; field <= FRAMES; field++) {
        if (seg_field_integers(fields, field, 1, &counts[field], error) != SEG_OK)
            return SEG_ERROR_FILE;
        if (seg_field(fields, field) && (counts[field] < 1 || counts[field] > SEG_MAX_SIDE))
            return seg_bad_field(fields, field, error);
    }
    const int64_t images = counts[IMAGES] > 1 && stack->count == 1 ? counts[IMAGES] : stack->count;
    /* Bio-Formats counts the samples of an RGB page as channels. */
    if (counts[CHANNELS] == stack->page.channels &&
        (double)counts[CHANNELS] * (double)counts[FRAMES] * fmax(1, (double)counts[SLICES]) >
            (double)images) {
        counts[CHANNELS] = 1;
        seg_declare_channels(stack, false, array);
    }
    if (counts[SLICES] == 0)
        counts[SLICES] = seg_parts_of(counts[IMAGES] > images ? counts[IMAGES] : images,
                                      counts[CHANNELS] * counts[FRAMES]);
    const char *order = seg_field(fields, ORDER);
    if (!order || strlen(order) != 3 || !strchr(order, 'c') || !strchr(order, 'z') ||
        !strchr(order, 't'))
        order = "czt";
    for (; *order; order++) {
        const int64_t length = counts[*order == 'c' ? CHANNELS : *order == 'z' ? SLICES : FRAMES];
        if (length > 1)
            seg_add_axis(array, *order, length);
    }
    return SEG_OK;
}

/* ImageJ takes the resolution for pixels per `unit` of the description, with one exception: it
 * converts from centimetres if that unit is spelt exactly "um". */
static double get_resolution_scale(const seg_tiff_tags *tags, const char *unit) {
    return tags->resolution_unit == RESUNIT_CENTIMETER && unit && strcmp(unit, "um") == 0 ? 1e4 : 1;
}

static void read_spacing(const seg_fields *fields, seg_geometry *geometry) {
    if (seg_field(fields, PRINT_RESOLUTION))
        return;
    seg_tiff_tags tags;
    seg_recall_header(geometry, SEG_TIFF_KEPT, &tags, sizeof tags);
    tags.is_imagej = true;
    seg_keep_header(geometry, SEG_TIFF_KEPT, &tags, sizeof tags);
    const double scale = get_resolution_scale(&tags, seg_field(fields, X_UNIT));
    geometry->unit = seg_unit_named(seg_field(fields, X_UNIT));
    double *spacing = geometry->spacing;
    for (int axis = 0; axis < 2; axis++)
        spacing[axis] = tags.resolution[axis] > 0 ? seg_tidy(scale / tags.resolution[axis]) : 1;
    /* ImageJ leaves a depth of 1 out, but a single slice may never have had one. */
    const bool is_stack = seg_get_field_number(fields, SLICES,
                                               seg_get_field_number(fields, IMAGES, 1) /
                                                   seg_get_field_number(fields, CHANNELS, 1) /
                                                   seg_get_field_number(fields, FRAMES, 1)) > 1;
    spacing[2] = fabs(seg_get_field_number(fields, SPACING, is_stack));
    /* Under a blank unit the resolution gives only the voxels' shape. */
    const bool is_plain = (spacing[0] == 1 || !seg_field(fields, X_UNIT)) &&
                          spacing[1] == spacing[0] && (spacing[2] == spacing[0] || spacing[2] == 0);
    if (geometry->unit == SEG_UNIT_NONE &&
        (is_plain || (tags.resolution_unit != RESUNIT_NONE && !seg_field(fields, SPACING))))
        spacing[0] = spacing[1] = spacing[2] = 0;
    for (int axis = 1; axis < 3; axis++)
        spacing[axis] = seg_in_unit(spacing[axis], seg_unit_named(seg_field(fields, X_UNIT + axis)),
                                    geometry->unit);
}

/* The origin is given as the pixel at which the coordinates are zero. */
static void read_place(const seg_fields *fields, const seg_stack *stack, seg_geometry *geometry) {
    double spacing[3];
    seg_complete_spacing(geometry, 1, spacing);
    seg_place_at_zero(geometry);
    geometry->is_placed =
        seg_find_choice(seg_field(fields, Y_UPWARD), (const char *[]){"true", nullptr}) == 0;
    geometry->direction[1][1] = geometry->is_placed ? -1 : 1;
    for (int axis = 0; axis < 3; axis++) {
        const double sign = geometry->direction[axis][axis];
        double zero = seg_get_field_number(fields, X_ORIGIN + axis, 0);
        if (sign < 0 && zero == 0)
            zero = stack->page.height - 1;
        geometry->origin[axis] = -sign * zero * spacing[axis] + 0.0;
        geometry->is_placed |= zero != 0;
    }
}

seg_status seg_describe_imagej(seg_stack *stack, seg_array *array, seg_io_error *error) {
    seg_fields fields;
    const seg_status status =
        seg_parse_fields(stack->description, strlen(stack->description), &SYNTAX, &fields, error);
    if (status != SEG_OK)
        return status;
    read_spacing(&fields, &array->geometry);
    read_place(&fields, stack, &array->geometry);
    array->geometry.frame_seconds =
        seg_get_field_number(&fields, INTERVAL, 0) * seg_seconds_in(seg_field(&fields, TIME_UNIT));
    /* Function 0 is a straight line, which is also how ImageJ stores signed samples. */
    if (seg_get_field_number(&fields, FUNCTION, -1) == 0 &&
        stack->page.sample_format == SAMPLEFORMAT_UINT && !stack->page.is_inverted) {
        stack->offset = seg_get_field_number(&fields, OFFSET, 0);
        stack->slope = seg_get_field_number(&fields, SLOPE, 1);
    }
    stack->may_be_one_block = true;
    return add_axes(&fields, stack, array, error);
}

static void print_place(const seg_output *output, FILE *stream) {
    const seg_geometry *geometry = &output->geometry;
    if (!geometry->is_placed || seg_runs_along(geometry, 0) != 1 ||
        abs(seg_runs_along(geometry, 1)) != 2 || seg_runs_along(geometry, 2) != 3)
        return;
    const bool is_upward = geometry->direction[1][1] < 0;
    if (is_upward && geometry->origin[1] == 0) /* ImageJ would take that for the last row */
        return;
    for (int axis = 0; axis < 3; axis++)
        if (geometry->origin[axis] != 0)
            seg_print(stream, "%corigin=%s\n", 'x' + axis,
                      seg_number(-geometry->origin[axis] / geometry->spacing[axis] /
                                 geometry->direction[axis][axis])
                          .text);
    if (is_upward)
        seg_print(stream, "inverty=true\n");
}

static bool gives_spacing(const seg_tiff_tags *tags, const char *unit, const double spacing[2]) {
    const double scale = get_resolution_scale(tags, unit);
    return fabs(tags->resolution[0] * spacing[0] / scale - 1) < 1e-6 &&
           fabs(tags->resolution[1] * spacing[1] / scale - 1) < 1e-6;
}

/* The description's unit under which ImageJ derives the spacing from `tags`, if one exists. */
static const char *get_spacing_unit(const seg_geometry *geometry, const seg_tiff_tags *tags) {
    if (geometry->unit == SEG_UNIT_MICROMETRE)
        return gives_spacing(tags, "micron", geometry->spacing) ? "micron" : "um";
    return geometry->unit ? seg_unit_name(geometry->unit) : "pixel";
}

bool seg_is_imagej_spacing(const seg_tiff_tags *tags, const seg_geometry *geometry) {
    return gives_spacing(tags, get_spacing_unit(geometry, tags), geometry->spacing);
}

/* ImageJ calibrates a plain TIFF by ResolutionUnit, which a description overrides. So a mask's
 * description repeats that unit, and says that it is no spacing. */
static void print_source_resolution_unit(const seg_tiff_tags *tags, FILE *stream) {
    const float *resolution = tags->resolution;
    const bool is_unitless = tags->resolution_unit <= RESUNIT_NONE;
    if (tags->is_imagej || !(resolution[0] > 0 && resolution[1] > 0) ||
        (is_unitless && resolution[0] == resolution[1]))
        return;
    seg_print(stream, "printresolution=true\n");
    /* It switches to micrometres from 10 um down, and takes 72 dpi for no calibration. */
    if (tags->resolution_unit == RESUNIT_CENTIMETER)
        seg_print(stream, "unit=%s\n", resolution[0] >= 1000 ? "um" : "cm");
    else if (tags->resolution_unit == RESUNIT_INCH && resolution[0] != 72)
        seg_print(stream, "unit=inch\n");
}

void seg_print_imagej(const seg_output *output, const seg_tiff_tags *tags, FILE *stream) {
    const seg_geometry *geometry = &output->geometry;
    const int64_t *size = output->size;
    seg_print(stream, "ImageJ=1.11a\nimages=%" PRId64 "\n", size[2] * size[3]);
    if (size[2] > 1)
        seg_print(stream, "slices=%" PRId64 "\n", size[2]);
    if (size[3] > 1)
        seg_print(stream, "frames=%" PRId64 "\nhyperstack=true\n", size[3]);
    if (size[3] > 1 && geometry->frame_seconds > 0)
        seg_print(stream, "finterval=%s\n", seg_number(geometry->frame_seconds).text);
    /* Without a unit ImageJ ignores the resolution. */
    if (output->has_spacing)
        seg_print(stream, "unit=%s\n", get_spacing_unit(geometry, tags));
    else
        print_source_resolution_unit(tags, stream);
    if (output->has_spacing && (geometry->is_volume || output->series->geometry.spacing[2] > 0))
        seg_print(stream, "spacing=%s\n", seg_number(geometry->spacing[2]).text);
    print_place(output, stream);
    if (output->content == SEG_CONTENT_LABELS) /* so that small numbers do not all look black */
        seg_print(stream, "min=0\nmax=%.0f\n", seg_measure_labels(output).most);
}
