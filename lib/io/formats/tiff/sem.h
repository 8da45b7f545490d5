/* The pixel size that scanning electron microscopes write into private TIFF tags. */
#ifndef SEG_TIFF_SEM_H
#define SEG_TIFF_SEM_H

#include "file.h"

/* Sets the x and y spacing, in nanometres, if the current directory has an FEI (Thermo Fisher) or
 * Zeiss tag that gives it. `width` is the page's, in pixels. */
seg_status seg_read_sem_spacing(const seg_tiff *file, uint32_t width, seg_geometry *geometry,
                                seg_io_error *error);

#endif
