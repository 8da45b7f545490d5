/* The edge map of a guide: the top level less the slope, in levels for each finest side. */
#ifndef SEG_EDGES_H
#define SEG_EDGES_H

#include "levels.h"
#include "tally.h"

/* A neighbour outside the region repeats the voxel, so the region's rim is no edge. */
SEG_RULE float seg_slope_square(int before, int own, int after, float weight) {
    const float slope = weight * (float)((after == SEG_NO_LEVEL ? own : after) -
                                         (before == SEG_NO_LEVEL ? own : before));
    return slope * slope;
}

/* The slope is at most sqrt(3) / 2 of the top level. */
SEG_RULE void seg_edges_of_word(const seg_job *job, seg_place word, bool is_inner) {
    const int32_t *size = job->box.size;
    const int x = seg_first_x(word);
    const uint16_t *own = seg_levels_at(job, x, word.y, word.z);
    const uint16_t *above = seg_levels_at(job, x, seg_max(word.y - 1, 0), word.z);
    const uint16_t *below = seg_levels_at(job, x, seg_min(word.y + 1, size[1] - 1), word.z);
    const uint16_t *before = seg_levels_at(job, x, word.y, seg_max(word.z - 1, 0));
    const uint16_t *behind = seg_levels_at(job, x, word.y, seg_min(word.z + 1, size[2] - 1));
    const float *weights = job->edges.slope_weights;
    uint16_t edges[SEG_SHARE] = {};
    SEG_UNROLL
    for (int i = 0; i < SEG_SHARE; i++) {
        const int bit = seg_share_bit(i);
        if (!is_inner && x + bit >= size[0])
            continue;
        const int left = own[is_inner || x + bit > 0 ? bit - 1 : bit];
        const int right = own[is_inner || x + bit + 1 < size[0] ? bit + 1 : bit];
        const float square = seg_slope_square(left, own[bit], right, weights[0]) +
                             seg_slope_square(above[bit], own[bit], below[bit], weights[1]) +
                             seg_slope_square(before[bit], own[bit], behind[bit], weights[2]);
        const int slope = (int)sqrtf(square);
        edges[i] = (uint16_t)(SEG_TOP_LEVEL - (own[bit] == SEG_NO_LEVEL ? 0 : slope));
    }
    seg_store_share((uint16_t *)seg_voxel_address(&job->field, 0, word.y, word.z), x, 0, size[0],
                    edges);
}

SEG_RULE void seg_edges_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                              seg_tally *tally) {
    /* Without the tests for a row's ends, the loop vectorises. */
    if (SEG_CREW == 1 && word.column > 0 && word.column + 1 < job->tiles[0])
        seg_edges_of_word(job, word, true);
    else
        seg_edges_of_word(job, word, false);
}

#endif
