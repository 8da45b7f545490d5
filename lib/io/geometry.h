#ifndef SEG_GEOMETRY_H
#define SEG_GEOMETRY_H

#include <segment/io.h>

/* Any usual spelling. SEG_UNIT_NONE for NULL, and for what is no length. */
seg_unit seg_unit_named(const char *name);
/* Unchanged if either unit is not known. */
double seg_in_unit(double length, seg_unit from, seg_unit to);
/* 1 for NULL, and 0 for what is no unit of time. */
double seg_seconds_in(const char *name);

/* Gives the geometry an origin of 0 and its own axes as directions. */
void seg_place_at_zero(seg_geometry *geometry);
/* Sets an axis's spacing and direction from the step between neighbours. */
void seg_set_step(seg_geometry *geometry, int axis, const double step[3]);
/* Makes a header's values safe to compute with: what is impossible becomes unknown. */
void seg_settle_geometry(seg_geometry *geometry);

bool seg_has_spacing(const seg_geometry *geometry);
/* 2 for a picture in the plane z = 0, which two coordinates describe. Otherwise 3. */
int seg_spatial_rank(const seg_geometry *geometry);
/* The coordinate axis that a direction runs along, counted from 1 and negative if against it. 0 for
 * an oblique one. */
int seg_runs_along(const seg_geometry *geometry, int axis);

/* With a value for each side: slices of unknown distance are as far apart as pixels. */
void seg_complete_spacing(const seg_geometry *geometry, int64_t depth, double spacing[3]);
/* The shortest decimal within the rounding of a float32, so that formats agree on 0.2. */
double seg_tidy(double value);

/* Of seg_geometry.header.bytes: the kind, and the source's header. The rest is for exif.c. */
enum { SEG_SOURCE_HEADER_BYTES = 568 };

/* `kind` is a letter that the format chooses. Stamping comes last, once the geometry is settled. */
void seg_keep_header(seg_geometry *geometry, char kind, const void *header, size_t bytes);
void seg_stamp_geometry(seg_geometry *geometry);
bool seg_is_as_stamped(const seg_geometry *geometry);
bool seg_recall_header(const seg_geometry *geometry, char kind, void *header, size_t bytes);

enum { SEG_NIFTI_KEPT = 'N', SEG_NRRD_KEPT = 'R', SEG_METAIMAGE_KEPT = 'I' };

/* A geometry with a NIfTI source header as ITK reads that file: in millimetres, and by ITK's choice
 * between sform and qform. Any other geometry is returned unchanged. */
seg_geometry seg_get_itk_geometry(const seg_geometry *geometry);

#endif
