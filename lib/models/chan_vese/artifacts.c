#include "artifacts.h"

#include "chan_vese/exclusion.h"
#include "chan_vese/statistics.h"
#include "context.h"
#include "noise.h"

enum { MAX_CUTS = 6, MIN_GAP = 2048 /* levels: two of the widest bins */ };

/* The rules below look at the high end. For the low end they get the histogram mirrored. */
typedef struct end_view {
    seg_histogram histogram;
    double center; /* the level at which the bins are narrowest */
    double noise;
    double quantization_step;
    bool has_8_bit_range; /* then no bin holds a whole image, and a mask needs no second look */
} end_view;

static double mirror_level(double level, int end) {
    return end == 1 ? level : SEG_TOP_LEVEL + 1 - level;
}

static void make_end_view(const seg_job *job, const seg_survey *survey, int end, end_view *view) {
    const seg_histogram *histogram = &survey->histogram;
    view->histogram.bins = 0;
    view->center = mirror_level(job->plan.histogram_centre, end);
    const double span = job->plan.guide.high - job->plan.guide.low;
    view->has_8_bit_range = span == floor(span) && span <= 255.0 * job->source.channels;
    view->noise = survey->noise;
    view->quantization_step = survey->quantization_step;
    for (int i = 0; i < histogram->bins; i++) {
        const int bin = end == 1 ? i : histogram->bins - 1 - i;
        seg_add_bin(&view->histogram, histogram->count[bin],
                    mirror_level(histogram->value[bin], end));
    }
}

/* The level of the first bin, from `bin` on, that is not among the few outermost voxels. */
static double skip_strays(const seg_histogram *histogram, int bin, int step) {
    double remaining = fmin(SEG_MAX_STRAY_VOXELS, seg_histogram_total(histogram) / 256);
    for (; histogram->count[bin] <= remaining; bin += step)
        remaining -= histogram->count[bin];
    return histogram->value[bin];
}

/* These return the level from which voxels are excluded, or 0 if they find no artifact. */

static double find_strays(const end_view *view) {
    const seg_histogram *histogram = &view->histogram;
    const double high = skip_strays(histogram, histogram->bins - 1, -1);
    const double margin = high - skip_strays(histogram, 0, 1) + 4; /* the narrowest bin */
    return histogram->value[histogram->bins - 1] - high > 4 * margin ? high + margin : 0;
}

/* The level at which `rest` ends. Interpolated padding of `constant_count` voxels has an edge of
 * few voxels that run up to it, and those do not count. */
static double find_upper_edge(const end_view *view, const seg_histogram *rest,
                              double constant_count) {
    const double edge = skip_strays(rest, rest->bins - 1, -1) + 3 * view->noise;
    const seg_split split = seg_find_split(rest, 2, 0);
    const int top = split.phases - 1;
    const double phase_edge =
        split.mean[top] + 4 * seg_get_peak_stddev(rest, split.first_bin[top], rest->bins, 0.5);
    return 6 * seg_count_voxels_between(rest, phase_edge, SEG_TOP_LEVEL) <= constant_count
               ? fmin(edge, phase_edge)
               : edge;
}

/* The last bin is a constant if a gap parts it from the rest. Clipped objects and backgrounds have
 * none, since their edges run up to it. */
static double find_constant(const end_view *view) {
    seg_histogram rest = view->histogram;
    const double count = rest.count[--rest.bins];
    const double top = rest.value[rest.bins];
    const double high = rest.value[rest.bins - 1];
    const bool is_spike = high < top - MIN_GAP || count >= 4 * rest.count[rest.bins - 1];
    if (count <= SEG_MAX_STRAY_VOXELS || !is_spike || (rest.bins == 1 && view->has_8_bit_range))
        return 0;
    const seg_split all = seg_find_split(&view->histogram, 1, 0);
    const double deviation = (top - all.mean[0]) / all.spread[0];
    if (100 * count * deviation * deviation < seg_histogram_total(&view->histogram))
        return 0; /* it makes up under 1% of the variance */
    const double min_gap = MIN_GAP + (rest.bins > 1 ? 2 * view->quantization_step : 0);
    if (top - find_upper_edge(view, &rest, count) < min_gap)
        return 0;
    /* After an earlier cut, the last bin no longer ends the range. */
    const double width = seg_get_bin_width(top, view->center);
    const double max_level = top + width >= SEG_TOP_LEVEL ? SEG_TOP_LEVEL : top - width;
    return fmin(high + seg_get_bin_width(high, view->center) + (high - rest.value[0]) / 16,
                max_level);
}

