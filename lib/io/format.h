/* A format is one file in formats/ and one line in the table in table.c. */
#ifndef SEG_FORMAT_H
#define SEG_FORMAT_H

#include "array.h"
#include "output.h"
#include "source.h"

typedef struct seg_extension {
    const char *text;
    const char *companion; /* that of the file with the samples, if this one is a header's */
} seg_extension;

typedef struct seg_format {
    const char *name;
    /* The first is for a mask whose input has none of them. */
    seg_extension extensions[12];
    bool is_for_pictures; /* rather than for arrays and volumes alone */
    bool is_lossy;
    unsigned lacked_types; /* a bit for each that can be asked for, but not written */
    bool may_be_gzipped;
    bool follows_itk;    /* a mask gets the geometry that ITK reads from the source */
    bool has_companions; /* `read` heeds the request's `visit` */
    bool (*matches)(const seg_source *source);
    /* Whether other programs take a data file of this name for a numbered series. The formats have
     * no escape for that. NULL unless the header names its data file. */
    bool (*is_name_pattern)(const char *name);
    /* On failure the caller frees the array. */
    seg_status (*read)(const seg_source *source, seg_array *array, seg_io_error *error);
    /* NULL if masks are not written in it. */
    seg_status (*write)(const seg_output *output, seg_io_error *error);
} seg_format;

extern const seg_format seg_bmp_format;
extern const seg_format seg_jpeg_format;
extern const seg_format seg_metaimage_format;
extern const seg_format seg_mrc_format;
extern const seg_format seg_nifti_format;
extern const seg_format seg_npy_format;
extern const seg_format seg_nrrd_format;
extern const seg_format seg_ome_companion_format;
extern const seg_format seg_png_format;
extern const seg_format seg_pnm_format;
extern const seg_format seg_tiff_format;

/* NULL if there is none. */
const seg_format *seg_format_of_content(const seg_source *source);
const seg_format *seg_format_of_name(const char *path);
const seg_extension *seg_extension_of_name(const char *path);

static inline bool seg_format_holds(const seg_format *format, seg_type type) {
    return (format->lacked_types >> type & 1) == 0;
}

/* Whether a detached header at `path` can refer to a data file with the same stem. */
bool seg_can_name_data_file(const seg_format *format, const char *path);

/* Whatever the case. */
bool seg_ends_with(const char *text, const char *ending);

/* The other file of a NIfTI pair, to be freed. NULL unless `path` ends in `own` or `own`.gz. */
char *seg_other_of_pair(const char *path, const char *own, const char *other);

/* Reads one file, and leaves its axes as they are stored. On failure the caller frees the array. */
seg_status seg_read_file(const char *path, const seg_request *request, seg_array *array,
                         seg_io_error *error);

#endif
