/* Samples in the order in which a file stores them, with what each axis means. */
#ifndef SEG_ARRAY_H
#define SEG_ARRAY_H

#include "error.h"

/* Files may have 8. The rest is room for a page's samples and a folder's numbers. */
enum { SEG_MAX_FILE_RANK = 8, SEG_MAX_RANK = 16 };

typedef struct seg_axis {
    char label; /* x, y, z, c, t, or ? where the file does not say */
    int64_t length;
    int64_t stride; /* in bytes; set by seg_allocate_array */
} seg_axis;

typedef struct seg_array {
    void *data; /* from storage.h */
    seg_type type;
    int rank;
    seg_axis axes[SEG_MAX_RANK]; /* fastest first */
    bool has_alpha;              /* it is the last of the fastest channel axis */
    bool requires_opaque_alpha;  /* that sample is a channel unless it is opaque everywhere */
    int64_t slices;              /* that a tall picture says it holds, or 0 */
    bool spans_files;            /* as an OME-TIFF may */
    seg_geometry geometry;
} seg_array;

void seg_add_axis(seg_array *array, char label, int64_t length);
/* Interleaved channels, then x and y. */
void seg_add_picture_axes(seg_array *array, int64_t channels, int64_t width, int64_t height);

/* A double, which a lying header cannot overflow. */
double seg_sample_count(const seg_array *array);
/* For an array that has passed seg_check_array. */
int64_t seg_array_bytes(const seg_array *array);

/* Refuses an empty axis, a size past the limits, and one past `capacity` bytes. */
seg_status seg_check_array(const seg_array *array, double capacity, seg_io_error *error);

/* Makes the strides dense. */
void seg_set_strides(seg_array *array);
/* Checks, sets the strides, and takes memory for the samples and `extra` bytes. */
seg_status seg_allocate_array(seg_array *array, int64_t extra, seg_io_error *error);
void seg_free_array(seg_array *array);

/* Writes the samples densely, in the order in which the axes are listed. */
void seg_copy_array(const seg_array *from, void *to, int threads);

#endif
