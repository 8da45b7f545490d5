/* libsegment-io: reads images and writes masks. It has no global state, never prints and never
 * exits. docs/formats.md says what each format means. */
#ifndef SEGMENT_IO_H
#define SEGMENT_IO_H

#include <stdio.h>

#include "segment.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A failed call writes the cause here. It does not repeat the path that was passed in. */
typedef struct seg_io_error {
    char message[1024];
} seg_io_error;

#define SEG_MAX_FRAMES (INT64_C(1) << 20)

/* ---- Geometry ---- */

typedef enum seg_unit {
    SEG_UNIT_NONE,
    SEG_UNIT_PICOMETRE,
    SEG_UNIT_ANGSTROM,
    SEG_UNIT_NANOMETRE,
    SEG_UNIT_MICROMETRE,
    SEG_UNIT_MILLIMETRE,
    SEG_UNIT_CENTIMETRE,
    SEG_UNIT_INCH,
    SEG_UNIT_METRE
} seg_unit;

/* Such as "um". NULL for SEG_UNIT_NONE. */
SEG_API const char *seg_unit_name(seg_unit unit);

/* Where the voxels lie. All zero says nothing. Positions are in `unit`, and for a patient in LPS:
 * they grow to the left, the back and the head, as in DICOM and ITK. */
typedef struct seg_geometry {
    double spacing[3]; /* 0 for a side that is not known */
    seg_unit unit;
    int32_t is_placed;      /* the next two are known */
    double origin[3];       /* the centre of voxel 0,0,0 */
    double direction[3][3]; /* a unit vector for each of x, y and z */
    double frame_seconds;   /* 0 if not known */
    int32_t is_volume;      /* stored with a z axis, even if that holds one slice */
    /* Private: what only the source's own format can say, such as a NIfTI's second transform. A
     * mask in that format gets it back, unless the fields above have been changed. The EXIF
     * orientation is stored here too, and reaches every PNG and TIFF that is written. */
    struct {
        uint32_t stamp;
        unsigned char bytes[576];
    } header;
} seg_geometry;

/* "spacing", "orientation", "origin" or "EXIF orientation" if the two disagree on that, else NULL.
 * What either of them does not know cannot disagree. A geometry that was read from a NIfTI file
 * also agrees with ITK's interpretation of that file. */
SEG_API const char *seg_geometry_difference(const seg_geometry *a, const seg_geometry *b);

/* An image at one or more points in time. */
typedef struct seg_series {
    seg_image image; /* the first frame */
    int64_t frames;
    int64_t frame_stride; /* in bytes */
    seg_geometry geometry;
} seg_series;

SEG_API seg_image seg_series_frame(const seg_series *series, int64_t frame);

/* ---- Reading ---- */

typedef struct seg_read_options {
    size_t size;
    int64_t slices; /* the picture holds this many, top to bottom; SEG_AUTO: as the file says */
    int as_mask;    /* transparent pixels read as 0, and lossy formats are refused */
    /* What the file's axes are, slowest first, such as "tzyx" or "zyxc". NULL: as the file says. */
    const char *axes;
    int32_t threads; /* SEG_AUTO: one for each core that the process may use */
    /* Uncompressed samples of at least so many bytes are mapped and not loaded, if they can be used
     * as they are stored. They cannot be written then, and may be unaligned. 0: never. */
    int64_t map_from;
    /* Unless NULL, it receives whether the file has three axes and declares none, so that the
     * slowest was read as z although it may be channels. */
    int32_t *is_z_inferred;
} seg_read_options;

/* Fills in the defaults. `size` is `sizeof *options`. */
SEG_API void seg_read_options_init(seg_read_options *options, size_t size);

/* Whether this is y and then x, perhaps with z before them and with c and t anywhere. */
SEG_API int seg_io_names_axes(const char *axes);

/* Reads a file, or a folder of slices. `options` may be NULL. The image keeps the file's layout as
 * far as a view can, so channels may be planes. It has no alpha, and its spacing is complete even
 * where the geometry's is not. Release `series->image` with seg_io_free. */
SEG_API seg_status seg_io_read_series(const char *path, const seg_read_options *options,
                                      seg_series *series, seg_io_error *error);

/* The same for a file of one frame. The image is dense, with channels fastest. */
SEG_API seg_status seg_io_read(const char *path, const seg_read_options *options, seg_image *image,
                               seg_io_error *error);
SEG_API void seg_io_free(seg_image *image);

