/* Keeps objects apart. A voxel that joins the mask belongs to the object that it shares a face
 * with, and for good. One that two objects reach stays background.
 *
 * Owners are read only where the last mask is set, and written only where it is not. */
#ifndef SEG_OWNERS_H
#define SEG_OWNERS_H

#include "window.h"

constexpr int SEG_NO_OWNER = 0;
constexpr int SEG_CONTESTED = SEG_MAX_OBJECTS + 1;

SEG_RULE uint16_t *seg_owner_at(const seg_job *job, int x, int y, int z) {
    return job->owners + (((int64_t)z * job->box.size[1] + y) * job->box.size[0] + x);
}

/* Whether one object alone can take a voxel that is not in `last`. With `takes` it then has. */
SEG_RARE_RULE bool seg_claim(const seg_job *job, const seg_word *last, seg_place word, int bit,
                             bool takes) {
    uint16_t *own = seg_owner_at(job, seg_first_x(word) + bit, word.y, word.z);
    int claimant = SEG_NO_OWNER;
    for (int face = 0; face < 6; face++) {
        const int step = face % 2 * 2 - 1;
        const int x = seg_first_x(word) + bit + (face / 2 == 0 ? step : 0);
        const int y = word.y + (face / 2 == 1 ? step : 0);
        const int z = word.z + (face / 2 == 2 ? step : 0);
        if (!seg_in_box(job, x, y, z) ||
            !seg_has_bit(last[seg_word_index(job, seg_place_at(x / SEG_WORD_VOXELS, y, z))],
                         x % SEG_WORD_VOXELS))
            continue;
        const int owner = *seg_owner_at(job, x, y, z);
        if (claimant != SEG_NO_OWNER && claimant != owner)
            return false;
        claimant = owner;
    }
    if (claimant == SEG_NO_OWNER || (*own != SEG_NO_OWNER && *own != claimant))
        return false;
    if (takes)
        *own = (uint16_t)claimant;
    return true;
}

/* Takes back those of an iteration's gains in the tile that no object can claim. */
SEG_RULE void seg_claim_window(const seg_job *job, const seg_pass *pass, const seg_window *window) {
    SEG_FOR_EACH_SHARED (i, 0, window->height * window->depth, 1) {
        const int index = (window->z_margin + i / window->height) * SEG_WINDOW_ROWS + job->margin +
                          i % window->height;
        const seg_place word = seg_window_word(window, index);
        seg_word gained = window->now[index] >> SEG_MAX_STAGES & seg_image_bits(job, word) &
                          ~pass->last[seg_word_index(job, word)];
        SEG_FOR_EACH_BIT (bit, gained)
            if (!seg_claim(job, pass->last, word, bit, true))
                window->now[index] &= ~((seg_word)1 << (bit + SEG_MAX_STAGES));
    }
    seg_team_wait();
}

#endif