/* The best split isolates a small class, and the rest splits again into a flat background and
 * objects. The debris's blurred edge splits off too, but holds about as many voxels at each octave
 * of brightness, so the objects have to outnumber the octave above them. A haze behind real objects
 * is faint, or has no distinct level. */
static double find_debris(const end_view *view) {
    const seg_histogram *histogram = &view->histogram;
    const double total = seg_histogram_total(histogram);
    seg_histogram rest = *histogram;
    seg_split split = seg_find_split(&rest, 2, 0);
    const double debris_mean = split.mean[1];
    for (int cut = 0; cut < 3 && split.phases == 2; cut++) {
        rest.bins = split.first_bin[1];
        const double debris_count = total - seg_histogram_total(&rest);
        if (debris_count > total / 20)
            return 0;
        split = seg_find_split(&rest, 2, 0);
        const double object_count = split.share[1] * (total - debris_count);
        const double ratio = (debris_mean - split.mean[0]) / split.contrast;
        const double edge_count = seg_count_voxels_between(
            histogram, split.mean[0] + 2 * split.contrast, split.mean[0] + 4 * split.contrast);
        if (split.phases < 2 || ratio < 4 || object_count < 5 * edge_count)
            continue;
        const double background = seg_get_peak_stddev(&rest, 0, split.first_bin[1], 0.5);
        /* The debris's own edge raises the measured noise. */
        const double noise =
            fmax(fmin(view->noise, 1.5 * split.spread[0]), view->quantization_step / 2);
        const bool is_haze = split.contrast < fmax(12 * noise, 5 * background) ||
                             (ratio < 12 && seg_has_ambiguous_threshold(&rest, &split, 1));
        if (2 * object_count >= debris_count && !is_haze)
            return fmin(split.mean[1] + fmax(4 * split.spread[1], split.contrast),
                        histogram->value[rest.bins]);
    }
    return 0;
}

/* Anti-aliasing and JPEG spread an overlay's value, but it keeps a sharper edge than optics give:
 * most of what lies in the outer half of the range lies in its outer tenth. Twice as many other
 * voxels, and more than the tails of noise, have to stand out from the background, or it is the
 * object. */
static double find_overlay(const end_view *view) {
    const seg_histogram *histogram = &view->histogram;
    const double top = histogram->value[histogram->bins - 1];
    const double total = seg_histogram_total(histogram);
    const double height = top - view->center;
    const double level = top - height / 2;
    const double count = seg_count_voxels_between(histogram, level, top);
    if (count <= SEG_MAX_STRAY_VOXELS || count > total / 20 ||
        seg_count_voxels_between(histogram, top - height / 10, top) < 0.6 * count)
        return 0;
    const double margin =
        3 * fmax(seg_get_peak_stddev(histogram, 0, histogram->bins, 0.25), view->quantization_step);
    const double other_count = seg_count_voxels_between(histogram, view->center + margin, level) +
                               seg_count_voxels_between(histogram, 0, view->center - margin);
    return height > 2 * margin && other_count >= fmax(2 * count, total / 100) ? level : 0;
}

typedef struct candidate {
    seg_artifact_kind kind;
    int end;
    double level;
    double last_bin_count;
} candidate;

static candidate find_artifact(const seg_run *run, const seg_survey *survey,
                               const seg_artifact_kind max_kinds[2]) {
    static double (*const FINDERS[])(const end_view *) = {[SEG_ARTIFACT_STRAYS] = find_strays,
                                                          [SEG_ARTIFACT_OVERLAY] = find_overlay,
                                                          [SEG_ARTIFACT_DEBRIS] = find_debris,
                                                          [SEG_ARTIFACT_CONSTANT] = find_constant};
    static const seg_artifact_kind ORDER[] = {SEG_ARTIFACT_STRAYS, SEG_ARTIFACT_CONSTANT,
                                              SEG_ARTIFACT_DEBRIS, SEG_ARTIFACT_OVERLAY};
    end_view views[2];
    for (int end = 0; end < 2; end++)
        make_end_view(&run->job, survey, end, &views[end]);
    for (int i = 0; i < 2 * (int)(sizeof ORDER / sizeof *ORDER) && survey->histogram.bins > 1;
         i++) {
        const seg_artifact_kind kind = ORDER[i / 2];
        const int end = 1 - i % 2;
        const double level = kind <= max_kinds[end] && isnan(run->options.clamp[end])
                                 ? FINDERS[kind](&views[end])
                                 : 0;
        if (level > 0)
            return (candidate){kind, end, mirror_level(level, end),
                               views[end].histogram.count[survey->histogram.bins - 1]};
    }
    return (candidate){SEG_ARTIFACT_NONE, 0, 0, 0};
}

