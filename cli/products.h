/* The files that go with an input, and those that it can give. */
#ifndef CLI_PRODUCTS_H
#define CLI_PRODUCTS_H

#include <segment/io.h>

enum { START_MASK, ROI, EDGE_MAP, OVERLAY_COUNT };

/* The keys in a report. */
static const char *const OVERLAY_NAMES[] = {"init", "roi", "edge_map"};

/* The first five are those of seg_result_file. */
typedef enum product { LABELS, DISTANCE, CONTOURS, MESH, PREVIEW, MASK, PRODUCT_COUNT } product;

/* The option, and the key in a report. */
static const char *const PRODUCT_NAMES[] = {"labels", "distance", "contours",
                                            "mesh",   "preview",  "output"};

/* The others hold all frames in one file. */
static inline bool is_for_one_frame(product kind) {
    return kind == CONTOURS || kind == MESH || kind == PREVIEW;
}

#endif
