/* Levels are the unsigned integers of 8 or 16 bits that models compute on. A signed sample's level
 * is the sample with its top bit flipped, which keeps the order and the differences. */
#ifndef SEG_LEVELS_H
#define SEG_LEVELS_H

#include "source.h"

SEG_RULE int seg_level_bytes(seg_type type) {
    return type <= SEG_INT8 ? 1 : 2;
}

SEG_RULE uint32_t seg_level_count(seg_type type) {
    return type <= SEG_INT8 ? 0x100 : 0x10000;
}

SEG_RULE uint32_t seg_level_of_zero(seg_type type) {
    return type == SEG_INT8 ? 0x80 : type == SEG_INT16 ? 0x8000 : 0;
}

/* Whether a view can be read as levels where it lies. */
SEG_RULE bool seg_holds_levels(const seg_view *view) {
    return seg_is_narrow(view->type) && view->channels == 1 &&
           view->stride[0] == seg_level_bytes(view->type);
}

/* Never called with `first` below 0 or `last` above the top. Empty if `last` < `first`. */
SEG_RULE seg_interval seg_interval_of(int first, int last) {
    const seg_interval interval = {(uint32_t)first, (uint32_t)seg_max(last - first + 1, 0)};
    return interval;
}

SEG_RULE seg_interval seg_complement(seg_interval interval, seg_type type) {
    const uint32_t levels = seg_level_count(type);
    const seg_interval rest = {(interval.first + interval.count) % levels, levels - interval.count};
    return rest;
}

SEG_RULE bool seg_same_interval(seg_interval a, seg_interval b) {
    return a.first == b.first && a.count == b.count;
}

SEG_RULE seg_scale seg_scale_over(double low, double high, double top_level) {
    const seg_scale scale = {low, high, (high * 0.5 - low * 0.5) / top_level};
    return scale;
}

/* The sum of the channels where that fits 16 bits, else their rounded mean. */
SEG_RULE seg_scale seg_narrow_scale(const seg_view *source) {
    const double low = -(double)seg_level_of_zero(source->type) * source->channels;
    const double top = seg_level_count(source->type) - 1;
    const double span = top * source->channels;
    return seg_scale_over(low, low + span, span <= SEG_TOP_LEVEL ? span : top);
}

/* NaN gives 0. */
SEG_RULE int seg_level_of(const seg_scale *scale, double value) {
    const double above = value > scale->low ? value : scale->low;
    const double clamped = above < scale->high ? above : scale->high;
    const double half_step = scale->half_step > 0 ? scale->half_step : 1;
    return seg_min((int)((clamped * 0.5 - scale->low * 0.5) / half_step + 0.5), SEG_TOP_LEVEL);
}

/* For levels that the job has made itself, which are 16 bits wide. */
SEG_RULE uint16_t *seg_levels_at(const seg_job *job, int x, int y, int z) {
    return (uint16_t *)seg_voxel_address(&job->levels, x, y, z);
}

/* Stores a thread's share of the word that begins at `x`, as far as it lies from `begin` to `end`.
 */
SEG_RULE void seg_store_share(uint16_t *row, int x, int begin, int end,
                              const uint16_t levels[SEG_SHARE]) {
    SEG_UNROLL
    for (int i = 0; i < SEG_SHARE; i++)
        if (x + seg_share_bit(i) >= begin && x + seg_share_bit(i) < end)
            row[x + seg_share_bit(i)] = levels[i];
}

SEG_RULE double seg_value_of(const seg_scale *scale, double level) {
    return (scale->low * 0.5 + level * scale->half_step) * 2;
}

#endif