/* If the rest of the image fills few levels, its range is measured anew, since the histogram is too
 * coarse. Sets `has_rest` to false if that is one value. */
static seg_status narrow_range(seg_context *context, candidate found, seg_guide_range *range,
                               bool *has_rest) {
    const seg_guide_plan *guide = &context->run.job.plan.guide;
    const seg_scale scale = seg_scale_over(guide->low, guide->high, SEG_TOP_LEVEL - 1);
    double *limit = &range->limits[found.end];
    if (found.level > 1 && found.level < SEG_TOP_LEVEL)
        *limit = seg_value_of(&scale, found.level - 1);
    range->is_excluded[found.end] = true;
    *has_rest = true;
    if (mirror_level(found.level, found.end) > SEG_TOP_LEVEL / 32.0)
        return SEG_OK;
    seg_range rest;
    SEG_TRY(seg_find_robust_range(context, (seg_range){range->limits[0], range->limits[1]}, &rest));
    const double margin = rest.high / 16 - rest.low / 16;
    *limit = found.end == 1 ? fmin(rest.high + margin, *limit) : fmax(rest.low - margin, *limit);
    *has_rest = rest.low < rest.high;
    return SEG_OK;
}

static seg_status detect_padding(seg_context *context, int end, seg_exclusion *exclusion) {
    SEG_TRY(seg_run_and_read(context, SEG_PASS_count_border_voxels));
    const int64_t *xy_faces = context->run.state.totals;
    const int64_t *z_faces = xy_faces + SEG_BORDER_VALUES;
    exclusion->is_padding =
        8 * xy_faces[end] > xy_faces[SEG_BORDER_ALL] || 3 * z_faces[end] > z_faces[SEG_BORDER_ALL];
    exclusion->is_surrounding = 4 * xy_faces[end] > 3 * xy_faces[SEG_BORDER_ALL];
    return SEG_OK;
}

seg_status seg_exclude_artifacts(seg_context *context, const seg_artifact_kind max_kinds[2],
                                 seg_survey *survey, seg_exclusion exclusions[2]) {
    const seg_run *run = &context->run;
    seg_guide_range range = {.limits = {run->job.plan.guide.low, run->job.plan.guide.high}};
    exclusions[0] = exclusions[1] = (seg_exclusion){};
    seg_artifact_kind remaining_kinds[2] = {max_kinds[0], max_kinds[1]};
    for (int cut = 0; cut < MAX_CUTS; cut++) {
        const candidate found = find_artifact(run, survey, remaining_kinds);
        if (found.kind == SEG_ARTIFACT_NONE)
            break;
        const seg_guide_range previous_range = range;
        bool has_rest = false;
        SEG_TRY(narrow_range(context, found, &range, &has_rest));
        if (!has_rest) {
            remaining_kinds[found.end] = SEG_ARTIFACT_NONE;
            range = previous_range;
            continue;
        }
        const double total = seg_histogram_total(&survey->histogram);
        SEG_TRY(seg_begin_survey(context, &range, survey));
        seg_exclusion *exclusion = &exclusions[found.end];
        const int64_t count = (int64_t)(total - seg_histogram_total(&survey->histogram));
        if (found.kind == SEG_ARTIFACT_CONSTANT && 2 * (double)count < found.last_bin_count) {
            /* The bin holds a bright plateau with noise, and only its extreme was excluded. */
            remaining_kinds[found.end] = SEG_ARTIFACT_DEBRIS;
            range = previous_range;
            SEG_TRY(seg_begin_survey(context, &range, survey));
            continue;
        }
        exclusion->voxel_count += count;
        exclusion->kind = found.kind > exclusion->kind ? found.kind : exclusion->kind;
        if (found.kind == SEG_ARTIFACT_CONSTANT)
            SEG_TRY(detect_padding(context, found.end, exclusion));
        if (count == 0)
            break;
    }
    if (exclusions[0].kind > SEG_ARTIFACT_STRAYS || exclusions[1].kind > SEG_ARTIFACT_STRAYS) {
        bool is_noisy = false;
        SEG_TRY(seg_detect_noise(context, &is_noisy));
        survey->is_noise_free = !is_noisy;
    }
    return SEG_OK;
}

