/* The pages that make up one image, and the conventions that say what they mean. */
#ifndef SEG_TIFF_STACK_H
#define SEG_TIFF_STACK_H

#include "io/output.h"
#include "page.h"

typedef struct seg_page_place {
    uint64_t directory;
    const char *path; /* NULL: in the source itself */
} seg_page_place;

typedef struct seg_ome_companion {
    const seg_source *source;
    const char *xml;
} seg_ome_companion;

typedef struct seg_stack {
    const seg_ome_companion *companion; /* NULL unless that is the input */
    seg_tiff *file;                     /* turned to its first page */
    seg_tiff_chain chain;
    const char *description;
    bool keeps_indices;
    seg_page page;
    seg_page_place *places; /* in the order of the array's axes; at first, the source's own pages */
    int64_t count;
    char **paths; /* those that places point to */
    int64_t path_count;
    /* The pages may lie end to end, and then only the first needs a directory. */
    bool may_be_one_block;
    double slope, offset;
} seg_stack;

/* Tags that a mask repeats, because other programs derive the pixel size from them. */
typedef struct seg_tiff_tags {
    float resolution[2];
    uint16_t resolution_unit; /* 0 if absent, which ITK does not take for the default of inches */
    bool is_imagej;           /* an ImageJ description governs the resolution */
} seg_tiff_tags;
enum { SEG_TIFF_KEPT = 'T' };

/* A convention adds the axes that follow a page's, and the geometry. */
bool seg_is_imagej(const char *description);
seg_status seg_describe_imagej(seg_stack *stack, seg_array *array, seg_io_error *error);
bool seg_is_ome(const char *description);
seg_status seg_describe_ome(seg_stack *stack, seg_array *array, seg_io_error *error);
bool seg_is_shaped(const char *description);
seg_status seg_describe_shaped(seg_stack *stack, seg_array *array, seg_io_error *error);

/* Whether a description can make ImageJ derive the geometry's pixel size from these tags. */
bool seg_is_imagej_spacing(const seg_tiff_tags *tags, const seg_geometry *geometry);
void seg_print_imagej(const seg_output *output, const seg_tiff_tags *tags, FILE *stream);
void seg_print_ome(const seg_output *output, FILE *stream);

/* For a description that counts a page's last sample as a channel, although ExtraSamples says
 * alpha, which is tifffile's default for four samples. Unless `is_certain`, the values decide. */
void seg_declare_channels(const seg_stack *stack, bool is_certain, seg_array *array);

/* For when the description and the pages disagree. */
seg_status seg_wrong_page_count(double described, int64_t found, seg_io_error *error);

/* Fills an array whose axes are set. */
seg_status seg_read_stack(const seg_stack *stack, seg_array *array, seg_io_error *error);

/* A companion's XML replaces the file's own description. `companion` may be NULL. */
seg_status seg_read_tiff(const seg_source *source, const seg_ome_companion *companion,
                         seg_array *array, seg_io_error *error);
seg_status seg_write_tiff(const seg_output *output, seg_io_error *error);

#endif
