/* The libpng set-up that masks and previews share. */
#ifndef SEG_PNG_ENCODER_H
#define SEG_PNG_ENCODER_H

#include <png.h>

#include "io/error.h"

/* Writes the header and the rows. A libpng error leaves it by longjmp, so it must not allocate. */
typedef void seg_png_encoder(png_structp png, png_infop info, const void *content);

seg_status seg_encode_png(FILE *stream, int exif_orientation, seg_png_encoder *encode,
                          const void *content, seg_io_error *error);

#endif
