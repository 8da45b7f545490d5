/* A picture of the objects' boundaries on the image: one panel, or three cuts through a volume. */
#include <stdlib.h>

#include "image.h"
#include "objects.h"
#include "share.h"
#include "source.h"

/* In pixels. Small images are enlarged by a whole factor, and large ones are sampled. */
enum { LEAST_SIDE = 384, MOST_SIDE = 2048, MOST_CUT_SIDE = 1024, GAP = 8 };
enum { MOST_SAMPLES = 1 << 16, BACKDROP = 96 };

/* Neighbouring labels differ, so that a split shows. */
static const uint8_t COLOURS[][3] = {{255, 40, 70},  {0, 200, 255},  {255, 200, 0},  {40, 220, 60},
                                     {240, 70, 255}, {255, 130, 20}, {110, 130, 255}};

typedef struct panel {
    int axes[2]; /* across and down */
    int size[2];
    int left;
} panel;

typedef struct cell {
    float shades[3];
    uint32_t label;
} cell;

typedef struct painter {
    const seg_object_set *set;
    seg_view image;
    int cut[3];
    double pixels_per_voxel[3];
    panel panels[3];
    int panel_count;
    int64_t width;
    cell *cells;
    double low, high;
    uint8_t (*pixels)[3];
} painter;

static int64_t voxels_in(const seg_spans *spans, int64_t first_row, int64_t end_row) {
    int64_t voxels = 0;
    for (int64_t i = spans->first[first_row]; i < spans->first[end_row]; i++)
        voxels += spans->all[i].end - spans->all[i].begin;
    return voxels;
}

/* Of `count` groups of rows, the one that holds their middle voxel. */
static int median_group(const seg_spans *spans, int64_t first, int count, int64_t rows) {
    int64_t before = voxels_in(spans, first, first + count * rows) / 2;
    int group = 0;
    while ((before -= voxels_in(spans, first + group * rows, first + (group + 1) * rows)) >= 0)
        group++;
    return group;
}

/* The middle of the longest span in the median row of the median slice. */
static void choose_cut(const seg_spans *spans, int cut[3]) {
    for (int axis = 0; axis < 3; axis++)
        cut[axis] = spans->size[axis] / 2;
    if (spans->count == 0)
        return;
    cut[2] = median_group(spans, 0, spans->size[2], spans->size[1]);
    cut[1] = median_group(spans, (int64_t)cut[2] * spans->size[1], spans->size[1], 1);
    const seg_span_row row = seg_spans_at(spans, cut[1], cut[2]);
    const seg_span *longest = row.begin;
    SEG_FOR_EACH_SPAN (span, row)
        longest = span->end - span->begin > longest->end - longest->begin ? span : longest;
    cut[0] = longest->begin + (longest->end - longest->begin) / 2;
}

static void lay_out(painter *job, int64_t *height) {
    const seg_objects *known = &job->set->known;
    const int axes = known->size[2] > 1 ? 3 : 2;
    double finest = INFINITY;
    double longest = 0;
    for (int axis = 0; axis < axes; axis++) {
        finest = fmin(finest, known->spacing[axis]);
        longest = fmax(longest, known->spacing[axis] * (double)known->size[axis]);
    }
    const double side = longest / finest;
    const double zoom =
        fmin(ceil(LEAST_SIDE / side), (axes == 3 ? MOST_CUT_SIDE : MOST_SIDE) / side);
    int pixels[3] = {};
    for (int axis = 0; axis < axes; axis++) {
        const double voxels = (double)known->size[axis];
        pixels[axis] = (int)fmax(1, round(voxels * known->spacing[axis] / finest * zoom));
        job->pixels_per_voxel[axis] = pixels[axis] / voxels;
    }
    static const int AXES[3][2] = {{0, 1}, {0, 2}, {1, 2}};
    job->panel_count = axes == 3 ? 3 : 1;
    for (int i = 0; i < job->panel_count; i++) {
        job->width += i > 0 ? GAP : 0;
        job->panels[i] = (panel){
            {AXES[i][0], AXES[i][1]}, {pixels[AXES[i][0]], pixels[AXES[i][1]]}, (int)job->width};
        job->width += pixels[AXES[i][0]];
    }
    *height = seg_max(pixels[1], pixels[2]);
}

/* Three channels are a colour, and any other number counts by its mean. */
static cell cell_at(const painter *job, const int at[3]) {
    const seg_view *image = &job->image;
    const seg_span_row row = seg_spans_at(&job->set->spans, at[1], at[2]);
    const seg_span *span = seg_search_spans(row, at[0]);
    cell found = {.label = span < row.end && span->begin <= at[0] ? span->value : 0};
    const char *voxel = seg_voxel_address(image, at[0], at[1], at[2]);
    const double mean = seg_value(image, at[0], at[1], at[2]) / image->channels;
    for (int k = 0; k < 3; k++)
        found.shades[k] = (float)(image->channels == 3 ? seg_sample(image, voxel, k) : mean);
    return found;
}

