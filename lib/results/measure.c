/* One walk through the spans, in scan order, so that sums of floats are the same on every run. */
#include "crofton.h"
#include "image.h"
#include "objects.h"
#include "source.h"

static seg_measurement *row_of(const seg_table *table, const seg_span *span) {
    return &table->rows[span->value - 1];
}

/* Until the end, a centroid is a sum. */
static void add_place(seg_measurement *row, const seg_span *span, int y, int z) {
    const int length = span->end - span->begin;
    const int first[3] = {span->begin, y, z};
    const int last[3] = {span->end - 1, y, z};
    for (int axis = 0; axis < 3; axis++) {
        row->centroid[axis] += 0.5 * ((double)first[axis] + last[axis]) * length;
        row->first[axis] = row->voxels > 0 ? seg_min(row->first[axis], first[axis]) : first[axis];
        row->last[axis] = seg_max(row->last[axis], last[axis]);
    }
    row->voxels += length;
}

/* The lines that enter each span's object there, coming from another row. `weights` are for
 * the steps to that row with a dx of -1, 0 and 1. The outer two differ only with shear. */
static void add_entries(const seg_table *table, seg_span_row own, seg_span_row other,
                        const double weights[3]) {
    const double straight_weight = weights[1];
    const double slanted_weight = weights[0];
    const double weight_difference = weights[2] - weights[0];
    SEG_FOR_EACH_SPAN (span, own) {
        int64_t entries[3];
        entries[0] = entries[1] = entries[2] = span->end - span->begin;
        SEG_FOR_EACH_NEAR (near, other, span, 1)
            for (int dx = -1; near->value == span->value && dx <= 1; dx++)
                entries[dx + 1] -= seg_max(0, seg_min(span->end, near->end + dx) -
                                                  seg_max(span->begin, near->begin + dx));
        row_of(table, span)->surface += straight_weight * (double)entries[1] +
                                        slanted_weight * (double)(entries[0] + entries[2]) +
                                        weight_difference * (double)entries[0];
    }
}

static void add_surface(const seg_table *table, const seg_spans *spans,
                        const seg_crofton_weights *weights, int y, int z) {
    const seg_span_row own = seg_spans_at(spans, y, z);
    SEG_FOR_EACH_SPAN (span, own)
        row_of(table, span)->surface += weights->by_step[1][1][0];
    add_entries(table, own, seg_spans_at(spans, y - 1, z), weights->by_step[1][0]);
    for (int dy = -1; table->axes == 3 && dy <= 1; dy++)
        add_entries(table, own, seg_spans_at(spans, y + dy, z - 1), weights->by_step[0][dy + 1]);
}

/* Until the end, a mean is a sum. */
static void add_samples(seg_intensity *intensity, const seg_view *view, const char *first,
                        int count) {
    seg_intensity so_far = *intensity;
#define ADD_CASE(name, c_type)                                                                     \
    case name:                                                                                     \
        for (int64_t x = 0; x < count; x++) {                                                      \
            c_type sample;                                                                         \
            SEG_LOAD(sample, first + x * view->stride[0]);                                         \
            const double value = (double)sample;                                                   \
            if (seg_is_float(name) && !seg_is_finite(value))                                       \
                continue;                                                                          \
            so_far.samples++;                                                                      \
            so_far.mean += value;                                                                  \
            so_far.min = value < so_far.min ? value : so_far.min;                                  \
            so_far.max = value > so_far.max ? value : so_far.max;                                  \
        }                                                                                          \
        break;
    switch (view->type) { SEG_SAMPLE_TYPES(ADD_CASE) }
#undef ADD_CASE
    *intensity = so_far;
}

static void add_row(const seg_table *table, const seg_spans *spans, const seg_view *view, int y,
                    int z) {
    const seg_span_row own = seg_spans_at(spans, y, z);
    SEG_FOR_EACH_SPAN (span, own) {
        add_place(row_of(table, span), span, y, z);
        for (int64_t channel = 0; channel < table->channels; channel++)
            add_samples(&table->intensities[(span->value - 1) * table->channels + channel], view,
                        seg_voxel_address(view, span->begin, y, z) + channel * view->channel_stride,
                        span->end - span->begin);
    }
}

static void finish_row(const seg_object_set *set, seg_measurement *row) {
    const seg_objects *objects = &set->known;
    row->volume = (double)row->voxels * seg_compute_volume_factor(&set->shear, objects->axes);
    double mean_index[3];
    for (int axis = 0; axis < 3; axis++)
        mean_index[axis] = row->centroid[axis] / (double)row->voxels;
    seg_convert_to_cartesian(&set->shear, objects->spacing, mean_index, row->centroid);
    for (int axis = 0; axis < objects->axes && axis < 3; axis++) {
        row->volume *= objects->spacing[axis];
        row->touches_border |= row->first[axis] == 0 || row->last[axis] + 1 == objects->size[axis];
    }
}

static seg_status measure(seg_context *context, const seg_object_set *set, const seg_image *image,
                          seg_table *table) {
    SEG_REQUIRE(table);
    const seg_objects *objects = &set->known;
    const seg_view view = image ? seg_view_of(image) : (seg_view){};
    const int64_t cells = objects->count * view.channels;
    *table = (seg_table){.count = objects->count, .channels = view.channels, .axes = objects->axes};
    seg_heap *heap = seg_heap_of(table);
    SEG_REQUIRE(table->rows = seg_take_zeros(context, heap, table->count, sizeof *table->rows));
    SEG_REQUIRE(table->intensities = seg_take(context, heap, cells, sizeof *table->intensities));
    for (int64_t i = 0; i < cells; i++)
        table->intensities[i] = (seg_intensity){.min = INFINITY, .max = -INFINITY};
    const seg_crofton_weights weights = seg_compute_crofton_weights(set);
    for (int z = 0; z < objects->size[2]; z++)
        for (int y = 0; y < objects->size[1]; y++) {
            SEG_TRY(seg_poll_interrupt(context));
            add_row(table, &set->all_spans, &view, y, z);
            add_surface(table, &set->all_spans, &weights, y, z);
        }
    for (int64_t i = 0; i < table->count; i++) {
        table->rows[i].value = set->values[i + 1];
        finish_row(set, &table->rows[i]);
    }
    for (seg_intensity *each = table->intensities; each < table->intensities + cells; each++)
        if (each->samples > 0)
            each->mean /= (double)each->samples;
        else
            each->mean = each->min = each->max = NAN;
    return SEG_OK;
}

seg_status seg_measure(seg_context *context, const seg_objects *objects, const seg_image *image,
                       seg_table **table) {
    SEG_TRY(seg_begin_results(context, objects, table, "table"));
    *table = nullptr;
    if (image)
        SEG_TRY(seg_check_intensity_image(context, objects, image));
    seg_table *result = seg_new_result(context, sizeof *result);
    const seg_status status = measure(context, seg_set_of(objects), image, result);
    *table = seg_finish_result(result, &(seg_heap){}, status);
    return status;
}
