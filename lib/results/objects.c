/* From a mask to numbered objects, and back. */
#include "objects.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "image.h"

void seg_object_options_init(seg_object_options *options, size_t size) {
    const seg_object_options defaults = {.size = size, .connectivity = 1};
    if (options)
        memcpy(options, &defaults, size < sizeof defaults ? size : sizeof defaults);
}

/* `options` is NULL or has a valid size. Fields beyond that size get their defaults. */
static seg_object_options complete_options(const seg_object_options *options) {
    seg_object_options complete;
    seg_object_options_init(&complete, sizeof complete);
    if (options)
        memcpy(&complete, options, options->size);
    return complete;
}

/* 0 for a number that is no connectivity. */
static int reach_of(int32_t connectivity) {
    return connectivity == 1 || connectivity == 4 || connectivity == 6    ? 1
           : connectivity == 2 || connectivity == 8 || connectivity == 18 ? 2
           : connectivity == 3 || connectivity == 26                      ? 3
                                                                          : 0;
}

seg_status seg_check_object_options(seg_context *context, const seg_object_options *options) {
    const seg_status bad = SEG_ERROR_ARGUMENT;
    if (!context || !options)
        return context ? SEG_OK : bad;
    if (options->size != sizeof *options &&
        options->size != offsetof(seg_object_options, direction) &&
        options->size != offsetof(seg_object_options, phases))
        return seg_fail(context, bad,
                        "options.size is wrong: fill them with seg_object_options_init first");
    if (!reach_of(options->connectivity))
        return seg_fail(context, bad,
                        "connectivity must be 1, 2 or 3, or the neighbours: 4, 8, 6, 18 or 26");
    if (options->min_size < 0 || options->largest < 0)
        return seg_fail(context, bad, "%s is negative",
                        options->min_size < 0 ? "min_size" : "largest");
    const seg_object_options complete = complete_options(options);
    if (complete.phases < 0 || complete.phases > SEG_MAX_PHASES)
        return seg_fail(context, bad, "phases is %d, but must lie in 0..%d", complete.phases,
                        SEG_MAX_PHASES);
    return seg_check_direction(context, complete.direction);
}

seg_status seg_begin_results(seg_context *context, const seg_objects *objects, const void *result,
                             const char *name) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    seg_begin_call(context);
    if (objects && result)
        return SEG_OK;
    seg_fail(context, SEG_ERROR_ARGUMENT, "%s is NULL", objects ? name : "objects");
    return SEG_ERROR_ARGUMENT;
}

seg_status seg_check_overlay(seg_context *context, const seg_objects *objects,
                             const seg_image *view, const char *name) {
    SEG_TRY(seg_check_mask(context, view, objects->size, name));
    return view->memory == SEG_MEMORY_HOST
               ? SEG_OK
               : seg_fail(context, SEG_ERROR_ARGUMENT, "%s must be in host memory", name);
}

seg_status seg_check_intensity_image(seg_context *context, const seg_objects *objects,
                                     const seg_image *image) {
    static const double RELATIVE_TOLERANCE = 1e-3;
    SEG_TRY(seg_check_overlay(context, objects, image, "image"));
    const double *actual = image->spacing;
    const double *expected = objects->spacing;
    bool is_specified = false;
    bool differs = false;
    for (int axis = 0; axis < (objects->size[2] > 1 ? 3 : 2); axis++) {
        is_specified |= actual[axis] > 0 && actual[axis] != 1;
        differs |= actual[axis] > 0 && fabs(actual[axis] / expected[axis] - 1) > RELATIVE_TOLERANCE;
    }
    if (!is_specified || !differs)
        return SEG_OK;
    return seg_fail(context, SEG_ERROR_ARGUMENT,
                    "image.spacing is (%g, %g, %g), but mask.spacing is (%g, %g, %g): give both "
                    "views the same spacing before calling seg_find_objects",
                    actual[0], actual[1], actual[2], expected[0], expected[1], expected[2]);
}

