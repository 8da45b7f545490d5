/* Correlates the source with a symmetric or antisymmetric filter along one axis. The edge repeats.
 * Sums are doubles, and what passes from one step to the next is rounded to the output's type. */
#ifndef SEG_FILTER_H
#define SEG_FILTER_H

#include "source.h"
#include "tally.h"

/* An item is 8 groups of 32 voxels of a row. The groups follow each other along the filter's axis,
 * so they share most of their samples. A CPU takes an item whole, and a GPU's thread takes 8 voxels
 * along the axis at a time. Either converts the samples of so many taps at once. */
constexpr int SEG_GROUPS = 8;
constexpr int SEG_GROUP_VOXELS = 32;
constexpr int SEG_OWN_WIDTH = SEG_CREW == 1 ? SEG_GROUP_VOXELS : 1;
constexpr int SEG_TAPS_AT_ONCE = SEG_CREW == 1 ? 32 : 4;
constexpr int SEG_TAP_VALUES = (SEG_GROUPS + SEG_TAPS_AT_ONCE - 1) * SEG_OWN_WIDTH;

SEG_RULE int seg_filter_item_side(int axis, int filtered) {
    return (axis == 0 ? SEG_GROUP_VOXELS : 1) * (axis == filtered ? SEG_GROUPS : 1);
}

SEG_RULE int seg_filter_items_along(const seg_job *job, int axis, int filtered) {
    return seg_divide_up(job->box.size[axis], seg_filter_item_side(axis, filtered));
}

SEG_RULE int64_t seg_filter_items(const seg_job *job, int axis) {
    return (int64_t)seg_filter_items_along(job, 0, axis) * seg_filter_items_along(job, 1, axis) *
           seg_filter_items_along(job, 2, axis);
}

/* A thread's voxels. Its `column` is an x. */
typedef struct seg_stretch {
    seg_place first;
    int32_t axis;
    int32_t groups; /* those that reach into the box */
} seg_stretch;

SEG_RULE seg_place seg_along_stretch(seg_stretch stretch, int distance) {
    return seg_place_at(stretch.first.column + (stretch.axis == 0 ? distance : 0),
                        stretch.first.y + (stretch.axis == 1 ? distance : 0),
                        stretch.first.z + (stretch.axis == 2 ? distance : 0));
}

SEG_RULE int seg_stretch_begin(seg_stretch stretch) {
    return stretch.axis == 0   ? stretch.first.column
           : stretch.axis == 1 ? stretch.first.y
                               : stretch.first.z;
}

/* The samples for `taps` neighbouring taps, of which the first lies at `distance`. */
SEG_RULE void seg_load_taps(const seg_job *job, seg_stretch stretch, int distance, int taps,
                            double values[SEG_TAP_VALUES]) {
    const seg_view *view = &job->source;
    const int begin = seg_stretch_begin(stretch);
    const int last = job->box.size[stretch.axis] - 1;
#ifdef __CUDACC__
    const seg_place line = seg_along_stretch(stretch, -begin);
    const char *samples = seg_voxel_address(view, line.column, line.y, line.z);
    const int64_t step = view->stride[stretch.axis];
    seg_with_type(view->type, [&](auto type) {
        SEG_UNROLL
        for (int i = 0; i < SEG_TAP_VALUES; i++)
            values[i] = (double)*(decltype(type))(samples +
                                                  seg_clamp(begin + distance + i, 0, last) * step);
    });
#else
    const int rows = stretch.axis == 0 ? 1 : stretch.groups + taps - 1;
    const int count = stretch.axis == 0 ? stretch.groups * SEG_OWN_WIDTH + taps - 1 : SEG_OWN_WIDTH;
    for (int row = 0; row < rows; row++) {
        const seg_place at = seg_along_stretch(
            stretch,
            stretch.axis == 0 ? distance : seg_clamp(begin + distance + row, 0, last) - begin);
        seg_read_clamped(view, seg_voxel_address(view, 0, at.y, at.z), job->box.size[0], at.column,
                         count, values + (ptrdiff_t)row * SEG_OWN_WIDTH);
    }
#endif
}

/* Adds the taps from `farthest` inward. That is SciPy's order, in which a flat stretch has a slope
 * of exactly 0. */
