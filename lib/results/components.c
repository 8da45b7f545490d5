#include "components.h"

static void join_rows(const seg_spans *spans, seg_span_row own, seg_span_row earlier, int reach,
                      uint32_t *parents) {
    SEG_FOR_EACH_SPAN (span, own)
        SEG_FOR_EACH_NEAR (near, earlier, span, reach)
            if (near->value == span->value)
                seg_unite(parents, (uint32_t)(span - spans->all), (uint32_t)(near - spans->all));
}

static void join_earlier_rows(const seg_spans *spans, seg_neighbourhood neighbourhood, int y, int z,
                              uint32_t *parents) {
    const seg_span_row own = seg_spans_at(spans, y, z);
    const int reach = neighbourhood.reach;
    join_rows(spans, own, seg_spans_at(spans, y - 1, z), reach > 1, parents);
    if (neighbourhood.axes == 2)
        return;
    join_rows(spans, own, seg_spans_at(spans, y, z - 1), reach > 1, parents);
    for (int dy = -1; reach > 1 && dy <= 1; dy += 2)
        join_rows(spans, own, seg_spans_at(spans, y + dy, z - 1), reach > 2, parents);
}

seg_status seg_find_components(seg_context *context, seg_heap *heap, const seg_spans *spans,
                               seg_neighbourhood neighbourhood, seg_components *components) {
    uint32_t *parents = seg_take(context, heap, spans->count, sizeof *parents);
    SEG_REQUIRE(parents);
    for (uint32_t i = 0; i < spans->count; i++)
        parents[i] = i;
    for (int z = 0; z < spans->size[2]; z++) {
        SEG_TRY(seg_poll_interrupt(context));
        for (int y = 0; y < spans->size[1]; y++)
            join_earlier_rows(spans, neighbourhood, y, z, parents);
    }
    /* A parent comes earlier, and so holds its number already. */
    *components = (seg_components){.of_span = parents};
    for (uint32_t i = 0; i < spans->count; i++)
        parents[i] = parents[i] == i ? ++components->count : parents[parents[i]];
    return SEG_OK;
}