static seg_status check_integers(seg_context *context, const seg_objects *objects,
                                 const seg_image *view, const char *name) {
    SEG_TRY(seg_check_overlay(context, objects, view, name));
    return view->type <= SEG_INT32 && view->channels == 1
               ? SEG_OK
               : seg_fail(context, SEG_ERROR_ARGUMENT,
                          "%s must be one channel of integers of up to 32 bits", name);
}

static seg_status label_components(seg_context *context, seg_heap *scratch, seg_object_set *set,
                                   int reach) {
    seg_components found;
    const seg_neighbourhood neighbourhood = {reach, set->known.axes};
    SEG_TRY(seg_find_components(context, scratch, &set->spans, neighbourhood, &found));
    set->known.count = found.count;
    set->values = seg_take_zeros(context, seg_heap_of(set), found.count + 1L, sizeof(uint32_t));
    SEG_REQUIRE(set->values);
    for (int64_t i = 0; i < set->spans.count; i++) {
        set->values[found.of_span[i]] = set->spans.all[i].value;
        set->spans.all[i].value = found.of_span[i];
    }
    seg_give(scratch, found.of_span);
    return SEG_OK;
}

typedef struct candidate {
    int64_t voxels; /* 0: it goes */
    uint32_t label; /* the new one */
    uint32_t value;
} candidate;

static int compare_descending(const void *a, const void *b) {
    return (*(const int64_t *)a < *(const int64_t *)b) -
           (*(const int64_t *)a > *(const int64_t *)b);
}

/* Objects of more than `voxels` stay, and of just so many the first `ties`. */
typedef struct size_limit {
    int64_t voxels;
    int64_t ties;
} size_limit;

static seg_status find_limit(seg_context *context, seg_heap *scratch, const candidate *all,
                             int64_t count, const seg_object_options *options, size_limit *limit) {
    *limit = (size_limit){options->min_size, count};
    if (options->largest == 0 || options->largest >= count)
        return SEG_OK;
    int64_t *sizes = seg_take(context, scratch, count, sizeof *sizes);
    SEG_REQUIRE(sizes);
    for (int64_t i = 0; i < count; i++)
        sizes[i] = all[i + 1].value != 0 ? all[i + 1].voxels : 0;
    qsort(sizes, (size_t)count, sizeof *sizes, compare_descending);
    const int64_t least = sizes[options->largest - 1];
    if (least >= options->min_size) {
        *limit = (size_limit){least, 0};
        for (int64_t i = 0; i < options->largest; i++)
            limit->ties += sizes[i] == least;
    }
    return SEG_OK;
}

/* `largest` does not apply to phase 0, since that would often leave nothing but the background. */
static bool is_admitted(const candidate *object, const seg_object_options *options,
                        size_limit *limit) {
    if (object->value == 0)
        return object->voxels >= options->min_size;
    return object->voxels > limit->voxels || (object->voxels == limit->voxels && limit->ties-- > 0);
}

/* Lists the objects by label. Those that stay get new labels in scan order, and the others 0. */
static seg_status select_objects(seg_context *context, seg_heap *scratch, const seg_object_set *set,
                                 const seg_object_options *options, candidate **candidates) {
    const seg_span_row spans = {set->spans.all, set->spans.all + set->spans.count};
    candidate *all = *candidates = seg_take(context, scratch, set->known.count + 1, sizeof *all);
    SEG_REQUIRE(all);
    for (int64_t label = 0; label <= set->known.count; label++)
        all[label] = (candidate){.value = set->values[label]};
    SEG_FOR_EACH_SPAN (span, spans)
        all[span->value].voxels += span->end - span->begin;
    size_limit limit;
    SEG_TRY(find_limit(context, scratch, all, set->known.count, options, &limit));
    uint32_t count = 0;
    SEG_FOR_EACH_SPAN (span, spans) {
        candidate *object = &all[span->value];
        if (object->voxels == 0 || object->label != 0)
            continue;
        if (is_admitted(object, options, &limit))
            object->label = ++count;
        else
            object->voxels = 0;
    }
    return SEG_OK;
}

