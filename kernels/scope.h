/* The tiles that an iteration has to look at. A front that grows from seeds stays near them, so the
 * state keeps a box around the tiles that have ever held a set voxel. Beyond it all planes are 0.
 */
#ifndef SEG_SCOPE_H
#define SEG_SCOPE_H

#include "marks.h"
#include "tally.h"

/* The first two values of an iteration's tally count the threads that found the box outgrown, at
 * its low and at its high faces. An axis has 20 bits. */
constexpr int SEG_SCOPE_VALUES = 2;
constexpr int SEG_SCOPE_BITS = 20;

/* No model's front gets further beyond its bounding box in one iteration. */
constexpr int SEG_MOST_ADVANCE = 2;

typedef struct seg_scope {
    int32_t begin[3];
    int32_t size[3];
} seg_scope;

SEG_RULE int seg_vacant_after_advance(const seg_job *job, const seg_state *state, int side,
                                      int axis) {
    const int tiles = job->tile_size[axis] >= SEG_MOST_ADVANCE ? 1 : SEG_MOST_ADVANCE;
    return seg_max(state->vacant[side][axis] - tiles, 0);
}

SEG_RULE seg_scope seg_scope_of(const seg_job *job, const seg_state *state) {
    seg_scope scope;
    SEG_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        scope.begin[axis] = seg_vacant_after_advance(job, state, 0, axis);
        scope.size[axis] =
            job->tiles[axis] - scope.begin[axis] - seg_vacant_after_advance(job, state, 1, axis);
    }
    return scope;
}

SEG_RULE int64_t seg_tiles_in(const seg_scope *scope) {
    return (int64_t)scope->size[0] * scope->size[1] * scope->size[2];
}

SEG_RULE seg_place seg_tile_at(const seg_scope *scope, int64_t index) {
    const seg_place tile = seg_place_in(index, scope->size[0], scope->size[1]);
    return seg_place_at(scope->begin[0] + tile.column, scope->begin[1] + tile.y,
                        scope->begin[2] + tile.z);
}

SEG_RULE int seg_tiles_to_face(const seg_job *job, seg_place tile, int side, int axis) {
    const int position = axis == 0 ? tile.column : axis == 1 ? tile.y : tile.z;
    return side == 0 ? position : job->tiles[axis] - 1 - position;
}

SEG_RULE void seg_tally_occupied(const seg_job *job, const seg_state *state, seg_place tile,
                                 seg_tally *tally) {
    SEG_UNROLL
    for (int face = 0; face < 6; face++)
        if (seg_tiles_to_face(job, tile, face / 3, face % 3) < state->vacant[face / 3][face % 3])
            tally->value[face / 3] |= (int64_t)1 << SEG_SCOPE_BITS * (face % 3);
}

SEG_RULE void seg_widen_scope(const seg_job *job, seg_state *state) {
    for (int face = 0; face < 6; face++)
        if ((state->totals[face / 3] >> SEG_SCOPE_BITS * (face % 3) &
             ((1 << SEG_SCOPE_BITS) - 1)) != 0)
            state->vacant[face / 3][face % 3] =
                seg_vacant_after_advance(job, state, face / 3, face % 3);
}

/* Finds the start's box, and writes what iterations will read beyond it. */
SEG_RULE void seg_scope_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                              seg_tally *tally) {
    const int64_t index = seg_word_index(job, word);
    const seg_place tile =
        seg_place_at(word.column, word.y / job->tile_size[1], word.z / job->tile_size[2]);
    for (int i = 0; i < 2; i++) {
        if (job->scratch[i])
            job->scratch[i][index] = 0;
        if (word.y == tile.y * job->tile_size[1] && word.z == tile.z * job->tile_size[2])
            job->marks[i][seg_tile_index(job, tile)] = SEG_MARK_CLEAR;
    }
    if (job->mask[0][index] == 0)
        return;
    SEG_UNROLL
    for (int face = 0; face < 6; face++)
        tally->value[face] = seg_merge_values(SEG_MERGE_MAX, tally->value[face],
                                              -seg_tiles_to_face(job, tile, face / 3, face % 3));
}

/* An empty start leaves the first tile. */
SEG_RULE void seg_scope_conclude(const seg_job *job, seg_state *state) {
    const bool is_empty = state->totals[0] == seg_merge_identity(SEG_MERGE_MAX);
    for (int face = 0; face < 6; face++)
        state->vacant[face / 3][face % 3] =
            is_empty ? face / 3 * (job->tiles[face % 3] - 1) : (int32_t)-state->totals[face];
}

#endif
