/* A mask packed into the stretches of its rows that share a value other than 0. Work on objects
 * then grows with their surface, and not with the image. */
#ifndef SEG_SPANS_H
#define SEG_SPANS_H

#include "heap.h"

typedef struct seg_span {
    int32_t begin;
    int32_t end;
    uint32_t value;
} seg_span;

/* In scan order. Rows count on through the slices. */
typedef struct seg_spans {
    int32_t size[3];
    int64_t rows;
    int64_t count;  /* below 2^32 */
    int64_t *first; /* of each row, and then `count` */
    seg_span *all;
} seg_spans;

typedef struct seg_span_row {
    seg_span *begin;
    seg_span *end;
} seg_span_row;

static inline seg_span_row seg_spans_of_row(const seg_spans *spans, int64_t row) {
    return (seg_span_row){spans->all + spans->first[row], spans->all + spans->first[row + 1]};
}

/* Empty outside the image. */
static inline seg_span_row seg_spans_at(const seg_spans *spans, int y, int z) {
    return y < 0 || y >= spans->size[1] || z < 0 || z >= spans->size[2]
               ? (seg_span_row){spans->all, spans->all}
               : seg_spans_of_row(spans, (int64_t)z * spans->size[1] + y);
}

/* Drops the spans that end at or before `x`, and returns the first that is left. */
static inline seg_span *seg_skip_spans(seg_span_row *row, int x) {
    while (row->begin < row->end && row->begin->end <= x)
        row->begin++;
    return row->begin;
}

/* The first span that ends after `x`, or the row's end. */
seg_span *seg_search_spans(seg_span_row row, int x);

#define SEG_FOR_EACH_SPAN(span, row)                                                               \
    for (seg_span * (span) = (row).begin; (span) < (row).end; (span)++)

/* The spans of `row` that come within `reach` of another, for others in rising order. */
#define SEG_FOR_EACH_NEAR(span, row, other, reach)                                                 \
    for (const seg_span *(span) = seg_skip_spans(&(row), (other)->begin - (reach));                \
         (span) < (row).end && (span)->begin < (other)->end + (reach); (span)++)

/* Takes a row's stretches from left to right. Without memory it only counts. */
typedef struct seg_span_sink {
    seg_span *to;
    int64_t count;
    int32_t end;
    uint32_t value;
} seg_span_sink;

static inline void seg_emit_span(seg_span_sink *sink, int32_t begin, int32_t end, uint32_t value) {
    if (value == 0 || begin == end)
        return;
    const bool is_new = value != sink->value || begin != sink->end;
    sink->count += is_new;
    sink->end = end;
    sink->value = value;
    if (sink->to && is_new)
        sink->to[sink->count - 1] = (seg_span){begin, end, value};
    else if (sink->to)
        sink->to[sink->count - 1].end = end;
}

/* It is called twice for each row, on any thread. */
typedef void seg_row_emitter(const void *shared, int y, int z, seg_span_sink *sink);

/* `spans` has its size. What it held before goes back to the heap once the emitter is done. */
seg_status seg_build_spans(seg_context *context, seg_heap *heap, seg_row_emitter *emit,
                           const void *shared, seg_spans *spans);

/* For one channel of integers of up to 32 bits. */
seg_status seg_pack_mask(seg_context *context, seg_heap *heap, const seg_image *mask,
                         seg_spans *spans);
/* Replaces each span's value by that entry of `table`. Spans that become 0 are dropped, and
 * adjacent ones that become equal are joined. `mapped` may be `spans`, as for seg_build_spans. */
seg_status seg_map_spans(seg_context *context, seg_heap *heap, const seg_spans *spans,
                         const uint32_t *table, seg_spans *mapped);
/* Writes each span's value, or that entry of `table`. */
seg_status seg_unpack_spans(seg_context *context, const seg_spans *spans, const uint32_t *table,
                            const seg_image *view);

#endif
