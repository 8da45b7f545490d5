/* Unpacks the mask into the caller's bytes. */
#ifndef SEG_OUTPUT_H
#define SEG_OUTPUT_H

#include "labels.h"
#include "owners.h"
#include "source.h"
#include "tally.h"

/* Bit i of the low byte becomes byte i. */
SEG_RULE uint64_t seg_spread_byte(seg_word bits) {
    const uint64_t apart = (bits & 0xFF) * 0x0101010101010101U & 0x8040201008040201U;
    return (apart + 0x7F7F7F7F7F7F7F7FU) >> 7 & 0x0101010101010101U;
}

/* What the caller sees in a word. With more than two phases the plan names them. */
SEG_RULE seg_labels seg_output_labels(const seg_job *job, const seg_pass *pass, seg_place word) {
    const seg_labels stored = seg_load_labels(job, pass->from, word);
    seg_labels shown = {{0}};
    if (job->planes == 1) {
        shown.plane[0] = pass->polarity > 0   ? stored.plane[0]
                         : pass->polarity < 0 ? ~stored.plane[0] & seg_region_bits(job, word)
                                              : 0;
        return shown;
    }
    for (int phase = 0; phase < job->plan.phases; phase++)
        seg_set_labels(&shown, seg_voxels_labelled(&stored, phase) & seg_region_bits(job, word),
                       job->plan.label[phase]);
    return shown;
}

SEG_RULE uint64_t seg_spread_labels(const seg_job *job, const seg_labels *labels, int first) {
    const uint64_t lowest = seg_spread_byte(labels->plane[0] >> first);
    return job->planes == 1 ? lowest
                            : lowest | seg_spread_byte(labels->plane[1] >> first) << 1 |
                                  seg_spread_byte(labels->plane[2] >> first) << 2;
}

SEG_RULE void seg_output_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                               seg_tally *tally) {
    const seg_labels labels = seg_output_labels(job, pass, word);
    const int voxels = seg_voxels_in_word(job, word);
    const int64_t step = job->output.stride[0];
    char *bytes = seg_voxel_address(&job->output, seg_first_x(word), word.y, word.z);
    for (int first = 8 * seg_crew_rank(); first < SEG_WORD_VOXELS; first += 8 * SEG_CREW) {
        if (step == 1 && first + 8 <= voxels &&
            seg_try_store(bytes + first, seg_spread_labels(job, &labels, first)))
            continue;
        for (int bit = first; bit < seg_min(first + 8, voxels); bit++)
            bytes[bit * step] = (char)seg_label_at(&labels, bit);
    }
}

SEG_RULE void seg_output_objects_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                       seg_tally *tally) {
    const seg_word inside = pass->from[seg_word_index(job, word)];
    const uint16_t *owners = seg_owner_at(job, seg_first_x(word), word.y, word.z);
    char *first = seg_voxel_address(&job->output, seg_first_x(word), word.y, word.z);
    for (int bit = seg_crew_rank(); bit < seg_voxels_in_word(job, word); bit += SEG_CREW) {
        const uint16_t label = seg_has_bit(inside, bit) ? owners[bit] : 0;
        memcpy(first + bit * job->output.stride[0], &label, sizeof label);
    }
}

#endif
