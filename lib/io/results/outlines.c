/* GeoJSON in QuPath's dialect, and SVG. Both are in pixels. */
#include <inttypes.h>

#include "io/format.h"
#include "whole_file.h"

typedef struct drawing {
    const seg_outlines *outlines;
    int64_t frame;
} drawing;

/* The end of the rings that one object has in one slice. */
static const seg_ring *end_of_object(const seg_outlines *outlines, const seg_ring *first) {
    const seg_ring *end = first;
    while (end < outlines->rings + outlines->ring_count && end->label == first->label &&
           end->z == first->z)
        end++;
    return end;
}

static void print_ring(FILE *stream, const seg_outlines *outlines, const seg_ring *ring) {
    for (int64_t i = 0; i <= ring->count; i++) {
        const int32_t *point = outlines->points[ring->first + (i < ring->count ? i : 0)];
        seg_print(stream, "%c[%d,%d]", i > 0 ? ',' : '[', point[0], point[1]);
    }
    seg_print(stream, "]");
}

static void print_feature(FILE *stream, const drawing *all, const seg_ring *first,
                          const seg_ring *end) {
    const bool has_pieces = first->polygon != end[-1].polygon;
    seg_print(stream,
              "{\"type\":\"Feature\",\"geometry\":{\"type\":\"%sPolygon\",\"coordinates\":%s",
              has_pieces ? "Multi" : "", has_pieces ? "[" : "");
    for (const seg_ring *ring = first; ring < end; ring++) {
        seg_print(stream, ring == first ? "[" : ring->is_hole ? "," : "],[");
        print_ring(stream, all->outlines, ring);
    }
    seg_print(stream,
              "]%s,\"plane\":{\"c\":-1,\"z\":%d,\"t\":%" PRId64 "}},\"properties\":{\"objectType\":"
              "\"annotation\",\"name\":\"%u\",\"label\":%u}}",
              has_pieces ? "]" : "", first->z, all->frame, first->label, first->label);
}

static seg_status write_geojson(FILE *stream, const void *what, seg_io_error *error) {
    const drawing *all = what;
    const seg_ring *rings = all->outlines->rings;
    seg_print(stream, "{\"type\":\"FeatureCollection\",\"features\":[");
    for (const seg_ring *first = rings, *end; first < rings + all->outlines->ring_count;
         first = end) {
        end = end_of_object(all->outlines, first);
        seg_print(stream, first == rings ? "\n" : ",\n");
        print_feature(stream, all, first, end);
    }
    seg_print(stream, "\n]}\n");
    return SEG_OK;
}

/* A ring begins with a step along x. Slices lie from top to bottom, as in a PNG stack. */
static void print_path(FILE *stream, const seg_outlines *outlines, const seg_ring *ring) {
    const int64_t top = ring->z * outlines->size[1];
    int32_t (*points)[2] = outlines->points + ring->first;
    seg_print(stream, "M%d %" PRId64, points[0][0], top + points[0][1]);
    for (int64_t i = 1; i < ring->count; i++)
        seg_print(stream, "%c%" PRId64, i % 2 ? 'H' : 'V',
                  i % 2 ? points[i][0] : top + points[i][1]);
    seg_print(stream, "Z");
}

static seg_status write_svg(FILE *stream, const void *what, seg_io_error *error) {
    const seg_outlines *outlines = ((const drawing *)what)->outlines;
    const int64_t width = outlines->size[0];
    const int64_t height = outlines->size[1] * outlines->size[2];
    seg_print(stream,
              "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%" PRId64 "\" height=\"%" PRId64
              "\" viewBox=\"0 0 %" PRId64 " %" PRId64 "\">\n<g fill=\"#e00\" fill-opacity=\"0.2\" "
              "fill-rule=\"evenodd\" stroke=\"#e00\" stroke-width=\"0.5\">\n",
              width, height, width, height);
    for (const seg_ring *ring = outlines->rings; ring < outlines->rings + outlines->ring_count;) {
        seg_print(stream, "<path id=\"label%u-z%d\" d=\"", ring->label, ring->z);
        for (const seg_ring *end = end_of_object(outlines, ring); ring < end; ring++)
            print_path(stream, outlines, ring);
        seg_print(stream, "\"/>\n");
    }
    seg_print(stream, "</g>\n</svg>\n");
    return SEG_OK;
}

seg_status seg_io_write_outlines(const char *path, const seg_outlines *outlines, int64_t frame,
                                 seg_io_error *error) {
    if (!outlines)
        return seg_io_refuse(error, "outlines is NULL");
    return seg_write_result(path, SEG_FILE_OUTLINES,
                            path && seg_ends_with(path, ".svg") ? write_svg : write_geojson,
                            &(drawing){outlines, frame}, error);
}