/* Drops the small objects, and numbers the others in scan order. */
static seg_status keep_selected(seg_context *context, seg_heap *scratch, seg_object_set *set,
                                const seg_object_options *options) {
    candidate *all = nullptr;
    SEG_TRY(select_objects(context, scratch, set, options, &all));
    const candidate *end = all + set->known.count + 1;
    set->known.count = 0;
    for (const candidate *object = all; object < end; object++) {
        if (object->label == 0)
            continue;
        set->known.count++;
        set->known.voxels += object->value != 0 ? object->voxels : 0;
        set->values[object->label] = object->value;
    }
    seg_spans *spans = &set->spans;
    spans->count = 0;
    for (int64_t row = 0; row < spans->rows; row++) {
        const seg_span_row before = seg_spans_of_row(spans, row);
        spans->first[row] = spans->count;
        SEG_FOR_EACH_SPAN (span, before) {
            const uint32_t label = all[span->value].label;
            if (label > 0)
                spans->all[spans->count++] = (seg_span){span->begin, span->end, label};
        }
    }
    spans->first[spans->rows] = spans->count;
    set->all_spans = *spans;
    return SEG_OK;
}

/* Merges each object that `options` removes into a neighbour. Objects of one phase that then touch
 * become one, unless `split` has separated them. */
static seg_status merge_removed(seg_context *context, seg_heap *scratch, seg_object_set *set,
                                const seg_object_options *options) {
    const int64_t count = set->known.count;
    candidate *all = nullptr;
    SEG_TRY(select_objects(context, scratch, set, options, &all));
    uint32_t *targets = seg_take(context, scratch, count + 1, sizeof *targets);
    SEG_REQUIRE(targets);
    for (int64_t label = 0; label <= count; label++)
        targets[label] = all[label].label != 0 ? (uint32_t)label : 0;
    seg_give(scratch, all);
    SEG_TRY(seg_choose_merge_targets(context, scratch, set, targets));
    if (options->split)
        return seg_map_spans(context, seg_heap_of(set), &set->spans, targets, &set->spans);
    /* A span cannot hold 0, so the components are found on the phases plus 1. */
    for (int64_t label = 1; label <= count; label++)
        targets[label] = targets[label] != 0 ? set->values[targets[label]] + 1 : 0;
    SEG_TRY(seg_map_spans(context, seg_heap_of(set), &set->spans, targets, &set->spans));
    seg_give(seg_heap_of(set), set->values);
    SEG_TRY(label_components(context, scratch, set, reach_of(options->connectivity)));
    for (int64_t label = 1; label <= set->known.count; label++)
        set->values[label]--;
    return SEG_OK;
}

/* The last steps for a mask of phases, from the objects of all phases but 0. */
static seg_status complete_phases(seg_context *context, seg_heap *scratch, seg_object_set *set,
                                  const seg_object_options *options) {
    for (int64_t label = 1; label <= set->known.count; label++)
        if (set->values[label] >= (uint32_t)options->phases)
            return seg_fail(context, SEG_ERROR_ARGUMENT,
                            "mask holds the value %u, but phases = %d allows only 0..%d",
                            set->values[label], options->phases, options->phases - 1);
    const seg_neighbourhood neighbourhood = {reach_of(options->connectivity), set->known.axes};
    SEG_TRY(seg_add_phase_zero(context, scratch, set, options, neighbourhood));
    seg_release_heap(scratch);
    if (options->min_size > 1 || options->largest > 0)
        SEG_TRY(merge_removed(context, scratch, set, options));
    seg_release_heap(scratch);
    SEG_TRY(keep_selected(context, scratch, set, &(seg_object_options){}));
    uint32_t *foreground_labels =
        seg_take(context, scratch, set->known.count + 1, sizeof *foreground_labels);
    SEG_REQUIRE(foreground_labels);
    for (int64_t label = 0; label <= set->known.count; label++)
        foreground_labels[label] = set->values[label] != 0 ? (uint32_t)label : 0;
    set->spans = (seg_spans){};
    return seg_map_spans(context, seg_heap_of(set), &set->all_spans, foreground_labels,
                         &set->spans);
}

