/* Formats that are known only so that they are refused by name, with a way to convert them. */
#ifndef SEG_FOREIGN_H
#define SEG_FOREIGN_H

#include "source.h"

typedef struct seg_foreign {
    const char *name;
    const char *advice;
    int offset;
    const char *magic;
    const char *extensions[6];
} seg_foreign;

/* It comes before other formats, because its preamble may be a TIFF header. */
bool seg_is_dicom(const seg_source *source);

/* NULL if it is none of them. */
const seg_foreign *seg_foreign_file(const seg_source *source);
const seg_foreign *seg_foreign_folder(const char *path);

seg_status seg_refuse_foreign(const seg_foreign *format, seg_io_error *error);
seg_status seg_refuse_vendor_format(const char *name, seg_io_error *error);

#endif
