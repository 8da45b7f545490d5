#include "geometry.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

/* A spelling that ends in * is a prefix. ImageJ escapes what is not ASCII, or writes Latin-1. */
static const struct {
    double picometres;
    const char *spellings[10];
} UNITS[] = {
    [SEG_UNIT_NONE] = {0, {nullptr}},
    [SEG_UNIT_PICOMETRE] = {1, {"pm", "picomet*"}},
    [SEG_UNIT_ANGSTROM] = {1e2,
                           {"angstrom", "angstroms", "A", "\u00C5*", "\u212B*", "\xC5*", "\\u00C5*",
                            "\\u212B*"}},
    [SEG_UNIT_NANOMETRE] = {1e3, {"nm", "nanomet*"}},
    [SEG_UNIT_MICROMETRE] = {1e6,
                             {"um", "micron*", "micromet*", "\u00B5m", "\u03BCm", "\xB5m",
                              "\\u00B5m", "\\u03BCm", "\\xB5m"}},
    [SEG_UNIT_MILLIMETRE] = {1e9, {"mm", "millimet*"}},
    [SEG_UNIT_CENTIMETRE] = {1e10, {"cm", "centimet*"}},
    [SEG_UNIT_INCH] = {2.54e10, {"inch", "inches", "in"}},
    [SEG_UNIT_METRE] = {1e12, {"m", "meter*", "metre*"}},
};

static bool is_unit(seg_unit unit) {
    return unit > SEG_UNIT_NONE && unit <= SEG_UNIT_METRE;
}

const char *seg_unit_name(seg_unit unit) {
    return is_unit(unit) ? UNITS[unit].spellings[0] : nullptr;
}

static bool is_spelt(const char *name, const char *const *spellings) {
    for (; *spellings; spellings++) {
        const size_t length = strlen(*spellings);
        if (strncasecmp(name, *spellings,
                        (*spellings)[length - 1] == '*' ? length - 1 : length + 1) == 0)
            return true;
    }
    return false;
}

seg_unit seg_unit_named(const char *name) {
    for (int unit = SEG_UNIT_METRE; name && unit > SEG_UNIT_NONE; unit--)
        if (is_spelt(name, UNITS[unit].spellings))
            return (seg_unit)unit;
    return SEG_UNIT_NONE;
}

double seg_in_unit(double length, seg_unit from, seg_unit to) {
    return from != to && is_unit(from) && is_unit(to)
               ? length * UNITS[from].picometres / UNITS[to].picometres
               : length;
}

double seg_seconds_in(const char *name) {
    static const struct {
        double seconds;
        const char *spellings[5];
    } TIMES[] = {{1, {"s", "sec*"}},
                 {1e-3, {"ms", "msec*", "millisec*"}},
                 {1e-6, {"us", "\u00B5s", "\\u00B5s", "usec*"}},
                 {60, {"min*"}},
                 {3600, {"h", "hr*", "hour*"}},
                 {86400, {"d", "day*"}}};
    for (size_t i = 0; i < sizeof TIMES / sizeof *TIMES; i++)
        if (!name || is_spelt(name, TIMES[i].spellings))
            return TIMES[i].seconds;
    return 0;
}

void seg_place_at_zero(seg_geometry *geometry) {
    geometry->is_placed = true;
    for (int axis = 0; axis < 3; axis++) {
        geometry->origin[axis] = 0;
        for (int k = 0; k < 3; k++)
            geometry->direction[axis][k] = axis == k;
    }
}

