/* The EXIF orientation, which is TIFF's tag 274: how a viewer rotates or mirrors the stored pixels.
 * 1 is the identity, 2 to 4 keep the axes, 5 to 8 transpose them, and 0 means unknown. */
#ifndef SEG_EXIF_H
#define SEG_EXIF_H

#include <segment/io.h>

enum { SEG_EXIF_UPRIGHT = 1, SEG_EXIF_BYTES = 26 };

/* `exif` begins with a TIFF header. SEG_EXIF_UPRIGHT if it has no valid orientation. */
int seg_parse_exif_orientation(const uint8_t *exif, size_t size);
/* EXIF data that holds only the orientation. */
void seg_encode_exif(int orientation, uint8_t exif[SEG_EXIF_BYTES]);

/* The orientation is stored in the geometry's private bytes, beside any source header, and stays
 * valid when the public fields change. */
void seg_set_exif_orientation(seg_geometry *geometry, int orientation);
int seg_get_exif_orientation(const seg_geometry *geometry);
/* Records whether the orientation leaves the displayed size equal to the stored one. */
void seg_set_exif_size(seg_geometry *geometry, int64_t width, int64_t height);

/* Whether two images of equal stored size may have been drawn in different orientations. */
bool seg_has_exif_conflict(const seg_geometry *a, const seg_geometry *b);

#endif
