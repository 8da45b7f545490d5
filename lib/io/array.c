#include "array.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "parallel.h"
#include "storage.h"

enum { TILE = 64 };

void seg_add_axis(seg_array *array, char label, int64_t length) {
    array->axes[array->rank++] = (seg_axis){.label = label, .length = length};
}

void seg_add_picture_axes(seg_array *array, int64_t channels, int64_t width, int64_t height) {
    if (channels > 1)
        seg_add_axis(array, 'c', channels);
    seg_add_axis(array, 'x', width);
    seg_add_axis(array, 'y', height);
}

double seg_sample_count(const seg_array *array) {
    double count = 1;
    for (int i = 0; i < array->rank; i++)
        count *= (double)array->axes[i].length;
    return count;
}

int64_t seg_array_bytes(const seg_array *array) {
    return (int64_t)seg_sample_count(array) * (int64_t)seg_type_size(array->type);
}

static double machine_bytes() {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static seg_status refuse_size(double bytes, seg_io_error *error) {
    seg_io_say(error,
               "the image needs %.1f GB, and this machine has %.1f GB of memory: only an "
               "uncompressed file can be mapped instead",
               bytes / 1e9, machine_bytes() / 1e9);
    return SEG_ERROR_MEMORY;
}

seg_status seg_check_array(const seg_array *array, double capacity, seg_io_error *error) {
    for (int i = 0; i < array->rank; i++)
        if (array->axes[i].length < 1 || array->axes[i].length > SEG_MAX_SIDE)
            return seg_io_fail(error, "its header gives a side of %" PRId64 ", outside 1 to 2^30",
                               array->axes[i].length);
    const double bytes = seg_sample_count(array) * (double)seg_type_size(array->type);
    if (bytes > capacity)
        return seg_io_fail(error, "the file is truncated: its header claims more pixels than it "
                                  "can hold");
    return bytes <= 0x1p56 ? SEG_OK : refuse_size(bytes, error);
}

void seg_set_strides(seg_array *array) {
    int64_t stride = (int64_t)seg_type_size(array->type);
    for (int i = 0; i < array->rank; i++) {
        array->axes[i].stride = stride;
        stride *= array->axes[i].length;
    }
}

seg_status seg_allocate_array(seg_array *array, int64_t extra, seg_io_error *error) {
    array->data = nullptr;
    const seg_status status = seg_check_array(array, INFINITY, error);
    if (status != SEG_OK)
        return status;
    if ((double)seg_array_bytes(array) > machine_bytes())
        return refuse_size((double)seg_array_bytes(array), error);
    seg_set_strides(array);
    const size_t bytes = (size_t)(seg_array_bytes(array) + extra);
    array->data = seg_allocate_samples(bytes);
    if (array->data)
        return SEG_OK;
    seg_io_say(error, "out of memory: the image needs %.1f MB", (double)bytes / 1e6);
    return SEG_ERROR_MEMORY;
}

void seg_free_array(seg_array *array) {
    seg_release_samples(array->data);
    array->data = nullptr;
}

/* Axes that run on from each other are merged, and the first is a run of bytes. The next two are
 * walked in tiles, since one is fastest in the copy and the other in the original. */
typedef struct copy_plan {
    const char *from;
    char *to;
    int rank;
    struct step {
        int64_t length, from, to;
    } steps[SEG_MAX_RANK + 3];
    int64_t bands; /* of TILE along step 2, for each place in the steps beyond */
    int64_t band_count;
    int64_t bands_per_item;
} copy_plan;

static copy_plan plan_copy(const seg_array *array, void *to) {
    copy_plan plan = {.from = array->data, .to = to, .rank = 1};
    int64_t bytes = (int64_t)seg_type_size(array->type);
    plan.steps[0] = (struct step){bytes, 1, 1};
    for (const seg_axis *axis = array->axes; axis < array->axes + array->rank; axis++) {
        struct step *last = &plan.steps[plan.rank - 1];
        if (axis->length == 1 || axis->stride == last->from * last->length)
            last->length *= axis->length;
        else
            plan.steps[plan.rank++] = (struct step){axis->length, axis->stride, bytes};
        bytes *= axis->length;
    }
    while (plan.rank < 3)
        plan.steps[plan.rank++] = (struct step){.length = 1};
    for (int i = 3; i < plan.rank; i++)
        if (plan.steps[i].from < plan.steps[2].from) {
            const struct step faster = plan.steps[i];
            plan.steps[i] = plan.steps[2];
            plan.steps[2] = faster;
        }
    plan.band_count = plan.bands = seg_parts_of(plan.steps[2].length, TILE);
    for (int i = 3; i < plan.rank; i++)
        plan.band_count *= plan.steps[i].length;
    plan.bands_per_item = seg_parts_of(plan.band_count, seg_parts_of(bytes, SEG_ITEM_BYTES));
    return plan;
}

static inline void copy_runs(char *to, const char *from, struct step step, size_t run) {
    for (int64_t i = 0; i < step.length; i++)
        memcpy(to + i * step.to, from + i * step.from, run);
}

static void copy_tile(char *to, const char *from, struct step inner, struct step outer,
                      size_t run) {
    for (int64_t i = 0; i < outer.length; i++, to += outer.to, from += outer.from) {
        /* A constant size makes each copy one move. */
        if (run == 1)
            copy_runs(to, from, inner, 1);
        else if (run == 2)
            copy_runs(to, from, inner, 2);
        else if (run == 4)
            copy_runs(to, from, inner, 4);
        else
            copy_runs(to, from, inner, run);
    }
}

static void copy_band(const copy_plan *plan, int64_t band) {
    struct step across = plan->steps[2];
    const int64_t first = band % plan->bands * TILE;
    const char *from = plan->from + first * across.from;
    char *to = plan->to + first * across.to;
    across.length = seg_least(TILE, across.length - first);
    int64_t place = band / plan->bands;
    for (const struct step *step = plan->steps + 3; step < plan->steps + plan->rank; step++) {
        from += place % step->length * step->from;
        to += place % step->length * step->to;
        place /= step->length;
    }
    struct step along = plan->steps[1];
    for (int64_t at = 0; at < plan->steps[1].length; at += TILE) {
        along.length = seg_least(TILE, plan->steps[1].length - at);
        const bool along_is_longer = along.length >= across.length;
        copy_tile(to + at * along.to, from + at * along.from, along_is_longer ? along : across,
                  along_is_longer ? across : along, (size_t)plan->steps[0].length);
    }
}

static seg_status copy_bands(const void *shared, int64_t item, seg_io_error *error) {
    const copy_plan *plan = shared;
    const int64_t end = seg_least((item + 1) * plan->bands_per_item, plan->band_count);
    for (int64_t band = item * plan->bands_per_item; band < end; band++)
        copy_band(plan, band);
    return SEG_OK;
}

void seg_copy_array(const seg_array *from, void *to, int threads) {
    const copy_plan plan = plan_copy(from, to);
    seg_for_each(threads, seg_parts_of(plan.band_count, plan.bands_per_item), copy_bands, &plan,
                 nullptr);
}
