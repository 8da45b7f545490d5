#include "nifti_geometry.h"

#include <math.h>
#include <string.h>

#include "io/geometry.h"

/* NIfTI's x and y run against those of LPS. */
static double sign_in_ras(int coordinate) {
    return coordinate < 2 ? -1 : 1;
}

static seg_geometry geometry_of_matrix(nifti_dmat44 matrix) {
    seg_geometry geometry = {.is_placed = true};
    for (int axis = 0; axis < 3; axis++) {
        seg_set_step(&geometry, axis,
                     (double[]){-matrix.m[0][axis], -matrix.m[1][axis], matrix.m[2][axis]});
        geometry.origin[axis] = sign_in_ras(axis) * matrix.m[axis][3];
    }
    seg_settle_geometry(&geometry);
    return geometry;
}

/* Unplaced if sform_code is 0. */
static seg_geometry decode_sform(const nifti_2_header *fields) {
    nifti_dmat44 matrix = {.m[3][3] = 1};
    memcpy(matrix.m[0], fields->srow_x, sizeof fields->srow_x);
    memcpy(matrix.m[1], fields->srow_y, sizeof fields->srow_y);
    memcpy(matrix.m[2], fields->srow_z, sizeof fields->srow_z);
    return fields->sform_code > 0 ? geometry_of_matrix(matrix) : (seg_geometry){};
}

/* Unplaced if qform_code is 0. */
static seg_geometry decode_qform(const nifti_2_header *fields) {
    if (fields->qform_code <= 0)
        return (seg_geometry){};
    return geometry_of_matrix(nifti_quatern_to_dmat44(
        fields->quatern_b, fields->quatern_c, fields->quatern_d, fields->qoffset_x,
        fields->qoffset_y, fields->qoffset_z, fabs(fields->pixdim[1]), fabs(fields->pixdim[2]),
        fabs(fields->pixdim[3]), fields->pixdim[0]));
}

seg_geometry seg_decode_nifti_geometry(const nifti_2_header *fields) {
    seg_geometry geometry = decode_sform(fields);
    if (!geometry.is_placed)
        geometry = decode_qform(fields);
    /* Where the two agree, pixdim is the less rounded. */
    for (int axis = 0; axis < 3; axis++) {
        const double side = fabs(fields->pixdim[axis + 1]);
        if (!geometry.is_placed || fabs(side / geometry.spacing[axis] - 1) < 1e-4)
            geometry.spacing[axis] = side;
    }
    const int space = XYZT_TO_SPACE(fields->xyzt_units);
    const int time = XYZT_TO_TIME(fields->xyzt_units);
    geometry.unit = space == NIFTI_UNITS_METER    ? SEG_UNIT_METRE
                    : space == NIFTI_UNITS_MM     ? SEG_UNIT_MILLIMETRE
                    : space == NIFTI_UNITS_MICRON ? SEG_UNIT_MICROMETRE
                                                  : SEG_UNIT_NONE;
    if (fields->dim[0] > 3 && fields->dim[4] > 1 && time <= NIFTI_UNITS_USEC)
        geometry.frame_seconds = fields->pixdim[4] * (time == NIFTI_UNITS_MSEC   ? 1e-3
                                                      : time == NIFTI_UNITS_USEC ? 1e-6
                                                                                 : 1);
    return geometry;
}

