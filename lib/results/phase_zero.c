/* Adds the objects of phase 0, which a packed mask leaves out as its background. */
#include "image.h"
#include "objects.h"
#include "source.h"

typedef struct phase_zero_search {
    seg_spans foreground;
    seg_view roi;   /* without data if every voxel is in the region of interest */
    seg_view image; /* without data if every sample is finite */
    seg_spans gaps;
    seg_components components; /* of `gaps` */
    uint32_t label_offset;
} phase_zero_search;

static bool is_valid(const phase_zero_search *search, int x, int y, int z) {
    return (!search->roi.data || seg_is_in_roi(&search->roi, x, y, z)) &&
           (!search->image.data || seg_is_finite(seg_value(&search->image, x, y, z)));
}

static void emit_valid(const phase_zero_search *search, seg_span gap, int y, int z,
                       seg_span_sink *sink) {
    if (!search->roi.data && !search->image.data) {
        seg_emit_span(sink, gap.begin, gap.end, gap.value);
        return;
    }
    for (int x = gap.begin; x < gap.end; x++)
        seg_emit_span(sink, x, x + 1, is_valid(search, x, y, z) ? gap.value : 0);
}

static void emit_valid_gaps(const void *shared, int y, int z, seg_span_sink *sink) {
    const phase_zero_search *search = shared;
    const seg_span_row row = seg_spans_at(&search->foreground, y, z);
    int x = 0;
    SEG_FOR_EACH_SPAN (span, row) {
        emit_valid(search, (seg_span){x, span->begin, 1}, y, z, sink);
        x = span->end;
    }
    emit_valid(search, (seg_span){x, search->foreground.size[0], 1}, y, z, sink);
}

static void emit_all_phases(const void *shared, int y, int z, seg_span_sink *sink) {
    const phase_zero_search *search = shared;
    seg_span_row foreground = seg_spans_at(&search->foreground, y, z);
    seg_span_row gaps = seg_spans_at(&search->gaps, y, z);
    while (foreground.begin < foreground.end || gaps.begin < gaps.end) {
        const bool is_gap = foreground.begin == foreground.end ||
                            (gaps.begin < gaps.end && gaps.begin->begin < foreground.begin->begin);
        const seg_span *span = is_gap ? gaps.begin++ : foreground.begin++;
        seg_emit_span(sink, span->begin, span->end,
                      is_gap ? search->label_offset +
                                   search->components.of_span[span - search->gaps.all]
                             : span->value);
    }
}

seg_status seg_add_phase_zero(seg_context *context, seg_heap *scratch, seg_object_set *set,
                              const seg_object_options *options, seg_neighbourhood neighbourhood) {
    const seg_image *image = options->segmented_image;
    const int32_t *size = set->spans.size;
    phase_zero_search search = {.foreground = set->spans,
                                .roi = options->roi ? seg_view_of(options->roi) : (seg_view){},
                                .image = image && seg_is_float(image->type) ? seg_view_of(image)
                                                                            : (seg_view){},
                                .gaps.size = {size[0], size[1], size[2]},
                                .label_offset = (uint32_t)set->known.count};
    SEG_TRY(seg_build_spans(context, scratch, emit_valid_gaps, &search, &search.gaps));
    SEG_TRY(seg_find_components(context, scratch, &search.gaps, neighbourhood, &search.components));
    SEG_TRY(seg_build_spans(context, seg_heap_of(set), emit_all_phases, &search, &set->spans));
    set->known.count += search.components.count;
    uint32_t *values =
        seg_take_zeros(context, seg_heap_of(set), set->known.count + 1, sizeof *values);
    SEG_REQUIRE(values);
    memcpy(values, set->values, (search.label_offset + 1UL) * sizeof *values);
    seg_give(seg_heap_of(set), set->values);
    set->values = values;
    return SEG_OK;
}
