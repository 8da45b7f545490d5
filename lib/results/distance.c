/* The exact Euclidean distance to the nearest voxel of the other side, one axis after another: a
 * line's squares are the lower envelope of parabolas (Felzenszwalb and Huttenlocher 2012). Both
 * sides share one array, in which the sign says which a voxel is on. */
#include "distance.h"

#include <math.h>

#include "image.h"
#include "share.h"

/* Lines along y and z are taken this many abreast, so that they share cache lines. */
enum { ABREAST = 16 };

typedef struct parabola {
    double position;
    double height; /* plus the square of the position */
    double rise;   /* it is the lowest from rise / run on */
    double run;
} parabola;

typedef struct transform {
    const seg_spans *spans;
    const uint32_t *labels;
    seg_real_array output;
    double sides[3]; /* in units of `scale`, which keeps squares within a float's range */
    double scale;
    int axis;
    bool is_last;
    int64_t abreast;
    double *lines;       /* for each worker */
    parabola *envelopes; /* likewise */
} transform;

static void fill_stretch(const transform *job, int64_t row, int begin, int end, double sign) {
    const int width = job->spans->size[0];
    const double before = begin > 0 ? begin - 1 : -HUGE_VAL;
    const double after = end < width ? end : HUGE_VAL;
    for (int x = begin; x < end; x++) {
        const double length = (x - before < after - x ? x - before : after - x) * job->sides[0];
        seg_store_real(job->output, row * width + x, sign != 0 ? sign * length * length : 0);
    }
}

static void transform_row(const void *shared, int64_t row, int worker) {
    const transform *job = shared;
    const seg_span_row spans = seg_spans_of_row(job->spans, row);
    const double outside = job->labels ? 0 : 1;
    int x = 0;
    SEG_FOR_EACH_SPAN (span, spans) {
        const int begin = span->begin;
        while (!job->labels && span + 1 < spans.end && span[1].begin == span->end)
            span++;
        fill_stretch(job, row, x, begin, outside);
        fill_stretch(job, row, begin, x = span->end, -1);
    }
    fill_stretch(job, row, x, job->spans->size[0], outside);
}

/* Quotients are compared by their cross products, which are exact for whole spacings. */
static inline int add_parabola(parabola *envelope, int count, double position, double square) {
    parabola added = {position, square + position * position, -1, 0};
    for (; count > 0; count--) {
        const parabola *last = &envelope[count - 1];
        added.rise = added.height - last->height;
        added.run = 2 * (position - last->position);
        if (added.rise * last->run > last->rise * added.run)
            break;
    }
    envelope[count] = added;
    return count + 1;
}

/* For a stretch of one side. The voxels before and after it are on the other, at distance 0. */
static void transform_stretch(double *line, int count, bool has_before, bool has_after, double side,
                              parabola *envelope) {
    const double sign = line[0] < 0 ? -1 : 1;
    int parabolas = has_before ? add_parabola(envelope, 0, -side, 0) : 0;
    for (int i = 0; i < count; i++)
        if (sign * line[i] < HUGE_VAL)
            parabolas = add_parabola(envelope, parabolas, i * side, sign * line[i]);
    if (has_after)
        parabolas = add_parabola(envelope, parabolas, count * side, 0);
    const parabola *last = envelope + parabolas - 1;
    for (int i = 0; parabolas > 0 && i < count; i++) {
        const double position = i * side;
        while (envelope < last && envelope[1].rise < position * envelope[1].run)
            envelope++;
        line[i] = sign * (position * (position - 2 * envelope->position) + envelope->height);
    }
}

static void transform_line(const transform *job, double *line, int64_t first, int64_t step,
                           parabola *envelope) {
    const int length = job->spans->size[job->axis];
    const uint32_t *labels = job->labels ? job->labels + first : nullptr;
    for (int begin = 0, end = 1; begin < length; begin = end++) {
        while (end < length && (labels ? labels[end * step] == labels[begin * step]
                                       : (line[end] < 0) == (line[begin] < 0)))
            end++;
        if (line[begin] != 0)
            transform_stretch(line + begin, end - begin, begin > 0, end < length,
                              job->sides[job->axis], envelope);
    }
}

