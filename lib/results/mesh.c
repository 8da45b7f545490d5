/* Marching cubes over the spans, with a closed surface for each object. A cube's corners are voxel
 * centres, and background lies beyond the image. Vertices are numbered along each row of edges, so
 * once those are counted, any row of cubes knows its numbers and can go to any thread. */
#include "cubes.h"
#include "objects.h"
#include "platform.h"
#include "share.h"
#include "taubin.h"

/* Between two objects each has a vertex, a little nearer to itself, so that programs which merge
 * equal points keep them apart. */
static const double SHARED_EDGE = 0.49;

/* Of a row of cubes: its own edges along x, y and z, and then its triangles. Counts at first. */
typedef struct row_starts {
    int64_t at[4];
} row_starts;

typedef struct marcher {
    const seg_spans *spans;
    seg_cube_case cases[SEG_CUBE_CASES];
    row_starts *starts;
    int64_t pitch; /* rows of cubes begin one before the image, and one more is left empty */
    seg_mesh *mesh;
    bool writes;
} marcher;

typedef struct cube {
    int place[3]; /* of corner 0 */
    uint32_t labels[8];
    int64_t vertices[SEG_CUBE_EDGES]; /* the first on each edge */
    int64_t triangle;
} cube;

static inline int vertices_on(const cube *at, int edge) {
    const uint32_t low = at->labels[seg_low_corner(edge)];
    const uint32_t high = at->labels[seg_low_corner(edge) + (1 << edge / 4)];
    return low != high ? (low != 0) + (high != 0) : 0;
}

static void write_vertices(const marcher *job, const cube *at, int axis) {
    const uint32_t ends[2] = {at->labels[0], at->labels[1 << axis]};
    const double offset = ends[0] && ends[1] ? SHARED_EDGE : 0.5;
    int64_t vertex = at->vertices[4L * axis];
    for (int end = 0; end < 2 && ends[0] != ends[1]; end++) {
        if (ends[end] == 0)
            continue;
        for (int k = 0; k < 3; k++)
            job->mesh->vertices[vertex][k] = (float)(at->place[k] + (k != axis ? 0
                                                                     : end     ? 1 - offset
                                                                               : offset));
        job->mesh->labels[vertex++] = ends[end];
    }
}

static void write_triangles(const marcher *job, const cube *at, const seg_cube_case *found,
                            uint32_t label) {
    for (int i = 0; i < found->triangles; i++)
        for (int k = 0; k < 3; k++) {
            const int edge = found->edges[i][k];
            const uint32_t low = at->labels[seg_low_corner(edge)];
            job->mesh->triangles[at->triangle + i][k] =
                (uint32_t)(at->vertices[edge] + (low != 0 && low != label));
        }
}

static inline int corners_labelled(const cube *at, uint32_t label) {
    int corners = 0;
    for (int i = 0; i < 8; i++)
        corners |= (at->labels[i] == label) << i;
    return corners;
}

static inline void march_cube(const marcher *job, cube *at) {
    /* The far edges along y and z follow the near ones. */
    SEG_UNROLL_EVERYWHERE
    for (int edge = 4; edge < SEG_CUBE_EDGES; edge += 2)
        at->vertices[edge + 1] = at->vertices[edge] + vertices_on(at, edge);
    for (int axis = 0; job->writes && axis < 3; axis++)
        write_vertices(job, at, axis);
    for (int rest = 0xFF & ~corners_labelled(at, 0); rest != 0;) {
        const uint32_t label = at->labels[__builtin_ctz((unsigned)rest)];
        const int inside = corners_labelled(at, label);
        if (job->writes)
            write_triangles(job, at, &job->cases[inside], label);
        at->triangle += job->cases[inside].triangles;
        rest &= ~inside;
    }
    SEG_UNROLL_EVERYWHERE
    for (int i = 0; i < 4; i++) {
        at->vertices[i] += vertices_on(at, i);
        at->vertices[4 + 2 * i] = at->vertices[5 + 2 * i];
    }
}

/* The label at `x`. Lowers `change` to where that ends. */
static inline uint32_t label_at(seg_span_row *row, int x, int *change) {
    const seg_span *span = seg_skip_spans(row, x);
    if (span == row->end)
        return 0;
    *change = seg_min(*change, x < span->begin ? span->begin : span->end);
    return x < span->begin ? 0 : span->value;
}

static void march_stretch(const marcher *job, cube *at, int begin, int end) {
    for (int x = begin; x < end; x++) {
        at->place[0] = x - 1;
        march_cube(job, at);
        for (int i = 0; i < 8; i += 2)
            at->labels[i] = at->labels[i + 1];
        if (corners_labelled(at, at->labels[0]) == 0xFF)
            return;
    }
}

