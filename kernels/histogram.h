/* The automatic start: Otsu's split of a histogram over the robust range. A level's bin is
 * floor(255 * (level - first) / span), so scaling or shifting the samples moves none. */
#ifndef SEG_HISTOGRAM_H
#define SEG_HISTOGRAM_H

#include "row.h"
#include "tally.h"

SEG_RULE uint32_t seg_bin_of(const seg_state *state, uint32_t level) {
    const uint32_t above =
        (uint32_t)seg_clamp((int)(level - state->histogram_first), 0, (int)state->histogram_span);
    return (uint32_t)(above * state->bins_per_level >> 32);
}

SEG_RULE void seg_histogram_visit(const seg_job *job, const seg_pass *pass, seg_place word,
                                  seg_tally *tally) {
    const seg_row row = seg_row_of_word(job, &job->levels, word);
    const seg_word counted = seg_region_bits(job, word) & seg_core_bits(job, word);
    if (counted == 0)
        return;
    uint32_t bins[SEG_SHARE];
    seg_prefetch_ahead(row.data + (int64_t)row.x * row.bytes);
    if (counted == seg_low_bits(SEG_WORD_VOXELS)) { /* this loop vectorises */
        for (int i = 0; i < SEG_SHARE; i++)
            bins[i] = seg_bin_of(job->state, seg_row_level(&row, seg_share_bit(i)));
    } else {
        for (int i = 0; i < SEG_SHARE; i++)
            bins[i] = seg_has_bit(counted, seg_share_bit(i))
                          ? seg_bin_of(job->state, seg_row_level(&row, seg_share_bit(i)))
                          : (uint32_t)SEG_NO_BIN;
    }
    seg_count_in_bins(tally->bins, bins, SEG_SHARE);
}

/* The first bin of the brighter class, or 0 if all voxels share a bin. */
SEG_RULE int seg_otsu_split(const int64_t bins[SEG_BINS]) {
    seg_moments all = {0, 0};
    for (int bin = 0; bin < SEG_BINS; bin++) {
        all.count += bins[bin];
        all.sum += bins[bin] * bin;
    }
    seg_moments dark = {0, 0};
    double best_variance = 0;
    int best = 0;
    for (int bin = 0; bin + 1 < SEG_BINS; bin++) {
        dark.count += bins[bin];
        dark.sum += bins[bin] * bin;
        if (bins[bin] == 0 || dark.count == all.count)
            continue;
        const double gap =
            (double)all.sum * (double)dark.count - (double)dark.sum * (double)all.count;
        const double variance = gap * gap / ((double)dark.count * (double)(all.count - dark.count));
        if (variance > best_variance) {
            best_variance = variance;
            best = bin + 1;
        }
    }
    return best;
}

SEG_RULE void seg_histogram_conclude(const seg_job *job, seg_state *state) {
    const uint32_t split = (uint32_t)seg_otsu_split(state->bins);
    const uint32_t above = (split * state->histogram_span + SEG_BINS - 2) / (SEG_BINS - 1);
    const int top = (int)seg_level_count(job->levels.type) - 1;
    state->bright = split == 0 ? seg_interval_of(0, -1)
                               : seg_interval_of((int)(state->histogram_first + above), top);
}

#endif
