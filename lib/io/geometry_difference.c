/* Whether two images overlay. */
#include <float.h>
#include <math.h>

#include "exif.h"
#include "geometry.h"

/* Headers round, some to six digits. These are far above that, and far below a voxel. */
static const double RATIO_TOLERANCE = 1e-3;
static const double ORIGIN_TOLERANCE = 0.1;

static const char *find_difference(const seg_geometry *a, const seg_geometry *b) {
    const int axes = a->is_volume && b->is_volume ? 3 : 2;
    for (int axis = 0; axis < axes; axis++) {
        const double ratio = seg_in_unit(b->spacing[axis], b->unit, a->unit) / a->spacing[axis];
        if (a->spacing[axis] > 0 && b->spacing[axis] > 0 && fabs(ratio - 1) > RATIO_TOLERANCE)
            return "spacing";
    }
    if (!a->is_placed || !b->is_placed)
        return nullptr;
    for (int axis = 0; axis < axes; axis++)
        for (int k = 0; k < 3; k++)
            if (fabs(a->direction[axis][k] - b->direction[axis][k]) > RATIO_TOLERANCE)
                return "orientation";
    double spacing[3];
    seg_complete_spacing(a, 1, spacing);
    for (int k = 0; k < axes; k++)
        if (fabs(seg_in_unit(b->origin[k], b->unit, a->unit) - a->origin[k]) >
            ORIGIN_TOLERANCE * spacing[0] + fabs(a->origin[k]) * FLT_EPSILON)
            return "origin";
    return nullptr;
}

/* 0 if there is no source header, or if the geometry has been changed since it was read. */
static int get_source_kind(const seg_geometry *geometry) {
    return seg_is_as_stamped(geometry) ? geometry->header.bytes[0] : 0;
}

/* Whether `copy` has the geometry that ITK would save after reading the file of `original`. */
static bool is_itk_copy(const seg_geometry *original, const seg_geometry *copy) {
    const int kind = get_source_kind(original);
    seg_geometry itk = *original;
    if (kind == SEG_NIFTI_KEPT)
        itk = seg_get_itk_geometry(original);
    /* ITK ignores these formats' units, and labels every NIfTI that it writes as millimetres. */
    else if ((kind == SEG_NRRD_KEPT || kind == SEG_METAIMAGE_KEPT) &&
             get_source_kind(copy) == SEG_NIFTI_KEPT)
        itk.unit = SEG_UNIT_MILLIMETRE;
    return !find_difference(&itk, copy);
}

const char *seg_geometry_difference(const seg_geometry *a, const seg_geometry *b) {
    const char *difference = find_difference(a, b);
    if (difference && !is_itk_copy(a, b) && !is_itk_copy(b, a))
        return difference;
    return seg_has_exif_conflict(a, b) ? "EXIF orientation" : nullptr;
}
