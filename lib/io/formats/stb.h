/* stb_image, built for JPEG and BMP alone. */
#ifndef SEG_STB_H
#define SEG_STB_H

#include "io/format.h"

/* A header that claims more than `pixels_per_byte` of the file is refused before any decoding.
 * `channels` may be 0, for the file's own. */
seg_status seg_stb_read(const seg_source *source, const char *format, double pixels_per_byte,
                        int channels, seg_array *picture, seg_io_error *error);

#endif
