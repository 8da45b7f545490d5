/* Packs the caller's region of interest. */
#ifndef SEG_REGION_H
#define SEG_REGION_H

#include "row.h"
#include "tally.h"

/* The voxels of a caller's mask where some channel is neither zero nor NaN. */
SEG_RULE seg_word seg_mask_bits(const seg_job *job, const seg_view *mask, seg_place word) {
    if (seg_holds_levels(mask)) {
        const seg_row row = seg_row_of_word(job, mask, word);
        const seg_interval zero = {row.zero_level, 1};
        return seg_row_match(&row, seg_image_bits(job, word), seg_complement(zero, mask->type));
    }
    seg_word bits = 0;
    for (int bit = 0; bit < seg_voxels_in_word(job, word); bit++) {
        const char *voxel = seg_voxel_address(mask, seg_first_x(word) + bit, word.y, word.z);
        for (int channel = 0; channel < mask->channels; channel++)
            bits |= (seg_word)(fabs(seg_sample(mask, voxel, channel)) > 0) << bit;
    }
    return bits;
}

SEG_RULE void seg_region_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                               seg_tally *tally) {
    job->region[seg_word_index(job, word)] =
        job->roi_mask.data ? seg_mask_bits(job, &job->roi_mask, word) : seg_image_bits(job, word);
}

#endif
