/* From any voxel, one of the lattice's Voronoi vectors leads closer to any other voxel. So a voxel
 * whose Voronoi neighbours are all on its own side is never the nearest to the other side. With
 * shear and thick slices, these neighbours can be several indices away. */
#include "boundary.h"

#include <math.h>

#include "platform.h"

enum { MAX_NEIGHBOURS = 14, MAX_REDUCTION_STEPS = 1 << 16 };

/* Keeps the rounding of a right angle from making the reduction cycle. */
static const double MIN_ACUTE_COSINE = 1e-10;

/* Four lattice vectors, in voxels, whose sum is 0 and of which any three are a basis. */
typedef struct superbase {
    double vectors[4][3];
} superbase;

typedef struct boundary_search {
    const seg_spans *spans;
    bool includes_all_voxels;
    int neighbour_count;
    int neighbours[MAX_NEIGHBOURS][3];
} boundary_search;

static bool is_acute(const seg_object_set *set, const double first[3], const double second[3]) {
    double a[3];
    double b[3];
    seg_convert_to_cartesian(&set->shear, set->known.spacing, first, a);
    seg_convert_to_cartesian(&set->shear, set->known.spacing, second, b);
    return seg_compute_dot_product(a, b) > MIN_ACUTE_COSINE * sqrt(seg_compute_dot_product(a, a)) *
                                               sqrt(seg_compute_dot_product(b, b));
}

/* One step of Selling's reduction, on the first `count` vectors: 4, or 3 in 2D. Returns false if no
 * two of them form an acute angle. */
static bool reduce_superbase(const seg_object_set *set, superbase *base, int count) {
    for (int i = 0; i < count; i++)
        for (int j = i + 1; j < count; j++) {
            if (!is_acute(set, base->vectors[i], base->vectors[j]))
                continue;
            for (int axis = 0; axis < 3; axis++) {
                const double increment = base->vectors[i][axis] * 2 / (count - 2);
                for (int k = 0; k < count; k++)
                    base->vectors[k][axis] += k != i && k != j ? increment : 0;
                base->vectors[i][axis] *= -1;
            }
            return true;
        }
    return false;
}

/* The Voronoi vectors are sums of subsets of an obtuse superbase (Conway and Sloane 1992). Returns
 * false if they are too long to find or to index with, which takes a degenerate voxel shape. */
static bool list_neighbours(const seg_object_set *set, boundary_search *search) {
    const int count = set->known.axes + 1;
    superbase base = {{{-1, -1, count == 4 ? -1 : 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int step = 0; reduce_superbase(set, &base, count); step++)
        if (step == MAX_REDUCTION_STEPS)
            return false;
    for (int subset = 1; subset < (1 << count) - 1; subset++) {
        for (int axis = 0; axis < 3; axis++) {
            double sum = 0;
            for (int i = 0; i < 4; i++)
                sum += subset >> i & 1 ? base.vectors[i][axis] : 0;
            if (!(fabs(sum) < SEG_MAX_SIDE))
                return false;
            search->neighbours[search->neighbour_count][axis] = (int)sum;
        }
        search->neighbour_count++;
    }
    return true;
}

/* The side of the voxel at `x + offset` in `row`, or 0 outside the image. Lowers `end` to the `x`
 * at which that may change. */
static uint32_t get_side(seg_span_row *row, int width, int x, int offset, int *end) {
    const int position = x + offset;
    if (position >= width)
        return 0;
    const seg_span *span = seg_skip_spans(row, position);
    const int span_begin = span < row->end ? span->begin : width;
    const int change = position < 0 ? 0 : position < span_begin ? span_begin : span->end;
    *end = seg_min(*end, change - offset);
    return position < 0            ? 0
           : position < span_begin ? SEG_BOUNDARY_BACKGROUND
                                   : SEG_BOUNDARY_FOREGROUND;
}

/* A neighbour outside the image offers no closer voxel, so it counts as being on the other side. */
static void emit_boundary(const void *shared, int y, int z, seg_span_sink *sink) {
    const boundary_search *search = shared;
    const int32_t *size = search->spans->size;
    seg_span_row center = seg_spans_at(search->spans, y, z);
    seg_span_row rows[MAX_NEIGHBOURS];
    bool is_border_row = search->includes_all_voxels;
    for (int i = 0; i < search->neighbour_count; i++) {
        const int row_y = y + search->neighbours[i][1];
        const int row_z = z + search->neighbours[i][2];
        is_border_row |= row_y < 0 || row_y >= size[1] || row_z < 0 || row_z >= size[2];
        rows[i] = seg_spans_at(search->spans, row_y, row_z);
    }
    for (int x = 0, end; x < size[0]; x = end) {
        end = size[0];
        const uint32_t side = get_side(&center, size[0], x, 0, &end);
        bool is_boundary = is_border_row;
        for (int i = 0; !is_boundary && i < search->neighbour_count; i++)
            is_boundary = get_side(&rows[i], size[0], x, search->neighbours[i][0], &end) != side;
        seg_emit_span(sink, x, end, is_boundary ? side : 0);
    }
}

seg_status seg_find_boundary(seg_context *context, seg_heap *heap, const seg_object_set *set,
                             seg_spans *boundary) {
    boundary_search search = {.spans = &set->spans};
    search.includes_all_voxels = !list_neighbours(set, &search);
    const int32_t *size = set->spans.size;
    *boundary = (seg_spans){.size = {size[0], size[1], size[2]}};
    return seg_build_spans(context, heap, emit_boundary, &search, boundary);
}
