#ifndef SEG_COMPONENTS_H
#define SEG_COMPONENTS_H

#include "spans.h"

/* Which voxels are neighbours: those that differ along at most `reach` axes, of the first `axes`.
 */
typedef struct seg_neighbourhood {
    int32_t reach;
    int32_t axes;
} seg_neighbourhood;

typedef struct seg_components {
    uint32_t *of_span; /* numbered from 1, in scan order */
    uint32_t count;
} seg_components;

/* Joins neighbouring spans of equal value. */
seg_status seg_find_components(seg_context *context, seg_heap *heap, const seg_spans *spans,
                               seg_neighbourhood neighbourhood, seg_components *components);

/* A forest in which the lowest member of a set is its root. */
static inline uint32_t seg_root_of(uint32_t *parents, uint32_t member) {
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

static inline void seg_unite(uint32_t *parents, uint32_t a, uint32_t b) {
    a = seg_root_of(parents, a);
    b = seg_root_of(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
}

#endif