static void sample_row(const void *shared, int64_t y, int worker) {
    const painter *job = shared;
    cell *cells = job->cells + y * job->width;
    for (int64_t x = 0; x < job->width; x++)
        cells[x] = (cell){{NAN, NAN, NAN}, 0};
    for (const panel *each = job->panels; each < job->panels + job->panel_count; each++) {
        int at[3] = {job->cut[0], job->cut[1], job->cut[2]};
        at[each->axes[1]] = (int)(((double)y + 0.5) / job->pixels_per_voxel[each->axes[1]]);
        for (int x = 0; y < each->size[1] && x < each->size[0]; x++) {
            at[each->axes[0]] = (int)((x + 0.5) / job->pixels_per_voxel[each->axes[0]]);
            cells[each->left + x] = cell_at(job, at);
        }
    }
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Widens the range to all but the outer half percents of the objects, or of the background. Taken
 * together, sparse objects would be among what is cut off. */
static void widen_range(painter *job, int64_t cells, bool of_objects, float *samples) {
    int64_t candidates = 0;
    for (int64_t i = 0; i < cells; i++)
        candidates += (job->cells[i].label != 0) == of_objects;
    const int64_t period = 3 * candidates / MOST_SAMPLES + 1;
    int64_t count = 0;
    for (int64_t i = 0, seen = 0; i < cells; i++)
        if ((job->cells[i].label != 0) == of_objects && seen++ % period == 0)
            for (int k = 0; k < 3; k++)
                if (seg_is_finite(job->cells[i].shades[k]))
                    samples[count++] = job->cells[i].shades[k];
    if (count == 0)
        return;
    qsort(samples, (size_t)count, sizeof *samples, compare_floats);
    job->low = fmin(job->low, samples[count / 200]);
    job->high = fmax(job->high, samples[count - 1 - count / 200]);
}

static bool is_on_boundary(const painter *job, const panel *own, const cell *at, int x, int64_t y) {
    return at->label != 0 &&
           (x == 0 || y == 0 || x + 1 == own->size[0] || y + 1 == own->size[1] ||
            at[-1].label != at->label || at[1].label != at->label ||
            at[-job->width].label != at->label || at[job->width].label != at->label);
}

static uint8_t stretched(const painter *job, double shade) {
    const double share = (shade - job->low) / (job->high - job->low);
    return share >= 1 ? 255 : share > 0 ? (uint8_t)(256 * share) : 0;
}

static void paint_row(const void *shared, int64_t y, int worker) {
    const painter *job = shared;
    memset(job->pixels + y * job->width, BACKDROP, (size_t)job->width * sizeof *job->pixels);
    for (const panel *each = job->panels; each < job->panels + job->panel_count; each++)
        for (int x = 0; y < each->size[1] && x < each->size[0]; x++) {
            const int64_t index = y * job->width + each->left + x;
            const cell *at = &job->cells[index];
            const uint8_t *colour = COLOURS[(at->label - 1) % (sizeof COLOURS / sizeof *COLOURS)];
            const bool is_drawn = is_on_boundary(job, each, at, x, y);
            for (int k = 0; k < 3; k++)
                job->pixels[index][k] = is_drawn ? colour[k] : stretched(job, at->shades[k]);
        }
}

static seg_status paint(seg_context *context, seg_heap *scratch, painter *job, seg_image *picture) {
    SEG_REQUIRE(picture);
    int64_t height = 0;
    lay_out(job, &height);
    choose_cut(&job->set->spans, job->cut);
    const int64_t cells = job->width * height;
    float *samples = seg_take(context, scratch, MOST_SAMPLES + 3, sizeof *samples);
    SEG_REQUIRE(samples);
    SEG_REQUIRE(job->cells = seg_take(context, scratch, cells, sizeof *job->cells));
    SEG_REQUIRE(job->pixels = seg_take(context, seg_heap_of(picture), cells, sizeof *job->pixels));
    *picture = (seg_image){.data = job->pixels,
                           .size = {job->width, height, 1},
                           .channels = 3,
                           .stride = {3, 3 * job->width, 3 * cells},
                           .channel_stride = 1,
                           .spacing = {1, 1, 1}};
    SEG_TRY(seg_share(context, height, 8 * job->width, sample_row, job));
    widen_range(job, cells, false, samples);
    widen_range(job, cells, true, samples);
    return seg_share(context, height, job->width, paint_row, job);
}

seg_status seg_draw_preview(seg_context *context, const seg_objects *objects,
                            const seg_image *image, seg_image **picture) {
    SEG_TRY(seg_begin_results(context, objects, picture, "picture"));
    *picture = nullptr;
    SEG_TRY(seg_check_intensity_image(context, objects, image));
    painter job = {.set = seg_set_of(objects),
                   .image = seg_view_of(image),
                   .low = INFINITY,
                   .high = -INFINITY};
    seg_heap scratch = seg_new_heap(context);
    seg_image *result = seg_new_result(context, sizeof *result);
    const seg_status status = paint(context, &scratch, &job, result);
    *picture = seg_finish_result(result, &scratch, status);
    return status;
}
