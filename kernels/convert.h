/* Makes 16-bit levels of a source that does not hold levels, and takes NaN and infinite voxels out
 * of the region. */
#ifndef SEG_CONVERT_H
#define SEG_CONVERT_H

#include <float.h>

#include "levels.h"
#include "tally.h"

SEG_RULE void seg_convert_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                seg_tally *tally) {
    const seg_scale scale = job->state->scale;
    const int voxels = seg_voxels_in_word(job, word);
    uint16_t *levels = seg_levels_at(job, seg_first_x(word), word.y, word.z);
    double values[SEG_SHARE];
    seg_share_values(job, &job->source, seg_first_x(word), word.y, word.z, values);
    SEG_UNROLL
    for (int i = 0; i < SEG_SHARE; i++)
        if (seg_share_bit(i) < voxels)
            levels[seg_share_bit(i)] = (uint16_t)seg_level_of(&scale, values[i]);
    if (!seg_is_float(job->source.type))
        return;

    const seg_word invalid = seg_crew_or(seg_share_outside(values, -DBL_MAX, DBL_MAX));
    if (invalid != 0 && seg_crew_rank() == 0)
        job->region[seg_word_index(job, word)] &= ~invalid;
}

#endif
