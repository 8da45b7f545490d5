#include "spans.h"

#include <string.h>

#include "share.h"

seg_span *seg_search_spans(seg_span_row row, int x) {
    while (row.begin < row.end) {
        seg_span *middle = row.begin + (row.end - row.begin) / 2;
        if (middle->end > x)
            row.end = middle;
        else
            row.begin = middle + 1;
    }
    return row.begin;
}

typedef struct building {
    seg_spans spans;
    seg_row_emitter *emit;
    const void *shared;
} building;

static void build_row(const void *shared, int64_t row, int worker) {
    const building *job = shared;
    const seg_spans *spans = &job->spans;
    seg_span_sink sink = {.to = spans->all ? spans->all + spans->first[row] : nullptr};
    job->emit(job->shared, (int)(row % spans->size[1]), (int)(row / spans->size[1]), &sink);
    if (!spans->all)
        spans->first[row + 1] = sink.count;
}

seg_status seg_build_spans(seg_context *context, seg_heap *heap, seg_row_emitter *emit,
                           const void *shared, seg_spans *spans) {
    const int32_t *size = spans->size;
    building job = {
        {.size = {size[0], size[1], size[2]}, .rows = (int64_t)size[1] * size[2]}, emit, shared};
    seg_spans *built = &job.spans;
    SEG_REQUIRE(built->first = seg_take_zeros(context, heap, built->rows + 1, sizeof(int64_t)));
    SEG_TRY(seg_share(context, built->rows, size[0], build_row, &job));
    for (int64_t row = 0; row < built->rows; row++)
        built->first[row + 1] += built->first[row];
    built->count = built->first[built->rows];
    if (built->count >= UINT32_MAX)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "the mask's rows hold 2^32 stretches or more: segment it in parts");
    SEG_REQUIRE(built->all = seg_take(context, heap, built->count, sizeof(seg_span)));
    SEG_TRY(seg_share(context, built->rows, size[0], build_row, &job));
    seg_give(heap, spans->first);
    seg_give(heap, spans->all);
    *spans = *built;
    return SEG_OK;
}

static char *row_of(const seg_image *view, int y, int z) {
    return (char *)view->data + (y * view->stride[1] + z * view->stride[2]);
}

static inline uint32_t load(const char *sample, int bytes) {
    uint32_t value = 0;
    memcpy(&value, sample, (size_t)bytes);
    return value;
}

/* Dense rows are compared with themselves, one sample on, 8 bytes at a time. */
static inline int end_of_stretch(const char *row, int64_t step, int bytes, int x, int width) {
    int end = x + 1;
    for (; step == bytes && end + 8 / bytes <= width; end += 8 / bytes) {
        uint64_t own;
        uint64_t before;
        memcpy(&own, row + end * step, sizeof own);
        memcpy(&before, row + (end - 1) * step, sizeof before);
        if (own != before)
            return end + __builtin_ctzll(own ^ before) / 8 / bytes;
    }
    while (end < width && load(row + end * step, bytes) == load(row + x * step, bytes))
        end++;
    return end;
}

static inline void pack_as(const seg_image *mask, const char *row, int bytes, seg_span_sink *sink) {
    const int width = (int)mask->size[0];
    const int64_t step = mask->stride[0];
    for (int x = 0; x < width;) {
        const int end = end_of_stretch(row, step, bytes, x, width);
        seg_emit_span(sink, x, end, load(row + x * step, bytes));
        x = end;
    }
}

/* A constant size makes each load one move. */
static void pack_row(const void *shared, int y, int z, seg_span_sink *sink) {
    const seg_image *mask = shared;
    if (mask->type <= SEG_INT8)
        pack_as(mask, row_of(mask, y, z), 1, sink);
    else if (mask->type <= SEG_INT16)
        pack_as(mask, row_of(mask, y, z), 2, sink);
    else
        pack_as(mask, row_of(mask, y, z), 4, sink);
}

seg_status seg_pack_mask(seg_context *context, seg_heap *heap, const seg_image *mask,
                         seg_spans *spans) {
    for (int axis = 0; axis < 3; axis++)
        spans->size[axis] = (int32_t)mask->size[axis];
    return seg_build_spans(context, heap, pack_row, mask, spans);
}

typedef struct mapping {
    const seg_spans *spans;
    const uint32_t *table;
} mapping;

static void emit_mapped(const void *shared, int y, int z, seg_span_sink *sink) {
    const mapping *job = shared;
    const seg_span_row row = seg_spans_at(job->spans, y, z);
    SEG_FOR_EACH_SPAN (span, row)
        seg_emit_span(sink, span->begin, span->end, job->table[span->value]);
}

seg_status seg_map_spans(seg_context *context, seg_heap *heap, const seg_spans *spans,
                         const uint32_t *table, seg_spans *mapped) {
    memmove(mapped->size, spans->size, sizeof spans->size);
    return seg_build_spans(context, heap, emit_mapped, &(mapping){spans, table}, mapped);
}

typedef struct unpacking {
    const seg_spans *spans;
    const uint32_t *table;
    const seg_image *view;
} unpacking;

static inline void fill_as(char *first, int64_t step, int bytes, int count, uint32_t value) {
    if (step == bytes)
        for (int64_t x = 0; x < count; x++)
            memcpy(first + x * bytes, &value, (size_t)bytes);
    else
        for (int64_t x = 0; x < count; x++)
            memcpy(first + x * step, &value, (size_t)bytes);
}

static void fill(const seg_image *view, char *row, int begin, int end, uint32_t value) {
    const int64_t step = view->stride[0];
    if (view->type <= SEG_INT8)
        fill_as(row + begin * step, step, 1, end - begin, value);
    else if (view->type <= SEG_INT16)
        fill_as(row + begin * step, step, 2, end - begin, value);
    else
        fill_as(row + begin * step, step, 4, end - begin, value);
}

static void unpack_row(const void *shared, int64_t row, int worker) {
    const unpacking *job = shared;
    const int32_t *size = job->spans->size;
    char *to = row_of(job->view, (int)(row % size[1]), (int)(row / size[1]));
    const seg_span_row spans = seg_spans_of_row(job->spans, row);
    fill(job->view, to, 0, size[0], 0);
    SEG_FOR_EACH_SPAN (span, spans)
        fill(job->view, to, span->begin, span->end,
             job->table ? job->table[span->value] : span->value);
}

seg_status seg_unpack_spans(seg_context *context, const seg_spans *spans, const uint32_t *table,
                            const seg_image *view) {
    return seg_share(context, spans->rows, spans->size[0], unpack_row,
                     &(unpacking){spans, table, view});
}
