/* A hole is background, joined through faces, that reaches no border and has one value all round.
 */
#include "image.h"
#include "objects.h"
#include "source.h"

typedef struct hollow {
    uint32_t value; /* of the walls seen so far */
    bool is_open;
} hollow;

typedef struct filling {
    seg_spans solid;
    seg_spans gaps;
    seg_components components;
    hollow *hollows; /* by component */
    seg_view roi;
} filling;

static void emit_gaps(const void *shared, int y, int z, seg_span_sink *sink) {
    const seg_spans *solid = shared;
    const seg_span_row row = seg_spans_at(solid, y, z);
    int x = 0;
    SEG_FOR_EACH_SPAN (span, row) {
        seg_emit_span(sink, x, span->begin, 1);
        x = span->end;
    }
    seg_emit_span(sink, x, solid->size[0], 1);
}

static hollow *hollow_of(const filling *job, const seg_span *gap) {
    return &job->hollows[job->components.of_span[gap - job->gaps.all]];
}

static void note_walls(const filling *job, seg_span_row gaps, int y, int z, int reach) {
    const int32_t *size = job->gaps.size;
    const bool is_outside = y < 0 || y >= size[1] || z < 0 || z >= size[2];
    seg_span_row walls = seg_spans_at(&job->solid, y, z);
    SEG_FOR_EACH_SPAN (gap, gaps) {
        hollow *own = hollow_of(job, gap);
        own->is_open |= is_outside || gap->begin == 0 || gap->end == size[0];
        SEG_FOR_EACH_NEAR (wall, walls, gap, reach) {
            own->is_open |= own->value != 0 && own->value != wall->value;
            own->value = wall->value;
        }
    }
}

static void emit_gap(const filling *job, const seg_span *gap, int y, int z, seg_span_sink *sink) {
    const hollow *own = hollow_of(job, gap);
    if (own->is_open)
        return;
    if (!job->roi.data)
        seg_emit_span(sink, gap->begin, gap->end, own->value);
    for (int x = gap->begin; job->roi.data && x < gap->end; x++)
        seg_emit_span(sink, x, x + 1, seg_is_in_roi(&job->roi, x, y, z) ? own->value : 0);
}

static void emit_filled(const void *shared, int y, int z, seg_span_sink *sink) {
    const filling *job = shared;
    const seg_span_row solid = seg_spans_at(&job->solid, y, z);
    seg_span_row gaps = seg_spans_at(&job->gaps, y, z);
    /* A gap after the last span is open. */
    SEG_FOR_EACH_SPAN (span, solid) {
        if (gaps.begin < gaps.end && gaps.begin->end == span->begin)
            emit_gap(job, gaps.begin++, y, z, sink);
        seg_emit_span(sink, span->begin, span->end, span->value);
    }
}

seg_status seg_fill_holes(seg_context *context, seg_heap *scratch, seg_object_set *set,
                          const seg_image *roi) {
    const int32_t *size = set->spans.size;
    filling job = {.solid = set->spans,
                   .gaps.size = {size[0], size[1], size[2]},
                   .roi = roi ? seg_view_of(roi) : (seg_view){}};
    SEG_TRY(seg_build_spans(context, scratch, emit_gaps, &job.solid, &job.gaps));
    const seg_neighbourhood faces = {1, set->known.axes};
    SEG_TRY(seg_find_components(context, scratch, &job.gaps, faces, &job.components));
    job.hollows = seg_take_zeros(context, scratch, job.components.count + 1L, sizeof(hollow));
    SEG_REQUIRE(job.hollows);
    for (int z = 0; z < size[2]; z++)
        for (int y = 0; y < size[1]; y++) {
            const seg_span_row gaps = seg_spans_at(&job.gaps, y, z);
            note_walls(&job, gaps, y, z, 1);
            for (int step = -1; step <= 1; step += 2) {
                note_walls(&job, gaps, y + step, z, 0);
                if (faces.axes == 3)
                    note_walls(&job, gaps, y, z + step, 0);
            }
        }
    return seg_build_spans(context, seg_heap_of(set), emit_filled, &job, &set->spans);
}
