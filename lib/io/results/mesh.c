/* Binary PLY and STL. "SPACE=LPS" in a header is how 3D Slicer is told the coordinates. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/format.h"
#include "io/geometry.h"
#include "whole_file.h"

typedef struct placed_mesh {
    const seg_mesh *mesh;
    seg_geometry geometry;
    bool is_mirrored; /* so the triangles have to be turned */
} placed_mesh;

static void cross(const double a[3], const double b[3], double product[3]) {
    for (int k = 0; k < 3; k++)
        product[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
}

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void place_vertex(const placed_mesh *all, int64_t vertex, float place[3]) {
    for (int k = 0; k < 3; k++) {
        double sum = all->geometry.origin[k];
        for (int axis = 0; axis < 3; axis++)
            sum += all->mesh->vertices[vertex][axis] * all->geometry.direction[axis][k];
        place[k] = (float)sum;
    }
}

static uint32_t corner_of(const placed_mesh *all, int64_t triangle, int corner) {
    return all->mesh->triangles[triangle][all->is_mirrored ? 2 - corner : corner];
}

static void describe(const placed_mesh *all, char text[80]) {
    const char *unit = seg_unit_name(all->geometry.unit);
    (void)snprintf(text, 80, "libsegment%s%s%s", unit ? " UNIT=" : "", unit ? unit : "",
                   all->geometry.is_placed ? " SPACE=LPS" : "");
}

/* A failed write shows when the file is finished. */
static void put(FILE *stream, const void *bytes, size_t count) {
    (void)fwrite_unlocked(bytes, count, 1, stream);
}

static seg_status write_ply(FILE *stream, const void *what, seg_io_error *error) {
    const placed_mesh *all = what;
    const seg_mesh *mesh = all->mesh;
    char comment[80];
    describe(all, comment);
    seg_print(stream,
              "ply\nformat binary_little_endian 1.0\ncomment %s\nelement vertex %" PRId64
              "\nproperty float x\nproperty float y\nproperty float z\nproperty uint label\n"
              "element face %" PRId64 "\nproperty list uchar int vertex_indices\nend_header\n",
              comment, mesh->vertex_count, mesh->triangle_count);
    for (int64_t i = 0; i < mesh->vertex_count; i++) {
        struct {
            float place[3];
            uint32_t label;
        } vertex = {.label = mesh->labels[i]};
        place_vertex(all, i, vertex.place);
        put(stream, &vertex, sizeof vertex);
    }
    for (int64_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t corners[3] = {corner_of(all, i, 0), corner_of(all, i, 1),
                                     corner_of(all, i, 2)};
        unsigned char face[1 + sizeof corners] = {3};
        memcpy(face + 1, corners, sizeof corners);
        put(stream, face, sizeof face);
    }
    return SEG_OK;
}

static seg_status write_stl(FILE *stream, const void *what, seg_io_error *error) {
    const placed_mesh *all = what;
    char header[80] = "";
    describe(all, header);
    put(stream, header, sizeof header);
    put(stream, &(uint32_t){(uint32_t)all->mesh->triangle_count}, sizeof(uint32_t));
    for (int64_t i = 0; i < all->mesh->triangle_count; i++) {
        float facet[5][3] = {{0}}; /* the normal, the corners, and two bytes that are 0 */
        for (int corner = 0; corner < 3; corner++)
            place_vertex(all, corner_of(all, i, corner), facet[1 + corner]);
        double sides[2][3];
        double normal[3];
        for (int k = 0; k < 3; k++) {
            sides[0][k] = (double)facet[2][k] - facet[1][k];
            sides[1][k] = (double)facet[3][k] - facet[1][k];
        }
        cross(sides[0], sides[1], normal);
        const double length = sqrt(dot(normal, normal));
        for (int k = 0; length > 0 && k < 3; k++)
            facet[0][k] = (float)(normal[k] / length);
        put(stream, facet, 4 * sizeof *facet + 2);
    }
    return SEG_OK;
}

seg_status seg_io_write_mesh(const char *path, const seg_mesh *mesh, const seg_geometry *geometry,
                             seg_io_error *error) {
    if (!mesh)
        return seg_io_refuse(error, "mesh is NULL");
    placed_mesh all = {.mesh = mesh};
    if (geometry)
        all.geometry = *geometry;
    seg_settle_geometry(&all.geometry);
    double normal[3];
    cross(all.geometry.direction[0], all.geometry.direction[1], normal);
    all.is_mirrored = dot(normal, all.geometry.direction[2]) < 0;
    return seg_write_result(path, SEG_FILE_MESH,
                            path && seg_ends_with(path, ".stl") ? write_stl : write_ply, &all,
                            error);
}
