/* Parts touching objects by a watershed on the heights of landscape.h. Each voxel
 * climbs to a peak. A peak's basin then joins its neighbour unless a clear neck lies between. */
#include <math.h>

#include "landscape.h"
#include "share.h"

/* A neck lies below the lower peak by so many of the longest voxel side, and this share of it. */
static const double LEAST_DROP = 0.33;
static const double DROP_SHARE = 0.02;

/* Steps count x fastest, from -1,-1,-1. */
enum { STEPS = 27, NO_STEP = 13, IS_NUMBERED = 32, IS_INNER = 64 };

typedef struct basin {
    float peak;
    float pass;      /* the highest way out... */
    uint32_t beyond; /* ...and where it leads; 0: there is none */
    uint32_t object;
} basin;

typedef struct watershed {
    const seg_object_set *set;
    const float *heights;
    uint32_t *labels; /* of the objects, and later of the basins */
    uint8_t *steps;
    int64_t offsets[STEPS];
    float nearness[STEPS];
    float least_drop;
    basin *basins; /* from 1 on */
    uint32_t *parents;
    uint32_t count;
} watershed;

/* A bit for each step that stays in the image, or for 2D objects in the slice. */
static uint32_t open_steps(const watershed *land, int x, int y, int z) {
    static const uint32_t LOW[3] = {0x1249249, 0x01C0E07, 0x00001FF};
    static const int SHIFT[3] = {2, 6, 18};
    const int at[3] = {x, y, z};
    uint32_t open = ((1U << STEPS) - 1) & ~(1U << NO_STEP);
    for (int axis = 0; axis < 3; axis++) {
        const bool is_closed = axis >= land->set->known.axes;
        open &= is_closed || at[axis] == 0 ? ~LOW[axis] : ~0U;
        open &= is_closed || at[axis] + 1 == land->set->spans.size[axis]
                    ? ~(LOW[axis] << SHIFT[axis])
                    : ~0U;
    }
    return open;
}

#define FOR_EACH_STEP(step, open)                                                                  \
    for (uint32_t rest = (open), (step); rest && ((step) = __builtin_ctz(rest), true);             \
         rest &= rest - 1)

/* On level ground a voxel steps to an earlier one, and of equal slopes it takes the first. */
static void climb_row(const void *shared, int64_t row, int worker) {
    const watershed *land = shared;
    const int32_t *size = land->set->spans.size;
    const seg_span_row spans = seg_spans_of_row(&land->set->spans, row);
    SEG_FOR_EACH_SPAN (span, spans)
        for (int x = span->begin; x < span->end; x++) {
            const int64_t voxel = row * size[0] + x;
            uint32_t best = NO_STEP;
            float steepest = 0;
            FOR_EACH_STEP (step, open_steps(land, x, (int)(row % size[1]), (int)(row / size[1]))) {
                const int64_t other = voxel + land->offsets[step];
                const float slope =
                    (land->heights[other] - land->heights[voxel]) * land->nearness[step];
                if ((slope > steepest || (slope == 0 && best == NO_STEP && step < NO_STEP)) &&
                    land->labels[other] == span->value) {
                    best = step;
                    steepest = slope;
                }
            }
            land->steps[voxel] = (uint8_t)best;
        }
}

typedef void voxel_work(watershed *land, int64_t voxel, int x, int y, int z);

static inline seg_status for_each_voxel(seg_context *context, watershed *land, voxel_work *work) {
    const seg_spans *spans = &land->set->spans;
    for (int64_t row = 0; row < spans->rows; row++) {
        const seg_span_row own = seg_spans_of_row(spans, row);
        const int y = (int)(row % spans->size[1]);
        const int z = (int)(row / spans->size[1]);
        SEG_TRY(seg_poll_interrupt(context));
        SEG_FOR_EACH_SPAN (span, own)
            for (int x = span->begin; x < span->end; x++)
                work(land, row * spans->size[0] + x, x, y, z);
    }
    return SEG_OK;
}

static void count_peak(watershed *land, int64_t voxel, int x, int y, int z) {
    land->count += land->steps[voxel] == NO_STEP && land->count < UINT32_MAX;
}

static void number_basin(watershed *land, int64_t voxel, int x, int y, int z) {
    int64_t top = voxel;
    while (land->steps[top] != NO_STEP && land->steps[top] != IS_NUMBERED)
        top += land->offsets[land->steps[top]];
    if (land->steps[top] == NO_STEP) {
        land->basins[++land->count] =
            (basin){.peak = land->heights[top], .object = land->labels[top]};
        land->labels[top] = land->parents[land->count] = land->count;
        land->steps[top] = IS_NUMBERED;
    }
    while (voxel != top) {
        const int64_t next = voxel + land->offsets[land->steps[voxel]];
        land->labels[voxel] = land->labels[top];
        land->steps[voxel] = IS_NUMBERED;
        voxel = next;
    }
}

static void note_pass(basin *from, uint32_t to, float height) {
    if (height > from->pass) {
        from->pass = height;
        from->beyond = to;
    }
}

