/* Derives the cases from one rule for a face, which is all that two cubes share: the surface cuts
 * off each group of inside corners that are joined along the face's sides. So it always closes. */
#include "cubes.h"

#include <string.h>

typedef struct cube_faces {
    int corners[6][4];           /* anticlockwise, as seen from outside */
    int edges[6][4];             /* from each of those to the next */
    int of_edge[SEG_CUBE_EDGES]; /* a bit for each of its two faces */
} cube_faces;

static int edge_between(int a, int b) {
    int edge = 4 * ((a ^ b) >> 1);
    while (seg_low_corner(edge) != (a & b))
        edge++;
    return edge;
}

static cube_faces list_faces() {
    cube_faces faces = {};
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2;
        const int is_high = face % 2;
        const int u = 1 << (axis + 2 - is_high) % 3;
        const int v = 1 << (axis + 1 + is_high) % 3;
        const int around[4] = {0, u, u | v, v};
        for (int i = 0; i < 4; i++) {
            faces.corners[face][i] = is_high << axis | around[i];
            faces.edges[face][i] =
                edge_between(faces.corners[face][i], is_high << axis | around[(i + 1) % 4]);
            faces.of_edge[faces.edges[face][i]] |= 1 << face;
        }
    }
    return faces;
}

static bool is_inside(const cube_faces *faces, int inside, int face, int corner) {
    return inside >> faces->corners[face][corner % 4] & 1;
}

static void link_edges(const cube_faces *faces, int inside, int next[SEG_CUBE_EDGES]) {
    for (int face = 0; face < 6; face++)
        for (int i = 0; i < 4; i++) {
            if (is_inside(faces, inside, face, i) || !is_inside(faces, inside, face, i + 1))
                continue;
            int last = i + 1;
            while (is_inside(faces, inside, face, last + 1))
                last++;
            next[faces->edges[face][i]] = faces->edges[face][last % 4];
        }
}

/* The next cube might draw a diagonal that lies in a face too, and four triangles would meet. */
static bool fans_freely(const cube_faces *faces, const int *loop, int count, int apex) {
    for (int i = 2; i + 1 < count; i++)
        if (faces->of_edge[loop[apex]] & faces->of_edge[loop[(apex + i) % count]])
            return false;
    return true;
}

static void add_fan(const cube_faces *faces, const int *loop, int count, seg_cube_case *found) {
    int apex = 0;
    while (apex + 1 < count && !fans_freely(faces, loop, count, apex))
        apex++;
    for (int i = 1; i + 1 < count; i++) {
        uint8_t *edges = found->edges[found->triangles++];
        edges[0] = (uint8_t)loop[apex];
        edges[1] = (uint8_t)loop[(apex + i) % count];
        edges[2] = (uint8_t)loop[(apex + i + 1) % count];
    }
}

void seg_list_cube_cases(seg_cube_case cases[SEG_CUBE_CASES]) {
    const cube_faces faces = list_faces();
    for (int inside = 0; inside < SEG_CUBE_CASES; inside++) {
        int next[SEG_CUBE_EDGES];
        memset(next, -1, sizeof next);
        link_edges(&faces, inside, next);
        cases[inside].triangles = 0;
        for (int first = 0; first < SEG_CUBE_EDGES; first++) {
            int loop[SEG_CUBE_EDGES];
            int count = 0;
            for (int edge = first; next[edge] >= 0; count++) {
                loop[count] = edge;
                edge = next[edge];
                next[loop[count]] = -1;
            }
            add_fan(&faces, loop, count, &cases[inside]);
        }
    }
}
