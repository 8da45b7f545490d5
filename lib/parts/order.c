#include "order.h"

#include <stdio.h>

#include "chan_vese/grid.h"
#include "cpu/task.h"
#include "image.h"
#include "seeds.h"

#define VIEWS(X)                                                                                   \
    X(source)                                                                                      \
    X(projection)                                                                                  \
    X(levels)                                                                                      \
    X(start_mask)                                                                                  \
    X(roi_mask)                                                                                    \
    X(edge_map)                                                                                    \
    X(field)
#define IN_VIEW(name) offsetof(seg_job, name) + offsetof(seg_view, data),
#define IN_JOB(name) offsetof(seg_job, name)
#define IN_PASS(name) offsetof(seg_pass, name)

static const size_t JOB_POINTERS[] = {VIEWS(IN_VIEW) IN_JOB(projection.weights),
                                      IN_JOB(mask[0]),
                                      IN_JOB(mask[1]),
                                      IN_JOB(scratch[0]),
                                      IN_JOB(scratch[1]),
                                      IN_JOB(region),
                                      IN_JOB(flipped),
                                      IN_JOB(spare_region),
                                      IN_JOB(drawn),
                                      IN_JOB(kept),
                                      IN_JOB(passable),
                                      IN_JOB(pulls),
                                      IN_JOB(owners),
                                      IN_JOB(marks[0]),
                                      IN_JOB(marks[1]),
                                      IN_JOB(samples),
                                      IN_JOB(cell_sums),
                                      IN_JOB(offsets),
                                      IN_JOB(state)};
static const size_t PASS_POINTERS[] = {IN_PASS(state), IN_PASS(last),       IN_PASS(from),
                                       IN_PASS(to),    IN_PASS(marks_from), IN_PASS(marks_to)};
static_assert(sizeof JOB_POINTERS == SEG_JOB_POINTERS * sizeof(size_t), "one entry a pointer");
static_assert(sizeof PASS_POINTERS == SEG_PASS_POINTERS * sizeof(size_t), "one entry a pointer");

void seg_name_build(char name[32]) {
    int revisions = 0;
    for (seg_model model = 0; seg_find_model(model); model++)
        revisions += seg_find_model(model)->revision;
    (void)snprintf(name, 32, "%s/%d/%zu/%d", seg_version(), revisions, sizeof(seg_order_head),
                   SEG_PASS_COUNT);
}

static const char *place_in_job(const seg_job *job, int index) {
    return (const char *)job + JOB_POINTERS[index];
}

static const char *place_of(const seg_job *job, const seg_pass *pass, int index) {
    return index < SEG_JOB_POINTERS ? place_in_job(job, index)
                                    : (const char *)pass + PASS_POINTERS[index - SEG_JOB_POINTERS];
}

static void *pointer_at(const char *place) {
    void *pointer;
    memcpy(&pointer, place, sizeof pointer);
    return pointer;
}

seg_wiring seg_trace_wiring(const seg_job *laid_out, const seg_job *job, const seg_pass *pass) {
    seg_wiring wiring;
    for (int i = 0; i < (int)sizeof wiring.source; i++) {
        const void *pointer = pointer_at(place_of(job, pass, i));
        wiring.source[i] = -1;
        for (int8_t k = SEG_JOB_POINTERS - 1; pointer && k >= 0; k--)
            if (pointer_at(place_in_job(laid_out, k)) == pointer)
                wiring.source[i] = k;
    }
    return wiring;
}

static void make_dense(const seg_box *box, seg_view *view) {
    const int64_t size[3] = {box->size[0], box->size[1], box->size[2]};
    const double *weights = view->weights;
    *view = seg_dense_view(size, view->type, view->channels, view->data);
    view->weights = weights;
}

void seg_apply_wiring(const seg_wiring *wiring, const seg_job *laid_out, seg_job *job,
                      seg_pass *pass) {
    for (int i = 0; i < (int)sizeof wiring->source; i++) {
        const void *pointer = wiring->source[i] >= 0
                                  ? pointer_at(place_in_job(laid_out, wiring->source[i]))
                                  : nullptr;
        memcpy((char *)place_of(job, pass, i), &pointer, sizeof pointer);
    }
#define MAKE_DENSE(name) make_dense(&laid_out->box, &job->name);
    VIEWS(MAKE_DENSE)
    MAKE_DENSE(output)
}

void seg_place_inputs(seg_image inputs[SEG_INPUTS], const int32_t size[3],
                      const void *const data[SEG_INPUTS], seg_options *options) {
    for (int i = 0; i < SEG_INPUTS; i++) {
        seg_image *input = &inputs[i];
        for (int axis = 0; axis < 3; axis++)
            input->size[axis] = size[axis];
        const seg_view dense = seg_dense_view(input->size, input->type, input->channels, nullptr);
        memcpy(input->stride, dense.stride, sizeof dense.stride);
        input->channel_stride = dense.channel_stride;
        input->data = (void *)data[i];
        input->memory = SEG_MEMORY_HOST;
    }
    options->start_mask = inputs[1].channels > 0 ? &inputs[1] : nullptr;
    options->roi = inputs[2].channels > 0 ? &inputs[2] : nullptr;
    options->edge_map = inputs[3].channels > 0 ? &inputs[3] : nullptr;
}

seg_grid seg_grid_of(const seg_job *job, const seg_box *box) {
    seg_grid grid = job->plan.grid;
    if (grid.side[0] > 0)
        seg_hold_cells(&grid, box);
    return grid;
}

bool seg_reads_offsets(const seg_pass *pass) {
    return pass->id == SEG_PASS_flatten || (pass->id == SEG_PASS_cell_sums && pass->iteration > 0);
}

bool seg_place_ball(const seg_box *box, seg_pass *pass) {
    if (pass->id != SEG_PASS_check_seed && pass->id != SEG_PASS_paint_seed)
        return true;
    seg_bounds *bounds = &pass->ball.bounds;
    for (int axis = 0; axis < 3; axis++) {
        const int begin = bounds->begin[axis] - box->origin[axis];
        const int end = seg_min(begin + bounds->size[axis], box->size[axis]);
        pass->ball.centre[axis] -= box->origin[axis];
        bounds->begin[axis] = seg_max(begin, 0);
        bounds->size[axis] = end - bounds->begin[axis];
        if (bounds->size[axis] <= 0)
            return false;
    }
    pass->items = seg_ball_items(&pass->ball);
    return true;
}

size_t seg_reply_bytes(const seg_job *job, const seg_pass *pass, const seg_box *box) {
    const seg_merge merge = seg_passes_baseline[pass->id].merge;
    const seg_grid grid = seg_grid_of(job, box);
    switch (pass->id) {
    case SEG_PASS_cell_sums:
        return (size_t)seg_cell_count(&grid) * (size_t)job->plan.phases * sizeof(seg_cell_sum);
    case SEG_PASS_sample_guide:
        return (size_t)pass->items * sizeof(uint16_t);
    case SEG_PASS_sample_colours:
        return (size_t)pass->items * ((size_t)job->source.channels + 1) * sizeof(double);
    default:
        return merge == SEG_MERGE_NONE || pass->partial ? 0
               : merge == SEG_MERGE_BINS                ? SEG_BINS * sizeof(int64_t)
                                                        : SEG_TALLY_VALUES * sizeof(int64_t);
    }
}