nifti_2_header seg_encode_nifti_geometry(const seg_geometry *geometry) {
    const seg_unit unit = geometry->unit == SEG_UNIT_NONE || geometry->unit == SEG_UNIT_METRE
                              ? geometry->unit
                          : geometry->unit <= SEG_UNIT_MICROMETRE ? SEG_UNIT_MICROMETRE
                                                                  : SEG_UNIT_MILLIMETRE;
    nifti_2_header fields = {.qform_code = NIFTI_XFORM_SCANNER_ANAT,
                             .sform_code = NIFTI_XFORM_SCANNER_ANAT};
    fields.xyzt_units = (unit == SEG_UNIT_METRE        ? NIFTI_UNITS_METER
                         : unit == SEG_UNIT_MILLIMETRE ? NIFTI_UNITS_MM
                         : unit == SEG_UNIT_MICROMETRE ? NIFTI_UNITS_MICRON
                                                       : NIFTI_UNITS_UNKNOWN) |
                        (geometry->frame_seconds > 0 ? NIFTI_UNITS_SEC : 0);
    const double scale = seg_in_unit(1, geometry->unit, unit);
    nifti_dmat44 matrix = {.m[3][3] = 1};
    for (int k = 0; k < 3; k++) {
        for (int axis = 0; axis < 3; axis++)
            matrix.m[k][axis] =
                sign_in_ras(k) * scale * geometry->direction[axis][k] * geometry->spacing[axis] +
                0.0;
        matrix.m[k][3] = sign_in_ras(k) * scale * geometry->origin[k] + 0.0;
    }
    double q[10];
    nifti_dmat44_to_quatern(matrix, q, q + 1, q + 2, q + 3, q + 4, q + 5, q + 6, q + 7, q + 8,
                            q + 9);
    fields.quatern_b = q[0];
    fields.quatern_c = q[1];
    fields.quatern_d = q[2];
    fields.qoffset_x = q[3];
    fields.qoffset_y = q[4];
    fields.qoffset_z = q[5];
    const double pixdim[8] = {
        q[9], q[6], q[7], q[8], geometry->frame_seconds > 0 ? geometry->frame_seconds : 1, 1, 1, 1};
    for (int i = 0; i < 8; i++) {
        fields.pixdim[i] = pixdim[i];
        fields.srow_x[i % 4] = matrix.m[0][i % 4];
        fields.srow_y[i % 4] = matrix.m[1][i % 4];
        fields.srow_z[i % 4] = matrix.m[2][i % 4];
    }
    return fields;
}

/* ITK's, for orthogonality and for the equality of the two transforms. */
static const double ITK_TOLERANCE = 1e-4;

static bool is_orthogonal(const seg_geometry *geometry) {
    const double (*direction)[3] = geometry->direction;
    for (int k = 0; k < 3; k++) {
        double product = 0;
        for (int axis = 0; axis < 3; axis++)
            product += direction[axis][k] * direction[axis][(k + 1) % 3];
        if (fabs(product) > ITK_TOLERANCE)
            return false;
    }
    return true;
}

/* ITK compares the transforms by singular value decomposition, which ignores an axis's sign. */
static bool are_equal_up_to_sign(const seg_geometry *a, const seg_geometry *b) {
    for (int axis = 0; axis < 3; axis++) {
        double cosine = 0;
        for (int k = 0; k < 3; k++)
            cosine += a->direction[axis][k] * b->direction[axis][k];
        if (1 - cosine * cosine > ITK_TOLERANCE * ITK_TOLERANCE ||
            fabs(a->origin[axis] - b->origin[axis]) > ITK_TOLERANCE ||
            fabs(a->spacing[axis] - b->spacing[axis]) > ITK_TOLERANCE)
            return false;
    }
    return true;
}

/* ITK cannot open a file whose only transform is a sheared sform, which is then kept. */
static seg_geometry choose_itk_transform(const nifti_2_header *fields) {
    const seg_geometry sform = decode_sform(fields);
    const seg_geometry qform = decode_qform(fields);
    const bool prefers_sform =
        sform.is_placed && is_orthogonal(&sform) &&
        (fields->sform_code == NIFTI_XFORM_SCANNER_ANAT || are_equal_up_to_sign(&sform, &qform));
    seg_geometry chosen = prefers_sform || !qform.is_placed ? sform : qform;
    if (!chosen.is_placed) {
        seg_place_at_zero(&chosen);
        chosen.is_placed = fields->pixdim[1] < 0 || fields->pixdim[2] < 0 || fields->pixdim[3] < 0;
    }
    /* The spacing is pixdim, whatever the sform's scale. A negative one reverses its axis. */
    for (int axis = 0; is_orthogonal(&chosen) && axis < 3; axis++)
        chosen.spacing[axis] = fields->pixdim[axis + 1];
    return chosen;
}

seg_geometry seg_get_itk_geometry(const seg_geometry *geometry) {
    nifti_2_header fields;
    if (!seg_recall_header(geometry, SEG_NIFTI_KEPT, &fields, sizeof fields))
        return *geometry;
    seg_geometry itk = choose_itk_transform(&fields);
    itk.unit = geometry->unit == SEG_UNIT_NONE ? SEG_UNIT_NONE : SEG_UNIT_MILLIMETRE;
    itk.frame_seconds = geometry->frame_seconds;
    itk.is_volume = geometry->is_volume;
    for (int axis = 0; axis < 3; axis++) {
        itk.spacing[axis] = seg_in_unit(itk.spacing[axis], geometry->unit, itk.unit);
        itk.origin[axis] = seg_in_unit(itk.origin[axis], geometry->unit, itk.unit);
    }
    seg_settle_geometry(&itk);
    return itk;
}