static seg_status find(seg_context *context, seg_heap *scratch, const seg_image *mask,
                       const seg_object_options *options, seg_object_set *set) {
    SEG_REQUIRE(set);
    memcpy(set->known.size, mask->size, sizeof mask->size);
    memcpy(set->known.spacing, mask->spacing, sizeof mask->spacing);
    set->known.axes = options->per_slice || mask->size[2] == 1 ? 2 : 3;
    set->shear = seg_compute_shear(options->direction);
    SEG_TRY(check_integers(context, &set->known, mask, "mask"));
    if (options->roi)
        SEG_TRY(seg_check_overlay(context, &set->known, options->roi, "roi"));
    if (options->image)
        SEG_TRY(seg_check_intensity_image(context, &set->known, options->image));
    if (options->segmented_image)
        SEG_TRY(
            seg_check_overlay(context, &set->known, options->segmented_image, "segmented_image"));
    SEG_TRY(seg_pack_mask(context, seg_heap_of(set), mask, &set->spans));
    if (options->fill_holes)
        SEG_TRY(seg_fill_holes(context, scratch, set, options->roi));
    seg_release_heap(scratch);
    SEG_TRY(label_components(context, scratch, set, reach_of(options->connectivity)));
    if (options->split)
        SEG_TRY(seg_split_objects(context, scratch, set, options->image));
    seg_release_heap(scratch);
    return (options->phases > 2 ? complete_phases : keep_selected)(context, scratch, set, options);
}

seg_status seg_find_objects(seg_context *context, const seg_image *mask,
                            const seg_object_options *options, seg_objects **objects) {
    SEG_TRY(seg_begin_results(context, &(seg_objects){}, objects, "objects"));
    *objects = nullptr;
    SEG_TRY(seg_check_object_options(context, options));
    SEG_TRY(seg_check_image(context, mask, "mask"));
    const seg_object_options complete = complete_options(options);
    seg_heap scratch = seg_new_heap(context);
    seg_object_set *set = seg_new_result(context, sizeof *set);
    const seg_status status = find(context, &scratch, mask, &complete, set);
    *objects = seg_finish_result(set, &scratch, status);
    return status;
}

seg_type seg_label_type(int64_t count) {
    return count <= UINT16_MAX ? SEG_UINT16 : SEG_UINT32;
}

static seg_status draw(seg_context *context, const seg_objects *objects, bool as_mask,
                       const seg_image *view, const char *name) {
    SEG_TRY(seg_begin_results(context, objects, view, name));
    SEG_TRY(check_integers(context, objects, view, name));
    const seg_object_set *set = seg_set_of(objects);
    int64_t highest = as_mask ? 0 : objects->count;
    for (int64_t label = 1; as_mask && label <= objects->count; label++)
        highest = set->values[label] > highest ? set->values[label] : highest;
    const bool is_signed = !as_mask && view->type % 2 == 1;
    if (highest >> (8 * seg_type_size(view->type) - is_signed) != 0)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "%s.type is %s, which cannot hold %" PRId64,
                        name, seg_type_name(view->type), highest);
    SEG_TRY(seg_check_writable(context, view, name));
    return seg_unpack_spans(context, &set->all_spans, as_mask ? set->values : nullptr, view);
}

seg_status seg_get_labels(seg_context *context, const seg_objects *objects,
                          const seg_image *labels) {
    return draw(context, objects, false, labels, "labels");
}

seg_status seg_get_clean_mask(seg_context *context, const seg_objects *objects,
                              const seg_image *mask) {
    return draw(context, objects, true, mask, "mask");
}
