/* Draws a start: first the caller's mask, and then a pass for each ball. */
#ifndef SEG_DRAW_H
#define SEG_DRAW_H

#include "owners.h"
#include "region.h"

/* The tally takes the highest label. One that no object can have counts as SEG_CONTESTED. */
SEG_RULE void seg_draw_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                             seg_tally *tally) {
    seg_word bits = job->start_mask.data ? seg_mask_bits(job, &job->start_mask, word) : 0;
    pass->to[seg_word_index(job, word)] = bits;
    if (!job->owners)
        return;
    uint16_t *owners = seg_owner_at(job, seg_first_x(word), word.y, word.z);
    for (int bit = 0; bit < seg_voxels_in_word(job, word); bit++)
        owners[bit] = SEG_NO_OWNER;
    SEG_FOR_EACH_BIT (bit, bits) {
        const double value = seg_value(&job->start_mask, seg_first_x(word) + bit, word.y, word.z);
        const bool is_label = value >= 1 && value <= SEG_MAX_OBJECTS && value == (int)value;
        owners[bit] = (uint16_t)(is_label ? (int)value : SEG_CONTESTED);
        tally->value[0] = seg_merge_values(SEG_MERGE_MAX, tally->value[0], owners[bit]);
    }
}

/* An item is a word of the ball's bounds. */
SEG_RULE seg_place seg_ball_word(const seg_ball *ball, int64_t item) {
    const int32_t *begin = ball->bounds.begin;
    const int32_t *size = ball->bounds.size;
    const int64_t row = item / size[1];
    return seg_place_at(begin[0] / SEG_WORD_VOXELS + (int)(row / size[2]),
                        begin[1] + (int)(item % size[1]), begin[2] + (int)(row % size[2]));
}

SEG_RULE double seg_ball_square(const seg_ball *ball, int axis, int position) {
    const double distance = (position - ball->centre[axis]) * ball->sides[axis];
    return distance * distance;
}

SEG_RULE seg_word seg_ball_bits(const seg_ball *ball, seg_place word) {
    const int first = ball->bounds.begin[0] - seg_first_x(word);
    const double across = seg_ball_square(ball, 1, word.y) + seg_ball_square(ball, 2, word.z);
    seg_word bits = 0;
    for (int bit = seg_max(first, 0); bit < seg_min(first + ball->bounds.size[0], SEG_WORD_VOXELS);
         bit++)
        if (across + seg_ball_square(ball, 0, seg_first_x(word) + bit) <=
            ball->radius * ball->radius)
            bits |= (seg_word)1 << bit;
    return bits;
}

/* A ball covers objects that were there before, but not balls that came with it. */
SEG_RULE void seg_paint_seed_visit(const seg_job *job, const seg_pass *pass, int64_t item,
                                   seg_tally *tally) {
    const seg_place word = seg_ball_word(&pass->ball, item);
    const int64_t index = seg_word_index(job, word);
    seg_word bits = seg_ball_bits(&pass->ball, word);
    pass->to[index] |= bits;
    if (!job->owners)
        return;
    seg_word contested = 0;
    SEG_FOR_EACH_BIT (bit, bits) {
        uint16_t *owner = seg_owner_at(job, seg_first_x(word) + bit, word.y, word.z);
        const bool is_taken = *owner >= pass->ball.first_label;
        *owner = (uint16_t)(is_taken ? SEG_CONTESTED : pass->ball.label);
        contested |= (seg_word)is_taken << bit;
    }
    pass->to[index] &= ~contested;
    if (job->kept)
        job->kept[index] &= ~contested;
}

SEG_RULE void seg_paint_barrier_visit(const seg_job *job, const seg_pass *pass, int64_t item,
                                      seg_tally *tally) {
    const seg_place word = seg_ball_word(&pass->ball, item);
    job->region[seg_word_index(job, word)] &= ~seg_ball_bits(&pass->ball, word);
}

/* Words with a voxel in the region, words with one that is also in range, and the centre's bits. */
enum { SEG_SEED_IN_REGION, SEG_SEED_IN_RANGE, SEG_SEED_VALUE };

SEG_RULE void seg_check_seed_visit(const seg_job *job, const seg_pass *pass, int64_t item,
                                   seg_tally *tally) {
    const seg_place word = seg_ball_word(&pass->ball, item);
    const int32_t *centre = pass->ball.centre;
    const int centre_bit = centre[0] - seg_first_x(word);
    if (word.y == centre[1] && word.z == centre[2] &&
        (seg_core_bits(job, word) & seg_bits_between(centre_bit, centre_bit + 1)) != 0) {
        const double value = seg_value(&job->source, centre[0], centre[1], centre[2]);
        int64_t value_bits;
        memcpy(&value_bits, &value, sizeof value);
        tally->value[SEG_SEED_VALUE] += value_bits;
    }
    seg_word bits = seg_ball_bits(&pass->ball, word) & seg_region_bits(job, word);
    tally->value[SEG_SEED_IN_REGION] += bits != 0;
    SEG_FOR_EACH_BIT (bit, bits) {
        const double value = seg_value(&job->source, seg_first_x(word) + bit, word.y, word.z);
        if (value >= job->range[0] && value <= job->range[1]) {
            tally->value[SEG_SEED_IN_RANGE]++;
            return;
        }
    }
}

/* Keeps the first fault, so that the host need not look after each seed. */
SEG_RULE void seg_check_seed_conclude(const seg_job *job, seg_state *state) {
    seg_seed_check *check = &state->seed_check;
    if (check->has_fault)
        return;
    check->has_fault = state->totals[SEG_SEED_IN_RANGE] == 0;
    check->is_in_region = state->totals[SEG_SEED_IN_REGION] > 0;
    check->good_seeds += !check->has_fault;
    memcpy(&check->value, &state->totals[SEG_SEED_VALUE], sizeof check->value);
}

#endif