/* Each pair is seen from its earlier voxel. One with no other basin ahead is not asked again. */
static void look_for_passes(watershed *land, int64_t voxel, int x, int y, int z) {
    if (land->steps[voxel] == IS_INNER)
        return;
    land->steps[voxel] = IS_INNER;
    const uint32_t own = land->parents[land->labels[voxel]];
    FOR_EACH_STEP (step, open_steps(land, x, y, z) >> NO_STEP << NO_STEP) {
        const int64_t other = voxel + land->offsets[step];
        const uint32_t theirs = land->parents[land->labels[other]];
        if (theirs == own || land->basins[theirs].object != land->basins[own].object)
            continue;
        const float height = fminf(land->heights[voxel], land->heights[other]);
        note_pass(&land->basins[own], theirs, height);
        note_pass(&land->basins[theirs], own, height);
        land->steps[voxel] = IS_NUMBERED;
    }
}

static bool stands_alone(const watershed *land, const basin *own) {
    return own->beyond == 0 || own->peak - own->pass > land->least_drop + DROP_SHARE * own->peak;
}

/* Leaves each parent a root. Returns whether any basin has joined another. */
static bool join_basins(watershed *land) {
    bool has_joined = false;
    for (uint32_t i = 1; i <= land->count; i++)
        if (!stands_alone(land, &land->basins[i])) {
            seg_unite(land->parents, i, land->basins[i].beyond);
            has_joined = true;
        }
    for (uint32_t i = 1; i <= land->count; i++) {
        basin *root = &land->basins[land->parents[i] = land->parents[land->parents[i]]];
        root->peak = fmaxf(root->peak, land->basins[i].peak);
        land->basins[i].pass = 0;
        land->basins[i].beyond = 0;
    }
    return has_joined;
}

static void emit_parts(const void *shared, int y, int z, seg_span_sink *sink) {
    const watershed *land = shared;
    const int32_t *size = land->set->spans.size;
    const uint32_t *labels = land->labels + ((int64_t)z * size[1] + y) * size[0];
    const seg_span_row spans = seg_spans_at(&land->set->spans, y, z);
    SEG_FOR_EACH_SPAN (span, spans)
        for (int x = span->begin; x < span->end; x++)
            seg_emit_span(sink, x, x + 1, land->parents[labels[x]]);
}

static void plan_steps(watershed *land, const double sides[3]) {
    const int32_t *size = land->set->spans.size;
    land->least_drop = (float)(LEAST_DROP * fmax(fmax(sides[0], sides[1]), sides[2]));
    for (int step = 0; step < STEPS; step++) {
        const int along[3] = {step % 3 - 1, step / 3 % 3 - 1, step / 9 - 1};
        double square = step == NO_STEP;
        for (int axis = 0; axis < 3; axis++)
            square += along[axis] * along[axis] * sides[axis] * sides[axis];
        land->nearness[step] = (float)(1 / sqrt(square));
        land->offsets[step] = along[0] + size[0] * (along[1] + (int64_t)size[1] * along[2]);
    }
}

static seg_status climb(seg_context *context, seg_heap *scratch, const seg_image *image,
                        watershed *land) {
    const seg_spans *spans = &land->set->spans;
    seg_landscape surveyed;
    SEG_TRY(seg_survey_objects(context, scratch, land->set, image, &surveyed));
    land->heights = surveyed.heights;
    land->labels = surveyed.labels;
    plan_steps(land, surveyed.sides);
    SEG_REQUIRE(land->steps = seg_take(context, scratch, spans->rows * spans->size[0], 1));
    return seg_share(context, spans->rows, (int64_t)STEPS * spans->size[0], climb_row, land);
}

seg_status seg_split_objects(seg_context *context, seg_heap *scratch, seg_object_set *set,
                             const seg_image *image) {
    watershed land = {.set = set};
    SEG_TRY(climb(context, scratch, image, &land));
    SEG_TRY(for_each_voxel(context, &land, count_peak));
    if (land.count == UINT32_MAX)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "the mask has 2^32 peaks or more to split at");
    SEG_REQUIRE(land.basins = seg_take_zeros(context, scratch, land.count + 1L, sizeof(basin)));
    SEG_REQUIRE(land.parents = seg_take_zeros(context, scratch, land.count + 1L, sizeof(uint32_t)));
    land.count = 0;
    SEG_TRY(for_each_voxel(context, &land, number_basin));
    do
        SEG_TRY(for_each_voxel(context, &land, look_for_passes));
    while (join_basins(&land));

    uint32_t *values = seg_take(context, seg_heap_of(set), land.count + 1L, sizeof *values);
    SEG_REQUIRE(values);
    for (int64_t i = 0; i <= land.count; i++)
        values[i] = set->values[land.basins[i].object];
    seg_give(seg_heap_of(set), set->values);
    set->values = values;
    set->known.count = land.count;
    return seg_build_spans(context, seg_heap_of(set), emit_parts, &land, &set->spans);
}
