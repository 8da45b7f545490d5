/* A microscope blurs along z, which fills the neck between two nuclei that lie above each other.
 * What is left of it is a dimmer slice. So in a stack the depth falls with the brightness, which is
 * averaged widely within each slice, lest an object's own texture should part it. */
#include "landscape.h"

#include "distance.h"
#include "gaussian.h"
#include "image.h"
#include "share.h"
#include "source.h"

/* Sigmas. The first takes the voxels' steps out of the depth, and is in voxels, as the last is. */
static const double DEPTH_BLUR = 0.8;
static const double BLUR_IN_SLICE = 3;
static const double BLUR_ACROSS_SLICES = 0.5;

/* Brightness moves no more of the depth than this, so in large objects the shape decides. */
static const double MOST_MOVED = 6;

typedef struct tone {
    double voxels, sum, squares;
    double gain; /* of the brightness, in the end: 0 for an object that does not stand out */
} tone;

typedef struct surveyor {
    const seg_object_set *set;
    seg_landscape *land;
    seg_view image;
    float *brightness;
    double background;
    tone *tones; /* by label */
} surveyor;

static seg_image dense(const seg_object_set *set, void *data, seg_type type) {
    return seg_image_dense(data, type, set->known.size[0], set->known.size[1], set->known.size[2]);
}

/* Goes to and fro between the two arrays, and leaves the result in the first. */
static seg_status blur(seg_context *context, const seg_object_set *set, const double sigma[3],
                       void *arrays[2]) {
    for (int axis = 0; axis < set->known.axes && axis < 3; axis++) {
        const seg_image from = dense(set, arrays[0], SEG_FLOAT32);
        const seg_image to = dense(set, arrays[1], SEG_FLOAT32);
        double weights[64];
        seg_gaussian_weights(sigma[axis], weights);
        const seg_filter filter = {.weights = weights,
                                   .sign = 1,
                                   .axis = axis,
                                   .radius = seg_gaussian_radius(sigma[axis])};
        SEG_TRY(seg_queue_filter(context, &seg_cpu_backend, from.size, seg_view_of(&from),
                                 seg_view_of(&to), &filter));
        arrays[0] = to.data;
        arrays[1] = from.data;
    }
    return SEG_OK;
}

/* The labels' memory serves as the second array. */
static seg_status blur_into(seg_context *context, const surveyor *job, const double sigma[3],
                            float **values) {
    void *arrays[2] = {*values, job->land->labels};
    SEG_TRY(blur(context, job->set, sigma, arrays));
    *values = arrays[0];
    job->land->labels = arrays[1];
    return SEG_OK;
}

/* An object that fills its image has no outside, and is level. */
static void turn_row(const void *shared, int64_t row, int worker) {
    const surveyor *job = shared;
    const int64_t width = job->set->known.size[0];
    float *heights = job->land->heights + row * width;
    for (int64_t x = 0; x < width; x++)
        heights[x] = heights[x] > -1e18F ? -heights[x] : 1e18F;
}

static double find_background(const surveyor *job) {
    const seg_spans *spans = &job->set->spans;
    double sum = 0;
    double voxels = 0;
    for (int z = 0; z < spans->size[2]; z++)
        for (int y = 0; y < spans->size[1]; y++) {
            seg_span_row row = seg_spans_at(spans, y, z);
            /* Some of the voxels tell as much as all. */
            for (int x = (y + z) % 3; x < spans->size[0]; x += 3) {
                const seg_span *span = seg_skip_spans(&row, x);
                const double value =
                    span < row.end && span->begin <= x ? NAN : seg_value(&job->image, x, y, z);
                sum += seg_is_finite(value) ? value : 0;
                voxels += seg_is_finite(value);
            }
        }
    return voxels > 0 ? sum / voxels : NAN;
}

static void read_row(const void *shared, int64_t row, int worker) {
    const surveyor *job = shared;
    const int32_t *size = job->set->spans.size;
    for (int x = 0; x < size[0]; x++) {
        const double value =
            seg_value(&job->image, x, (int)(row % size[1]), (int)(row / size[1])) - job->background;
        job->brightness[row * size[0] + x] = fabs(value) < 1e30 ? (float)value : 0;
    }
}