static void march_row(const void *shared, int64_t item, int worker) {
    const marcher *job = shared;
    const int y = (int)(item % (job->pitch - 1)) - 1;
    const int z = (int)(item / (job->pitch - 1)) - 1;
    row_starts *starts = job->starts + (z + 1) * job->pitch + y + 1;
    cube at = {.place = {0, y, z}, .triangle = starts->at[3]};
    seg_span_row rows[4];
    for (int i = 0; i < 4; i++)
        rows[i] = seg_spans_at(job->spans, y + i % 2, z + i / 2);
    for (int edge = 0; job->writes && edge < SEG_CUBE_EDGES; edge++) {
        const int corner = seg_low_corner(edge);
        at.vertices[edge] = starts[(corner >> 1 & 1) + (corner >> 2) * job->pitch].at[edge / 4];
    }
    for (int x = 0, change; x < INT32_MAX; x = change) {
        change = INT32_MAX;
        for (int i = 0; i < 4; i++)
            at.labels[2 * i + 1] = label_at(&rows[i], x, &change);
        march_stretch(job, &at, x, change);
    }
    if (!job->writes)
        *starts = (row_starts){{at.vertices[0], at.vertices[4], at.vertices[8], at.triangle}};
}

static void add_up_starts(const marcher *job, int64_t rows) {
    for (row_starts *starts = job->starts; starts < job->starts + rows; starts++)
        for (int i = 0; i < 4; i++) {
            int64_t *total = i < 3 ? &job->mesh->vertex_count : &job->mesh->triangle_count;
            *total += starts->at[i];
            starts->at[i] = *total - starts->at[i];
        }
}

static seg_status march(seg_context *context, seg_heap *scratch, const seg_spans *spans,
                        seg_mesh *mesh) {
    const int32_t *size = spans->size;
    marcher job = {.spans = spans, .pitch = size[1] + 2, .mesh = mesh};
    seg_list_cube_cases(job.cases);
    const int64_t rows = job.pitch * (size[2] + 2);
    const int64_t items = (job.pitch - 1) * (size[2] + 1);
    SEG_REQUIRE(job.starts = seg_take_zeros(context, scratch, rows, sizeof *job.starts));
    SEG_TRY(seg_share(context, items, size[0], march_row, &job));
    add_up_starts(&job, rows);
    if (mesh->vertex_count > INT32_MAX || mesh->triangle_count > UINT32_MAX)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "the mesh would have 2^31 vertices or more: drop small objects first");
    seg_heap *heap = seg_heap_of(mesh);
    SEG_REQUIRE(mesh->vertices = seg_take(context, heap, mesh->vertex_count, sizeof(float[3])));
    SEG_REQUIRE(mesh->labels = seg_take(context, heap, mesh->vertex_count, sizeof(uint32_t)));
    mesh->triangles = seg_take(context, heap, mesh->triangle_count, sizeof(uint32_t[3]));
    SEG_REQUIRE(mesh->triangles);
    job.writes = true;
    return seg_share(context, items, size[0], march_row, &job);
}

static void convert_to_cartesian(const seg_shear *shear, seg_mesh *mesh) {
    for (int64_t i = 0; i < mesh->vertex_count; i++) {
        float *vertex = mesh->vertices[i];
        double position[3] = {vertex[0], vertex[1], vertex[2]};
        seg_convert_to_cartesian(shear, (const double[]){1, 1, 1}, position, position);
        for (int k = 0; k < 3; k++)
            vertex[k] = (float)position[k];
    }
}

static seg_status build(seg_context *context, seg_heap *scratch, const seg_objects *objects,
                        int32_t smoothing, seg_mesh *mesh) {
    SEG_REQUIRE(mesh);
    SEG_TRY(march(context, scratch, &seg_set_of(objects)->spans, mesh));
    if (smoothing > 0)
        SEG_TRY(seg_smooth_mesh(context, scratch, smoothing, mesh));
    for (int64_t vertex = 0; vertex < mesh->vertex_count; vertex++)
        for (int k = 0; k < 3; k++)
            mesh->vertices[vertex][k] = (float)(mesh->vertices[vertex][k] * objects->spacing[k]);
    return SEG_OK;
}

seg_status seg_build_mesh(seg_context *context, const seg_objects *objects, int32_t smoothing,
                          seg_mesh **mesh) {
    SEG_TRY(seg_begin_results(context, objects, mesh, "mesh"));
    *mesh = nullptr;
    if (smoothing < 0 || smoothing > SEG_MAX_SMOOTHING)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "smoothing must lie in 0..1000");
    seg_heap scratch = seg_new_heap(context);
    seg_mesh *result = seg_new_result(context, sizeof *result);
    const seg_status status = build(context, &scratch, objects, smoothing, result);
    *mesh = seg_finish_result(result, &scratch, status);
    return status;
}

seg_status seg_build_cartesian_mesh(seg_context *context, const seg_objects *objects,
                                    int32_t smoothing, seg_mesh **mesh) {
    SEG_TRY(seg_build_mesh(context, objects, smoothing, mesh));
    const seg_shear *shear = &seg_set_of(objects)->shear;
    if (*mesh && seg_is_sheared(shear, 3))
        convert_to_cartesian(shear, *mesh);
    return SEG_OK;
}
