/* Lays the start into both planes and takes the sums, which later change only by differences. */
#ifndef SEG_START_H
#define SEG_START_H

#include "region.h"
#include "region_force.h"

enum { SEG_REGION_COUNT, SEG_REGION_SUM, SEG_START_COUNT, SEG_START_SUM };

SEG_RULE seg_word seg_checkerboard_bits(const seg_box *box, seg_place word) {
    const seg_word stripes = 0x0F83E0F83E0F83E0U; /* bit x is x / 5 % 2 */
    const int x = box->origin[0] + seg_first_x(word);
    const int squares = x / 5 + (box->origin[1] + word.y) / 5 + (box->origin[2] + word.z) / 5;
    return (squares % 2 ? ~stripes : stripes) >> x % 5;
}

SEG_RULE int64_t seg_squared_from_centre(const seg_box *box, int axis, int position) {
    const int64_t distance = box->origin[axis] + position - box->image_size[axis] / 2;
    return distance * distance;
}

/* Distance < 3/8 of the shortest side, in integers. A side of 1 is no axis of the image. */
SEG_RULE seg_word seg_disk_bits(const seg_box *box, seg_place word) {
    int64_t side = SEG_MAX_SIDE;
    for (int axis = 0; axis < 3; axis++)
        if (box->image_size[axis] > 1 && box->image_size[axis] < side)
            side = box->image_size[axis];
    const int64_t room = (int64_t)((9 * (uint64_t)(side * side) + 63) / 64) -
                         seg_squared_from_centre(box, 1, word.y) -
                         seg_squared_from_centre(box, 2, word.z);
    seg_word bits = 0;
    for (int bit = 0; bit < SEG_WORD_VOXELS; bit++)
        bits |= (seg_word)(seg_squared_from_centre(box, 0, seg_first_x(word) + bit) < room) << bit;
    return bits;
}

SEG_RULE bool seg_has_given_start(const seg_job *job) {
    return job->is_seeded || job->start != SEG_START_AUTO;
}

SEG_RULE seg_word seg_given_start_bits(const seg_job *job, seg_place word) {
    const int64_t index = seg_word_index(job, word);
    if (job->drawn)
        return (job->drawn[index] | (job->kept ? job->kept[index] : 0)) &
               (job->passable ? job->passable[index] : ~(seg_word)0);
    if (job->start_mask.data)
        return seg_mask_bits(job, &job->start_mask, word);
    return job->start == SEG_START_DISK ? seg_disk_bits(&job->box, word)
                                        : seg_checkerboard_bits(&job->box, word);
}

SEG_RULE seg_word seg_start_bits(const seg_job *job, seg_place word, const seg_row *row) {
    if (seg_has_given_start(job))
        return seg_given_start_bits(job, word);
    const seg_word bright = seg_row_match(row, seg_image_bits(job, word), job->state->bright);
    return job->foreground == SEG_FOREGROUND_DARK ? ~bright : bright;
}

SEG_RULE void seg_start_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                              seg_tally *tally) {
    const seg_row row = seg_row_of_word(job, &job->levels, word);
    const seg_word region = seg_region_bits(job, word);
    const seg_word inside = seg_start_bits(job, word, &row) & region;
    const int64_t index = seg_word_index(job, word);
    job->mask[0][index] = inside;
    job->mask[1][index] = inside;
    if (job->flipped)
        job->flipped[index] = 0;

    const seg_word core = seg_core_bits(job, word);
    tally->value[SEG_REGION_COUNT] += seg_count_bits(region & core);
    tally->value[SEG_REGION_SUM] += seg_row_sum(&row, region & core);
    tally->value[SEG_START_COUNT] += seg_count_bits(inside & core);
    tally->value[SEG_START_SUM] += seg_row_sum(&row, inside & core);
}

SEG_RULE void seg_start_conclude(const seg_job *job, seg_state *state) {
    state->region.count = state->totals[SEG_REGION_COUNT];
    state->region.sum = state->totals[SEG_REGION_SUM];
    state->inside[0].count = state->totals[SEG_START_COUNT];
    state->inside[0].sum = state->totals[SEG_START_SUM];
    state->inside[1] = state->inside[0];
    seg_update_region_force(job, state);
}

#endif