static int64_t step_of(const transform *job) {
    return (int64_t)job->spans->size[0] * (job->axis == 2 ? job->spans->size[1] : 1);
}

static void transform_lines(const void *shared, int64_t item, int worker) {
    const transform *job = shared;
    const int64_t length = job->spans->size[job->axis];
    const int64_t step = step_of(job);
    const int64_t groups = (step + job->abreast - 1) / job->abreast;
    const int64_t across = item % groups * job->abreast;
    const int64_t first = item / groups * step * length + across;
    const int64_t count = step - across < job->abreast ? step - across : job->abreast;
    const int64_t pitch = length + 8; /* a power of 2 would put all lines in one set of the cache */
    double *lines = job->lines + worker * job->abreast * pitch;
    for (int64_t i = 0; i < length; i++)
        for (int64_t k = 0; k < count; k++)
            lines[k * pitch + i] = seg_load_real(job->output, first + i * step + k);
    for (int64_t k = 0; k < count; k++)
        transform_line(job, lines + k * pitch, first + k, step,
                       job->envelopes + worker * (length + 2));
    for (int64_t i = 0; job->is_last && i < count * pitch; i += pitch)
        for (double *square = lines + i; square < lines + i + length; square++)
            *square = copysign(sqrt(fabs(*square)), *square) * job->scale;
    for (int64_t i = 0; i < length; i++)
        for (int64_t k = 0; k < count; k++)
            seg_store_real(job->output, first + i * step + k, lines[k * pitch + i]);
}

static seg_status transform_axis(seg_context *context, seg_heap *scratch, transform *job) {
    const int64_t length = job->spans->size[job->axis];
    const int64_t step = step_of(job);
    job->abreast = step < ABREAST ? step : ABREAST;
    const int64_t items =
        (step + job->abreast - 1) / job->abreast * (job->axis == 1 ? job->spans->size[2] : 1);
    const int64_t cost = job->abreast * length;
    const int64_t workers = seg_workers(context, items, cost);
    job->lines = seg_take(context, scratch, workers * job->abreast * (length + 8), sizeof(double));
    SEG_REQUIRE(job->lines);
    job->envelopes = seg_take(context, scratch, workers * (length + 2), sizeof(parabola));
    SEG_REQUIRE(job->envelopes);
    return seg_share(context, items, cost, transform_lines, job);
}

seg_status seg_transform_distance(seg_context *context, seg_heap *scratch,
                                  const seg_object_set *set, const uint32_t *labels,
                                  const seg_image *distance) {
    const seg_objects *known = &set->known;
    transform job = {.spans = &set->spans,
                     .labels = labels,
                     .output = seg_get_real_array(distance),
                     .scale = distance->spacing[0]};
    for (int axis = 0; axis < 3; axis++)
        job.sides[axis] = distance->spacing[axis] / job.scale;
    SEG_TRY(seg_share(context, job.spans->rows, known->size[0], transform_row, &job));
    for (job.axis = 1; job.axis < known->axes; job.axis++) {
        job.is_last = job.axis + 1 == known->axes;
        SEG_TRY(transform_axis(context, scratch, &job));
    }
    return SEG_OK;
}

seg_status seg_get_distance(seg_context *context, const seg_objects *objects,
                            const seg_image *distance) {
    SEG_TRY(seg_begin_results(context, objects, distance, "distance"));
    SEG_TRY(seg_check_overlay(context, objects, distance, "distance"));
    SEG_TRY(seg_check_real_output(context, distance, objects->size, "distance"));
    seg_image spaced = *distance;
    for (int axis = 0; axis < 3; axis++)
        spaced.spacing[axis] = objects->spacing[axis];
    seg_heap scratch = seg_new_heap(context);
    const seg_object_set *set = seg_set_of(objects);
    const seg_status status =
        seg_is_sheared(&set->shear, objects->axes)
            ? seg_compute_sheared_distance(context, &scratch, set, distance)
            : seg_transform_distance(context, &scratch, set, nullptr, &spaced);
    seg_release_heap(&scratch);
    return status;
}