static void measure_tones(const surveyor *job) {
    const seg_spans *spans = &job->set->spans;
    for (int64_t row = 0; row < spans->rows; row++) {
        const seg_span_row own = seg_spans_of_row(spans, row);
        const float *values = job->brightness + row * spans->size[0];
        SEG_FOR_EACH_SPAN (span, own) {
            tone *object = &job->tones[span->value];
            object->voxels += span->end - span->begin;
            for (int x = span->begin; x < span->end; x++) {
                object->sum += values[x];
                object->squares += (double)values[x] * values[x];
            }
        }
    }
    for (tone *object = job->tones + 1; object <= job->tones + job->set->known.count; object++) {
        const double mean = object->sum / object->voxels;
        const double variance = object->squares / object->voxels - mean * mean;
        object->gain = mean != 0 && mean * mean > 4 * variance ? 1 / mean : 0;
    }
}

static void shade_row(const void *shared, int64_t row, int worker) {
    const surveyor *job = shared;
    const seg_span_row own = seg_spans_of_row(&job->set->spans, row);
    const int64_t first = row * job->set->spans.size[0];
    SEG_FOR_EACH_SPAN (span, own) {
        const double gain = job->tones[span->value].gain;
        for (int64_t voxel = first + span->begin; gain != 0 && voxel < first + span->end; voxel++) {
            const double share = gain * job->brightness[voxel];
            const double height = job->land->heights[voxel];
            job->land->heights[voxel] =
                (float)(height + (height < MOST_MOVED ? height : MOST_MOVED) *
                                     ((share > 0.05 ? share : 0.05) - 1));
        }
    }
}

static seg_status shade(seg_context *context, seg_heap *scratch, surveyor *job) {
    const seg_spans *spans = &job->set->spans;
    job->background = find_background(job);
    job->brightness = seg_take(context, scratch, spans->rows * spans->size[0], sizeof(float));
    SEG_REQUIRE(job->brightness);
    SEG_REQUIRE(job->tones =
                    seg_take_zeros(context, scratch, job->set->known.count + 1, sizeof(tone)));
    SEG_TRY(seg_share(context, spans->rows, spans->size[0], read_row, job));
    const double *sides = job->land->sides;
    const double sigma[3] = {BLUR_IN_SLICE / sides[0], BLUR_IN_SLICE / sides[1],
                             BLUR_ACROSS_SLICES};
    SEG_TRY(blur_into(context, job, sigma, &job->brightness));
    measure_tones(job);
    SEG_TRY(seg_share(context, spans->rows, spans->size[0], shade_row, job));
    seg_give(scratch, job->brightness);
    return SEG_OK;
}

static void find_sides(const seg_objects *known, seg_image *depth) {
    seg_box box = seg_whole_box(depth);
    box.image_size[2] = known->axes == 2 ? 1 : box.image_size[2];
    seg_relative_sides(&box, known->spacing, depth->spacing);
    for (int axis = 0; axis < 3; axis++)
        depth->spacing[axis] = box.image_size[axis] > 1 ? fmin(depth->spacing[axis], 1e6) : 1;
}

seg_status seg_survey_objects(seg_context *context, seg_heap *scratch, const seg_object_set *set,
                              const seg_image *image, seg_landscape *land) {
    const seg_spans *spans = &set->spans;
    const int64_t voxels = spans->rows * spans->size[0];
    SEG_REQUIRE(land->heights = seg_take(context, scratch, voxels, sizeof *land->heights));
    SEG_REQUIRE(land->labels = seg_take(context, scratch, voxels, sizeof *land->labels));
    seg_image labels = dense(set, land->labels, SEG_UINT32);
    seg_image depth = dense(set, land->heights, SEG_FLOAT32);
    find_sides(&set->known, &depth);
    memcpy(land->sides, depth.spacing, sizeof land->sides);
    surveyor job = {.set = set, .land = land, .image = image ? seg_view_of(image) : (seg_view){}};
    SEG_TRY(seg_unpack_spans(context, spans, nullptr, &labels));
    SEG_TRY(seg_transform_distance(context, scratch, set, land->labels, &depth));
    SEG_TRY(seg_share(context, spans->rows, spans->size[0], turn_row, &job));
    SEG_TRY(
        blur_into(context, &job, (double[]){DEPTH_BLUR, DEPTH_BLUR, DEPTH_BLUR}, &land->heights));
    if (image && set->known.axes == 3)
        SEG_TRY(shade(context, scratch, &job));
    labels.data = land->labels;
    return seg_unpack_spans(context, spans, nullptr, &labels);
}
