/* What an OME-XML document says about its images. */
#ifndef SEG_OME_XML_H
#define SEG_OME_XML_H

#include "io/error.h"

/* Indices of sizes and of positions. */
enum { SEG_OME_X, SEG_OME_Y, SEG_OME_Z, SEG_OME_T, SEG_OME_C, SEG_OME_AXES };
#define SEG_OME_LETTERS "XYZTC"

enum { SEG_OME_UUID_BYTES = 64 };

/* A TiffData element: consecutive pages of one file that are consecutive planes. */
typedef struct seg_ome_run {
    int64_t image;
    int64_t first[SEG_OME_AXES];
    int64_t directory;
    int64_t count;                 /* SEG_AUTO: all of the file */
    char *file;                    /* or NULL */
    char uuid[SEG_OME_UUID_BYTES]; /* of that file, or empty */
} seg_ome_run;

typedef struct seg_ome_image {
    int64_t size[SEG_OME_AXES];
    char order[SEG_OME_AXES + 1];
    seg_geometry geometry;
} seg_ome_image;

typedef struct seg_ome {
    char uuid[SEG_OME_UUID_BYTES];
    char *metadata_file; /* if the document only points to another */
    char metadata_uuid[SEG_OME_UUID_BYTES];
    bool folds_axis_into_z;
    seg_ome_image *images;
    int64_t image_count;
    seg_ome_run *runs;
    int64_t run_count;
} seg_ome;

/* Free it after a failure too. */
seg_status seg_parse_ome(const char *xml, seg_ome *ome, seg_io_error *error);
/* Parses no further than the root element. `uuid` is empty if that has none, or is invalid. */
seg_status seg_parse_ome_uuid(const char *xml, char uuid[SEG_OME_UUID_BYTES], seg_io_error *error);
void seg_free_ome(seg_ome *ome);

#endif