SEG_RULE void seg_add_taps(const seg_job *job, const seg_filter *filter, seg_stretch stretch,
                           int farthest, int taps, double sign, double *sums) {
    constexpr int VECTORS = SEG_OWN_WIDTH / SEG_LANES;
    const int loaded = SEG_CREW == 1 ? taps : SEG_TAPS_AT_ONCE;
    const int pitch = stretch.axis == 0 ? 1 : SEG_OWN_WIDTH;
    double low[SEG_TAP_VALUES];
    double high[SEG_TAP_VALUES];
    seg_load_taps(job, stretch, -farthest, loaded, low);
    seg_load_taps(job, stretch, farthest - loaded + 1, loaded, high);
    SEG_UNROLL
    for (int group = 0; group < (SEG_CREW == 1 ? stretch.groups : SEG_GROUPS); group++) {
        const int first = group * SEG_OWN_WIDTH;
        seg_reals own[VECTORS];
        SEG_UNROLL_EVERYWHERE
        for (int i = 0; i < VECTORS; i++)
            own[i] = seg_reals_load(&sums[first + i * SEG_LANES]);
        SEG_UNROLL
        for (int tap = 0; tap < loaded; tap++) {
            if (tap >= taps)
                break;
            SEG_UNROLL_EVERYWHERE
            for (int i = 0; i < VECTORS; i++) {
                const int at = first + i * SEG_LANES;
                own[i] += (seg_reals_load(&high[at + (loaded - 1 - tap) * pitch]) +
                           sign * seg_reals_load(&low[at + tap * pitch])) *
                          filter->weights[farthest - tap];
            }
        }
        memcpy(&sums[first], own, sizeof own);
    }
}

SEG_RULE double seg_rounded_to(seg_type type, double value) {
    return type == SEG_FLOAT32 ? (double)(float)value : value;
}

SEG_RULE double seg_filter_result(const seg_filter *filter, seg_type type, double sum,
                                  double earlier) {
    const double slope = seg_rounded_to(type, sum);
    const double squares = seg_rounded_to(type, earlier + seg_rounded_to(type, slope * slope));
    if (!filter->inverts)
        return squares;
    const double steepness =
        seg_rounded_to(type, filter->alpha * seg_rounded_to(type, sqrt(squares)));
    return 1 / seg_rounded_to(type, sqrt(seg_rounded_to(type, 1 + steepness)));
}

#define SEG_FILTER_STORE(c_type, type)                                                             \
    for (int i = 0; i < count; i++) {                                                              \
        __typeof__(c_type) *to = (c_type *)first + i;                                              \
        *to = (c_type)(filter->squares                                                             \
                           ? seg_filter_result(filter, type, sums[i], filter->adds ? *to : 0)      \
                           : sums[i]);                                                             \
    }

SEG_RULE void seg_store_group(const seg_job *job, const seg_filter *filter, seg_place at,
                              const double *sums) {
    const int count = SEG_CREW == 1 ? seg_min(job->box.size[0] - at.column, SEG_OWN_WIDTH) : 1;
    char *first = seg_voxel_address(&job->output, at.column, at.y, at.z);
    if (job->output.type == SEG_FLOAT32) {
        SEG_FILTER_STORE(float, SEG_FLOAT32)
    } else {
        SEG_FILTER_STORE(double, SEG_FLOAT64)
    }
}

#undef SEG_FILTER_STORE

SEG_RULE void seg_filter_stretch(const seg_job *job, const seg_filter *filter,
                                 seg_stretch stretch) {
    const int pitch = stretch.axis == 0 ? SEG_OWN_WIDTH : 1;
    const int room = job->box.size[stretch.axis] - seg_stretch_begin(stretch);
    stretch.groups = seg_min(seg_divide_up(room, pitch), SEG_GROUPS);
    double sums[SEG_GROUPS * SEG_OWN_WIDTH] = {};
    /* The middle comes first, as a pair whose second sample has no weight. */
    SEG_KEEP_LOOP
    for (int done = -1; done < filter->radius; done += done < 0 ? 1 : SEG_TAPS_AT_ONCE) {
        const int farthest = done < 0 ? 0 : filter->radius - done;
        seg_add_taps(job, filter, stretch, farthest, seg_clamp(farthest, 1, SEG_TAPS_AT_ONCE),
                     done < 0 ? 0 : filter->sign, sums);
    }
    SEG_UNROLL
    for (int group = 0; group < SEG_GROUPS; group++)
        if (group < stretch.groups)
            seg_store_group(job, filter, seg_along_stretch(stretch, group * pitch),
                            sums + (ptrdiff_t)group * SEG_OWN_WIDTH);
}

SEG_RULE void seg_filter_visit(const seg_job *job, const seg_pass *pass, int64_t index,
                               seg_tally *tally) {
    const int axis = seg_clamp(pass->filter.axis, 0, 2);
    const seg_place item = seg_place_in(index, seg_filter_items_along(job, 0, axis),
                                        seg_filter_items_along(job, 1, axis));
    SEG_KEEP_LOOP
    for (int own = seg_crew_rank(); own < SEG_GROUP_VOXELS; own += SEG_CREW * SEG_OWN_WIDTH) {
        const int x =
            item.column * seg_filter_item_side(0, axis) + own * (axis == 0 ? SEG_GROUPS : 1);
        const seg_stretch stretch = {seg_place_at(x, item.y * seg_filter_item_side(1, axis),
                                                  item.z * seg_filter_item_side(2, axis)),
                                     axis, 0};
        if (x < job->box.size[0])
            seg_filter_stretch(job, &pass->filter, stretch);
    }
}

#endif
