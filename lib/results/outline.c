/* Follows the pixels' edges, slice by slice. A polygon is a piece of an object whose pixels join
 * through their sides. Where two of its pixels meet at a corner, the ring crosses over to the
 * other. So no ring touches itself, which is what makes a polygon valid. */
#include <stdlib.h>
#include <string.h>

#include "objects.h"

/* A span's right end on the way down (1), or its left end on the way up (-1). Going up is going
 * down in an image that is turned round, so places are multiplied by the way. */
typedef struct edge {
    const seg_span *span;
    int y;
    int way;
} edge;

typedef struct tracer {
    const seg_spans *spans;
    const uint32_t *pieces; /* by span */
    uint8_t *is_traced;     /* by span, of its left end */
    seg_outlines *outlines;
    int z;
} tracer;

static int front_of(const seg_span *span, int way) {
    return way > 0 ? span->end : -span->begin;
}

static int back_of(const seg_span *span, int way) {
    return -front_of(span, -way);
}

static bool are_one_piece(const tracer *job, const seg_span *a, const seg_span *b) {
    return job->pieces[a - job->spans->all] == job->pieces[b - job->spans->all];
}

/* The foremost span of the piece in the next row that touches this one, or NULL. */
static const seg_span *span_ahead(const tracer *job, edge at) {
    const seg_span_row row = seg_spans_at(job->spans, at.y + at.way, job->z);
    const int64_t count = row.end - row.begin;
    int64_t i = seg_search_spans(row, at.way > 0 ? at.span->end : at.span->begin - 1) - row.begin;
    if (at.way > 0 && (i == count || row.begin[i].begin > at.span->end))
        i--;
    for (; i >= 0 && i < count && front_of(&row.begin[i], at.way) >= back_of(at.span, at.way);
         i -= at.way)
        if (are_one_piece(job, &row.begin[i], at.span))
            return &row.begin[i];
    return nullptr;
}

static edge next_edge(const tracer *job, edge at) {
    const seg_span *ahead = span_ahead(job, at);
    if (!ahead)
        return (edge){at.span, at.y, -at.way};
    const seg_span_row row = seg_spans_at(job->spans, at.y, job->z);
    const seg_span *last = at.way > 0 ? row.end - 1 : row.begin;
    for (const seg_span *beside = at.span; beside != last;) {
        beside += at.way;
        if (back_of(beside, at.way) > front_of(ahead, at.way))
            break;
        if (are_one_piece(job, beside, at.span))
            return (edge){beside, at.y, -at.way};
    }
    return (edge){ahead, at.y + at.way, at.way};
}

static void add_point(seg_outlines *outlines, int x, int y) {
    outlines->points[outlines->point_count][0] = x;
    outlines->points[outlines->point_count++][1] = y;
}

static void trace_ring(const tracer *job, edge start, bool is_hole) {
    seg_outlines *outlines = job->outlines;
    const int64_t first = outlines->point_count;
    edge at = start;
    do {
        job->is_traced[at.span - job->spans->all] |= at.way < 0;
        const edge next = next_edge(job, at);
        const int x = at.way * front_of(at.span, at.way);
        const int next_x = next.way * front_of(next.span, next.way);
        if (next_x != x) {
            add_point(outlines, x, at.y + (at.way > 0));
            add_point(outlines, next_x, at.y + (at.way > 0));
        }
        at = next;
    } while (at.span != start.span || at.way != start.way);
    outlines->rings[outlines->ring_count++] =
        (seg_ring){.first = first,
                   .count = outlines->point_count - first,
                   .label = start.span->value,
                   .polygon = job->pieces[start.span - job->spans->all],
                   .z = job->z,
                   .is_hole = is_hole};
}

static int compare_rings(const void *first, const void *second) {
    const seg_ring *a = first;
    const seg_ring *b = second;
    return a->label != b->label       ? (a->label > b->label ? 1 : -1)
           : a->polygon != b->polygon ? (a->polygon > b->polygon ? 1 : -1)
                                      : (a->first > b->first) - (a->first < b->first);
}

/* A piece's first span lies on its outer ring. */
static void trace_slice(const tracer *job, uint32_t *pieces_seen) {
    seg_outlines *outlines = job->outlines;
    const int64_t first = outlines->ring_count;
    for (int y = 0; y < job->spans->size[1]; y++) {
        const seg_span_row row = seg_spans_at(job->spans, y, job->z);
        SEG_FOR_EACH_SPAN (span, row) {
            const bool is_hole = job->pieces[span - job->spans->all] <= *pieces_seen;
            *pieces_seen += !is_hole;
            if (!job->is_traced[span - job->spans->all])
                trace_ring(job, (edge){span, y, -1}, is_hole);
        }
    }
    qsort(outlines->rings + first, (size_t)(outlines->ring_count - first), sizeof(seg_ring),
          compare_rings);
}

static seg_status trace(seg_context *context, seg_heap *scratch, const seg_object_set *set,
                        seg_outlines *outlines) {
    SEG_REQUIRE(outlines);
    const seg_spans *spans = &set->spans;
    seg_heap *heap = seg_heap_of(outlines);
    memcpy(outlines->size, set->known.size, sizeof outlines->size);
    /* Room for the most that there can be. Pages that stay unused cost nothing. */
    SEG_REQUIRE(outlines->rings = seg_take(context, heap, spans->count, sizeof(seg_ring)));
    SEG_REQUIRE(outlines->points = seg_take(context, heap, 4 * spans->count, sizeof(int32_t[2])));
    seg_components pieces;
    SEG_TRY(seg_find_components(context, scratch, spans, (seg_neighbourhood){1, 2}, &pieces));
    tracer job = {.spans = spans, .pieces = pieces.of_span, .outlines = outlines};
    SEG_REQUIRE(job.is_traced = seg_take_zeros(context, scratch, spans->count, 1));
    for (uint32_t pieces_seen = 0; job.z < spans->size[2]; job.z++) {
        SEG_TRY(seg_poll_interrupt(context));
        trace_slice(&job, &pieces_seen);
    }
    return SEG_OK;
}

seg_status seg_trace_outlines(seg_context *context, const seg_objects *objects,
                              seg_outlines **outlines) {
    SEG_TRY(seg_begin_results(context, objects, outlines, "outlines"));
    seg_heap scratch = seg_new_heap(context);
    seg_outlines *result = seg_new_result(context, sizeof *result);
    const seg_status status = trace(context, &scratch, seg_set_of(objects), result);
    *outlines = seg_finish_result(result, &scratch, status);
    return status;
}