/* Over a fifth of the image. */
static bool is_large(const seg_exclusion *exclusion, const seg_survey *survey) {
    return 4 * (double)exclusion->voxel_count > seg_histogram_total(&survey->histogram);
}

static bool is_narrow_margin(const seg_exclusion *exclusion, const seg_survey *survey) {
    return exclusion->is_padding && !is_large(exclusion, survey);
}

void seg_reject_exclusions(const seg_exclusion exclusions[2], const seg_survey *survey,
                           seg_artifact_kind max_kinds[2]) {
    const bool is_kept[2] = {!survey->is_noise_free && is_narrow_margin(&exclusions[0], survey),
                             !survey->is_noise_free && is_narrow_margin(&exclusions[1], survey)};
    const int rejected_kind =
        seg_max(is_kept[0] ? 0 : (int)exclusions[0].kind, is_kept[1] ? 0 : (int)exclusions[1].kind);
    for (int end = 0; end < 2; end++)
        if (!is_kept[end])
            max_kinds[end] =
                (seg_artifact_kind)seg_clamp(rejected_kind - 1, 0, (int)max_kinds[end]);
}

bool seg_confirm_exclusions(const seg_exclusion exclusions[2], const seg_survey *survey,
                            const seg_split *split) {
    const seg_histogram *histogram = &survey->histogram;
    const double total = seg_histogram_total(histogram);
    const bool has_phases = split->phases > 1 && split->least_share * total > SEG_MAX_STRAY_VOXELS;
    double min_stddev = INFINITY;
    for (int phase = 0; phase < split->phases; phase++)
        min_stddev = fmin(min_stddev, seg_get_peak_stddev(histogram, split->first_bin[phase],
                                                          split->first_bin[phase + 1], 0.5));
    const bool has_flat_phase = has_phases && split->contrast >= 5.5 * min_stddev;
    for (int end = 0; end < 2; end++) {
        const seg_exclusion *exclusion = &exclusions[end];
        if (exclusion->kind == SEG_ARTIFACT_NONE || is_narrow_margin(exclusion, survey))
            continue;
        if (exclusion->kind == SEG_ARTIFACT_OVERLAY &&
            split->least_share * total < 2 * (double)exclusion->voxel_count)
            return false;
        /* Unless it is a margin, a large constant may be an object, or the background of a masked
         * one. The texture of the rest splits too, but has no flat phase. */
        const bool is_margin = exclusion->is_padding && !exclusion->is_surrounding;
        if (!(is_large(exclusion, survey) && !is_margin ? has_flat_phase : has_phases))
            return false;
    }
    return true;
}

seg_status seg_fill_excluded(seg_context *context, const seg_exclusion exclusions[2]) {
    seg_run *run = &context->run;
    seg_plan *plan = &run->job.plan;
    if (exclusions[0].kind == SEG_ARTIFACT_NONE && exclusions[1].kind == SEG_ARTIFACT_NONE)
        return SEG_OK;
    const int last = seg_clamp(plan->phases, 1, SEG_MAX_PHASES) - 1;
    int background = run->job.foreground == SEG_FOREGROUND_DARK ? last : 0;
    while (background < last && run->options.selected_phases >> background & 1)
        background++;
    for (int end = 0; end < 2; end++) {
        const int phase = exclusions[end].is_padding ? background : end * last;
        const int adjacent = seg_clamp(phase + (phase == 0 ? 1 : -1), 0, last);
        const int mean = plan->first_mean[phase];
        const int midpoint = (mean + plan->first_mean[adjacent]) / 2;
        plan->fill_level[end] = seg_clamp(mean, 1, SEG_TOP_LEVEL);
        plan->isolated_fill_level[end] =
            seg_clamp(plan->length_weight > 0 ? midpoint : mean, 1, SEG_TOP_LEVEL);
        run->result.excluded_voxels[end] = exclusions[end].voxel_count;
    }
    return seg_run_pass(context, SEG_PASS_fill_excluded, 0);
}
