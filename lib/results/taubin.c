/* Taubin's smoothing (1995): a step toward the neighbours' mean, and a larger one back, which keeps
 * the volume. No vertex leaves its place by half a voxel, so small objects do not vanish. */
#include "taubin.h"

#include <string.h>

#include "share.h"

static const float PULLS[2] = {0.5F, -0.53F};
static const float MOST_SHIFT = 0.4F;

typedef struct smoother {
    int64_t vertices;
    uint32_t *neighbours;
    int64_t *first; /* of each vertex's neighbours */
    float (*original)[3];
    float (*from)[3];
    float (*to)[3];
    float pull;
} smoother;

enum { VERTICES_PER_ITEM = 1024 };

/* In a closed mesh, each neighbour follows a vertex in just one triangle. */
static void list_neighbours(const smoother *job, const seg_mesh *mesh) {
    for (int64_t i = 0; i < mesh->triangle_count; i++)
        for (int k = 0; k < 3; k++)
            job->first[mesh->triangles[i][k]]++;
    for (int64_t vertex = 0; vertex < mesh->vertex_count; vertex++)
        job->first[vertex + 1] += job->first[vertex];
    for (int64_t i = 0; i < mesh->triangle_count; i++)
        for (int k = 0; k < 3; k++)
            job->neighbours[--job->first[mesh->triangles[i][k]]] = mesh->triangles[i][(k + 1) % 3];
}

static void move_vertex(const smoother *job, int64_t vertex) {
    const float *own = job->from[vertex];
    float sum[3] = {};
    for (int64_t i = job->first[vertex]; i < job->first[vertex + 1]; i++)
        for (int k = 0; k < 3; k++)
            sum[k] += job->from[job->neighbours[i]][k] - own[k];
    const float weight = job->pull / (float)(job->first[vertex + 1] - job->first[vertex]);
    for (int k = 0; k < 3; k++) {
        const float moved = own[k] + weight * sum[k];
        const float low = job->original[vertex][k] - MOST_SHIFT;
        const float high = job->original[vertex][k] + MOST_SHIFT;
        /* Clamping half a round would push the other half too far. */
        job->to[vertex][k] = job->pull > 0  ? moved
                             : moved < low  ? low
                             : moved > high ? high
                                            : moved;
    }
}

static void move_vertices(const void *shared, int64_t item, int worker) {
    const smoother *job = shared;
    const int64_t first = item * VERTICES_PER_ITEM;
    for (int64_t vertex = first; vertex < first + VERTICES_PER_ITEM && vertex < job->vertices;
         vertex++)
        move_vertex(job, vertex);
}

seg_status seg_smooth_mesh(seg_context *context, seg_heap *scratch, int32_t rounds,
                           seg_mesh *mesh) {
    const int64_t count = mesh->vertex_count;
    smoother job = {.vertices = count, .from = mesh->vertices};
    SEG_REQUIRE(job.first = seg_take_zeros(context, scratch, count + 1, sizeof *job.first));
    SEG_REQUIRE(job.neighbours =
                    seg_take(context, scratch, mesh->triangle_count, sizeof(uint32_t[3])));
    SEG_REQUIRE(job.original = seg_take(context, scratch, count, sizeof *job.original));
    SEG_REQUIRE(job.to = seg_take(context, scratch, count, sizeof *job.to));
    memcpy(job.original, mesh->vertices, (size_t)count * sizeof *job.original);
    list_neighbours(&job, mesh);
    for (int step = 0; step < 2 * rounds; step++) {
        job.pull = PULLS[step % 2];
        SEG_TRY(seg_share(context, count / VERTICES_PER_ITEM + 1, 8L * VERTICES_PER_ITEM,
                          move_vertices, &job));
        float (*done)[3] = job.to;
        job.to = job.from;
        job.from = done;
    }
    return SEG_OK;
}
