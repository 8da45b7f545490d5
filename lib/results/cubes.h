/* The cases of marching cubes. Corner i of a cube lies at x = i & 1, y = i >> 1 & 1, z = i >> 2.
 * Edge e runs along the axis e / 4, and e % 4 holds its place on the other two, the lower first. */
#ifndef SEG_CUBES_H
#define SEG_CUBES_H

#include <stdint.h>

enum { SEG_CUBE_EDGES = 12, SEG_CUBE_CASES = 256 };

typedef struct seg_cube_case {
    uint8_t triangles;
    uint8_t edges[SEG_CUBE_EDGES - 2][3];
} seg_cube_case;

/* Indexed by a bit for each corner that is inside. */
void seg_list_cube_cases(seg_cube_case cases[SEG_CUBE_CASES]);

/* The other is 1 << edge / 4 higher. */
static inline int seg_low_corner(int edge) {
    const int place = edge % 4;
    return edge < 4 ? place << 1 : edge < 8 ? (place & 1) | (place & 2) << 1 : place;
}

#endif
