/* Bit planes. Words run along y first, then z, then x, so that the lanes of a vector and the
 * threads of a warp take neighbouring rows. Bits past the end of a row are 0. */
#ifndef SEG_PLANE_H
#define SEG_PLANE_H

#include "platform.h"

/* A word of a plane, or a tile, by its position in the grid of those. */
typedef struct seg_place {
    int32_t column;
    int32_t y;
    int32_t z;
} seg_place;

SEG_RULE seg_place seg_place_at(int column, int y, int z) {
    const seg_place place = {column, y, z};
    return place;
}

/* The place with this index in a grid of so many columns and rows, x fastest. */
SEG_RULE seg_place seg_place_in(int64_t index, int columns, int rows) {
    const int64_t row = index / columns;
    return seg_place_at((int)(index % columns), (int)(row % rows), (int)(row / rows));
}

SEG_HOST_TOO SEG_RULE int64_t seg_word_count(const seg_job *job) {
    return (int64_t)job->tiles[0] * job->box.size[1] * job->box.size[2];
}

SEG_HOST_TOO SEG_RULE int64_t seg_tile_count(const seg_job *job) {
    return (int64_t)job->tiles[0] * job->tiles[1] * job->tiles[2];
}

SEG_RULE int64_t seg_word_index(const seg_job *job, seg_place word) {
    return ((int64_t)word.column * job->box.size[2] + word.z) * job->box.size[1] + word.y;
}

SEG_RULE int seg_first_x(seg_place word) {
    return word.column * SEG_WORD_VOXELS;
}

SEG_RULE int seg_voxels_in_word(const seg_job *job, seg_place word) {
    return seg_min(job->box.size[0] - seg_first_x(word), SEG_WORD_VOXELS);
}

/* `count` may lie outside 0..64. */
SEG_RULE seg_word seg_low_bits(int count) {
    return count <= 0 ? 0 : count >= 64 ? ~(seg_word)0 : ((seg_word)1 << count) - 1;
}

SEG_RULE seg_word seg_bits_between(int begin, int end) {
    return seg_low_bits(end) & ~seg_low_bits(begin);
}

SEG_RULE bool seg_has_bit(seg_word bits, int bit) {
    return (bits >> bit & 1) != 0;
}

SEG_RULE seg_word seg_image_bits(const seg_job *job, seg_place word) {
    return seg_low_bits(seg_voxels_in_word(job, word));
}

SEG_RULE seg_word seg_region_bits(const seg_job *job, seg_place word) {
    return job->region ? job->region[seg_word_index(job, word)] : seg_image_bits(job, word);
}

SEG_RULE bool seg_in_box(const seg_job *job, int x, int y, int z) {
    const int32_t *size = job->box.size;
    return x >= 0 && x < size[0] && y >= 0 && y < size[1] && z >= 0 && z < size[2];
}

SEG_RULE bool seg_in_region(const seg_job *job, int x, int y, int z) {
    return seg_has_bit(seg_region_bits(job, seg_place_at(x / SEG_WORD_VOXELS, y, z)),
                       x % SEG_WORD_VOXELS);
}

/* A word shifted up by one bit, with a voxel more on either side. The edge repeats. `load` gives
 * the word or lanes so many words on. */
#define SEG_WIDENED(job, word, load)                                                               \
    ((((word).column > 0 ? load(-seg_column_words(job)) >> (SEG_WORD_VOXELS - 1) : load(0)) & 1) | \
     load(0) << 1 |                                                                                \
     (((word).column + 1 < (job)->tiles[0] ? load(seg_column_words(job))                           \
                                           : load(0) >> (seg_voxels_in_word(job, word) - 1)) &     \
      1) << (seg_voxels_in_word(job, word) + 1))

SEG_RULE int64_t seg_column_words(const seg_job *job) {
    return (int64_t)job->box.size[1] * job->box.size[2];
}

SEG_RULE seg_word seg_widened_word(const seg_job *job, const seg_word *plane, seg_place word) {
    const seg_word *own = plane + seg_word_index(job, word);
#define SEG_WORD_AT(offset) own[offset]
    return SEG_WIDENED(job, word, SEG_WORD_AT);
#undef SEG_WORD_AT
}

/* From `word` on along y. Rows outside the box read as the nearest within. */
SEG_RULE seg_lanes seg_widened_lanes(const seg_job *job, const seg_word *plane, seg_place word) {
    const seg_word *rows = plane + seg_word_index(job, seg_place_at(word.column, 0, word.z));
#define SEG_LANES_AT(offset) seg_lanes_load_clamped(rows + (offset), word.y, job->box.size[1])
    return SEG_WIDENED(job, word, SEG_LANES_AT);
#undef SEG_LANES_AT
}

/* The voxels that this job counts. */
SEG_RULE seg_word seg_core_bits(const seg_job *job, seg_place word) {
    const seg_box *box = &job->box;
    if (word.y < box->core_begin[1] || word.y >= box->core_end[1] || word.z < box->core_begin[2] ||
        word.z >= box->core_end[2])
        return 0;
    const int x = seg_first_x(word);
    return seg_bits_between(box->core_begin[0] - x, seg_min(box->core_end[0] - x, SEG_WORD_VOXELS));
}

SEG_RULE bool seg_is_flat(const seg_job *job) {
    return job->box.image_size[2] == 1;
}

#endif