/* Calls `visit` with a folder's slices, or with a file and the files that its header refers to. */
SEG_API seg_status seg_io_list_files(const char *path, void (*visit)(void *user, const char *file),
                                     void *user, seg_io_error *error);

/* Whether the content or the extension of a file or directory identifies an image format, supported
 * or not. If so, `advice` names the format and how to get it read. */
SEG_API int seg_io_detect_image(const char *path, seg_io_error *advice);

/* ---- Names ---- */

/* Whether the extension names a format that is read, and one that masks are written in. */
SEG_API int seg_io_names_image(const char *path);
SEG_API int seg_io_can_write(const char *path);

/* Where in `path` a format's extension begins, such as ".nii.gz". NULL if it has none. */
SEG_API const char *seg_io_extension(const char *path);

/* The extension that suits the mask of this file or folder: that of its own format, or else
 * ".png" or ".tif". `axes` is the read option. */
SEG_API const char *seg_io_mask_extension(const char *path, const char *axes);

/* Some names, such as "a.mhd", are a header's, and its samples go into a second file. This is the
 * extension which that file has instead, or NULL. */
SEG_API const char *seg_io_companion_extension(const char *path);

/* ---- Writing ---- */

typedef enum seg_content {
    SEG_CONTENT_MASK,   /* non-zero is foreground: 255 in PNG and TIFF, and 1 elsewhere */
    SEG_CONTENT_LABELS, /* values are kept, and may be SEG_UINT16 or SEG_UINT32 too */
    SEG_CONTENT_REALS   /* SEG_FLOAT32, such as a distance */
} seg_content;

/* Writes frames of one channel in host memory, by default of SEG_UINT8, in the extension's format
 * and with as much of the geometry as that can hold. A file appears whole or not at all. */
SEG_API seg_status seg_io_write_series(const char *path, const seg_series *series,
                                       seg_content content, seg_io_error *error);

/* The same with at most so many threads, where that takes one for each core. Only a large TIFF has
 * use for several, and the file is the same. */
SEG_API seg_status seg_io_write_on_threads(const char *path, const seg_series *series,
                                           seg_content content, int32_t threads,
                                           seg_io_error *error);

/* The same for one mask, with its spacing unless that is 1. */
SEG_API seg_status seg_io_write_mask(const char *path, const seg_image *mask, seg_io_error *error);

/* A file that is written with no name or a temporary one, and takes its own only once it is whole.
 * A link is followed. A pipe or a device is written directly. */
typedef struct seg_new_file {
    FILE *stream;
    char *temporary_path;
    char *path;
} seg_new_file;

SEG_API seg_status seg_io_begin_file(const char *path, seg_new_file *file, seg_io_error *error);
/* Either of these ends the file. A failure leaves what was at its path as it was. */
SEG_API seg_status seg_io_finish_file(seg_new_file *file, seg_io_error *error);
SEG_API void seg_io_discard_file(seg_new_file *file);

/* ---- Writing what comes of objects ---- */

typedef enum seg_result_file {
    SEG_FILE_LABELS,
    SEG_FILE_DISTANCE,
    SEG_FILE_OUTLINES,
    SEG_FILE_MESH,
    SEG_FILE_PREVIEW
} seg_result_file;

/* NULL if the extension suits that kind of file, and else a message that lists those which do. */
SEG_API const char *seg_io_name_fault(const char *path, seg_result_file kind);

/* GeoJSON that QuPath reads, where `frame` is the time point, or SVG. */
SEG_API seg_status seg_io_write_outlines(const char *path, const seg_outlines *outlines,
                                         int64_t frame, seg_io_error *error);

/* Binary PLY or STL, at the geometry's origin and in its orientation. `geometry` may be NULL. */
SEG_API seg_status seg_io_write_mesh(const char *path, const seg_mesh *mesh,
                                     const seg_geometry *geometry, seg_io_error *error);

SEG_API seg_status seg_io_write_preview(const char *path, const seg_image *preview,
                                        seg_io_error *error);
/* The same with the EXIF orientation of the file that `geometry` was read from. It may be NULL. */
SEG_API seg_status seg_io_write_oriented_preview(const char *path, const seg_image *preview,
                                                 const seg_geometry *geometry, seg_io_error *error);

/* CSV. One header can stand over the rows of many tables with as many channels. */
SEG_API seg_status seg_io_write_table_header(FILE *stream, int64_t channels, seg_io_error *error);
SEG_API seg_status seg_io_write_table_rows(FILE *stream, const seg_table *table, const char *input,
                                           int64_t frame, seg_unit unit, seg_io_error *error);

#ifdef __cplusplus
}
#endif

#endif