static double length_of(const double vector[3]) {
    return sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

void seg_set_step(seg_geometry *geometry, int axis, const double step[3]) {
    geometry->spacing[axis] = length_of(step);
    for (int k = 0; k < 3; k++)
        geometry->direction[axis][k] = step[k] / geometry->spacing[axis];
}

/* These bounds keep a voxel's volume finite, and a length in any unit within a float32. */
static double length_or_zero(double value) {
    return fabs(value) >= 1e-20 && fabs(value) <= 1e20 ? fabs(value) : 0;
}

void seg_settle_geometry(seg_geometry *geometry) {
    double (*direction)[3] = geometry->direction;
    double normal[3];
    for (int k = 0; k < 3; k++)
        normal[k] = direction[0][(k + 1) % 3] * direction[1][(k + 2) % 3] -
                    direction[0][(k + 2) % 3] * direction[1][(k + 1) % 3];
    double lean = 0;
    for (int k = 0; k < 3; k++)
        lean += normal[k] * direction[2][k];
    if (!(fabs(lean) > 1e-3)) /* a picture's header has no third direction */
        memcpy(direction[2], normal, sizeof normal);
    bool is_placed = geometry->is_placed && length_of(normal) > 1e-3;
    for (int axis = 0; axis < 3; axis++) {
        const double length = length_of(direction[axis]);
        is_placed &= length_or_zero(length) > 0 && fabs(geometry->origin[axis]) <= 1e20;
        const double scale = geometry->spacing[axis] < 0 ? -length : length;
        for (int k = 0; k < 3; k++)
            direction[axis][k] /= scale;
        geometry->spacing[axis] = length_or_zero(geometry->spacing[axis]);
    }
    if (!is_placed)
        seg_place_at_zero(geometry);
    geometry->is_placed = is_placed;
    geometry->frame_seconds = length_or_zero(geometry->frame_seconds);
    if (!seg_has_spacing(geometry) || !is_unit(geometry->unit))
        geometry->unit = SEG_UNIT_NONE;
}

bool seg_has_spacing(const seg_geometry *geometry) {
    return geometry->spacing[0] > 0 || geometry->spacing[1] > 0 || geometry->spacing[2] > 0;
}

int seg_spatial_rank(const seg_geometry *geometry) {
    const bool lies_flat = geometry->origin[2] == 0 && geometry->direction[0][2] == 0 &&
                           geometry->direction[1][2] == 0;
    return lies_flat && !geometry->is_volume ? 2 : 3;
}

int seg_runs_along(const seg_geometry *geometry, int axis) {
    for (int k = 0; k < 3; k++)
        if (fabs(geometry->direction[axis][k]) > 1 - 1e-10)
            return geometry->direction[axis][k] > 0 ? k + 1 : -k - 1;
    return 0;
}

void seg_complete_spacing(const seg_geometry *geometry, int64_t depth, double spacing[3]) {
    const double *known = geometry->spacing;
    const double width = known[0] > 0 ? known[0] : known[1] > 0 ? known[1] : 1;
    spacing[2] = known[2] > 0 ? known[2] : depth > 1 ? width : 1;
    spacing[1] = known[1] > 0 ? known[1] : width;
    spacing[0] = width;
}

double seg_tidy(double value) {
    for (int digits = 1; digits <= FLT_DECIMAL_DIG; digits++) {
        char text[32];
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        const double rounded = strtod(text, nullptr);
        if (fabs(rounded - value) <= fabs(value) * FLT_EPSILON / 2)
            return rounded;
    }
    return value;
}

void seg_keep_header(seg_geometry *geometry, char kind, const void *header, size_t bytes) {
    geometry->header.bytes[0] = (unsigned char)kind;
    memcpy(geometry->header.bytes + 1, header, bytes);
}

static uint32_t stamp_of(const seg_geometry *geometry) {
    return (uint32_t)crc32(0, (const Bytef *)geometry, offsetof(seg_geometry, header));
}

void seg_stamp_geometry(seg_geometry *geometry) {
    geometry->header.stamp = stamp_of(geometry);
}

bool seg_is_as_stamped(const seg_geometry *geometry) {
    return geometry->header.stamp == stamp_of(geometry);
}

bool seg_recall_header(const seg_geometry *geometry, char kind, void *header, size_t bytes) {
    const bool is_kept = geometry->header.bytes[0] == (unsigned char)kind;
    if (is_kept)
        memcpy(header, geometry->header.bytes + 1, bytes);
    return is_kept;
}
