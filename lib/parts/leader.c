/* The leader runs a model as usual, on a back end that sends each pass to the parts and merges
 * their replies. Its own job is laid out for one voxel, so it holds only the state, the samples and
 * the grid, and its other pointers serve as names. */
#include "chan_vese/grid.h"
#include "coverage.h"
#include "cpu/task.h"
#include "evolution.h"
#include "heap.h"
#include "image.h"
#include "order.h"
#include "tally.h"

typedef struct seg_team {
    seg_order_head common; /* what all orders share */
    seg_job laid_out;
    const seg_extents *cores;
    int32_t count;
    int32_t halo;
    seg_dispatch *dispatch;
    void *user;
} seg_team;

static seg_box box_of(const seg_team *team, int32_t part) {
    const seg_extents *core = &team->cores[part];
    seg_box box = team->common.box;
    for (int axis = 0; axis < 3; axis++) {
        box.origin[axis] = seg_max((int)core->begin[axis] - team->halo, 0);
        box.size[axis] =
            seg_min((int)core->end[axis] + team->halo, box.image_size[axis]) - box.origin[axis];
        box.core_begin[axis] = (int)core->begin[axis] - box.origin[axis];
        box.core_end[axis] = (int)core->end[axis] - box.origin[axis];
    }
    return box;
}

/* Where the whole grid has a cell that a part holds. */
static int64_t index_in_whole(const seg_job *job, const seg_grid *held, int64_t index) {
    int cell[3];
    seg_cell_at(held, index, cell);
    return seg_cell_index(&job->plan.grid, cell[0], cell[1], cell[2]);
}

static seg_status write_order(seg_context *context, seg_heap *heap, const seg_job *job,
                              const seg_box *box, seg_order *order) {
    const seg_team *team = context->team;
    seg_pass pass = team->common.pass;
    *order = (seg_order){.reach = context->run.model->stages(job)};
    for (int axis = 0; axis < 3; axis++) {
        order->box.begin[axis] = box->origin[axis];
        order->box.end[axis] = box->origin[axis] + box->size[axis];
    }
    if (!seg_place_ball(box, &pass))
        return SEG_OK;
    const seg_grid grid = seg_grid_of(job, box);
    const size_t weights = team->common.has_weights ? (size_t)team->laid_out.source.channels : 0;
    const int64_t cells = seg_reads_offsets(&pass) ? seg_cell_count(&grid) : 0;
    order->byte_count =
        sizeof(seg_order_head) + weights * sizeof(double) + (size_t)cells * sizeof(int32_t);
    seg_order_head *head = seg_take(context, heap, 1, order->byte_count);
    SEG_REQUIRE(order->bytes = head);
    *head = team->common;
    head->box = *box;
    head->pass = pass;
    double *after = (double *)(head + 1);
    for (size_t i = 0; i < weights; i++)
        after[i] = team->laid_out.projection.weights[i];
    for (int64_t i = 0; i < cells; i++)
        ((int32_t *)(after + weights))[i] = job->offsets[index_in_whole(job, &grid, i)];
    order->reply_bytes = seg_reply_bytes(job, &pass, box);
    if (order->reply_bytes > 0)
        SEG_REQUIRE(order->reply = seg_take(context, heap, 1, order->reply_bytes));
    return SEG_OK;
}

static void add_cell_sums(const seg_job *job, const seg_box *box, const seg_cell_sum *sums) {
    const seg_grid grid = seg_grid_of(job, box);
    for (int phase = 0; phase < job->plan.phases; phase++) {
        seg_cell_sum *whole = job->cell_sums + phase * seg_cell_count(&job->plan.grid);
        for (int64_t i = 0; i < seg_cell_count(&grid); i++)
            whole[index_in_whole(job, &grid, i)] += *sums++;
    }
}

static void clear_sums(const seg_job *job, const seg_pass *pass, seg_merge merge) {
    if (merge != SEG_MERGE_NONE)
        seg_clear_totals(job->state, merge);
    else
        memset(pass->id == SEG_PASS_cell_sums ? (void *)job->cell_sums : job->samples, 0,
               seg_reply_bytes(job, pass, &job->box));
}

static void add_reply(const seg_job *job, const seg_pass *pass, seg_merge merge,
                      const seg_order *order) {
    int64_t *totals = merge == SEG_MERGE_BINS ? job->state->bins : job->state->totals;
    if (pass->id == SEG_PASS_cell_sums)
        add_cell_sums(job, &((const seg_order_head *)order->bytes)->box, order->reply);
    else if (merge == SEG_MERGE_NONE) /* each sample is 0 in all parts but one */
        for (size_t i = 0; i < order->reply_bytes; i++)
            ((uint8_t *)job->samples)[i] |= ((const uint8_t *)order->reply)[i];
    else
        for (size_t i = 0; i < order->reply_bytes / sizeof *totals; i++)
            totals[i] = seg_merge_values(merge, totals[i], ((const int64_t *)order->reply)[i]);
}

static seg_status send_round(seg_context *context, seg_heap *heap, const seg_job *job,
                             const seg_pass *pass) {
    seg_team *team = context->team;
    team->common.wiring = seg_trace_wiring(&team->laid_out, job, pass);
    team->common.job = *job;
    team->common.pass = *pass;
    team->common.state = *job->state;
    seg_order *orders = seg_take(context, heap, team->count, sizeof *orders);
    SEG_REQUIRE(orders);
    for (int32_t part = 0; part < team->count; part++) {
        const seg_box box = box_of(team, part);
        SEG_TRY(write_order(context, heap, job, &box, &orders[part]));
    }
    if (!team->dispatch(team->user, orders))
        return seg_fail(context, SEG_CANCELLED, "the orders could not be dispatched");
    if (seg_reply_bytes(job, pass, &job->box) == 0)
        return SEG_OK;
    const seg_cpu_pass *code = &seg_passes_baseline[pass->id];
    clear_sums(job, pass, code->merge);
    for (int32_t part = 0; part < team->count; part++)
        if (orders[part].bytes)
            add_reply(job, pass, code->merge, &orders[part]);
    code->conclude(job);
    return SEG_OK;
}

static seg_status forward(seg_context *context, const seg_job *job, const seg_pass *pass) {
    if (pass->id == SEG_PASS_shading || pass->id == SEG_PASS_local_means)
        return seg_cpu_backend.run(context, job, pass);
    if (pass->id == SEG_PASS_scope) /* parts visit every tile */
        return SEG_OK;
    seg_heap heap = seg_new_heap(context);
    const seg_status status = send_round(context, &heap, job, pass);
    seg_release_heap(&heap);
    return status;
}

static seg_status open_job(seg_context *context, const seg_image *image, seg_team *team) {
    static const double NAMES[SEG_INPUTS];
    seg_order_head *common = &team->common;
    const seg_options *given = &common->options;
    const seg_image *inputs[SEG_INPUTS] = {image, given->start_mask, given->roi, given->edge_map};
    for (int i = 0; i < SEG_INPUTS; i++)
        common->inputs[i] = inputs[i] ? *inputs[i] : (seg_image){};
    seg_name_build(common->build);
    common->box = seg_whole_box(image);
    seg_box voxel = {.size = {1, 1, 1}};
    memcpy(voxel.image_size, common->box.image_size, sizeof voxel.image_size);
    seg_place_inputs(common->inputs, voxel.size,
                     (const void *[]){NAMES, NAMES + 1, NAMES + 2, NAMES + 3}, &common->options);
    seg_run *run = &context->run;
    SEG_TRY(seg_run_open(context, &seg_cpu_backend, common->inputs, given, &voxel));
    run->job.box = common->box;
    memcpy(run->image.size, image->size, sizeof image->size);
    team->laid_out = run->job;
    team->halo = run->model->set_up_halo + run->model->stages(&run->job);
    common->has_weights = run->job.projection.weights;
    return SEG_OK;
}

static seg_status lead(seg_context *context) {
    seg_run *run = &context->run;
    const int64_t *size = run->image.size;
    const seg_image mask = seg_image_dense(run, run->options.keep_apart ? SEG_UINT16 : SEG_UINT8,
                                           size[0], size[1], size[2]);
    SEG_TRY(seg_set_up_job(context));
    SEG_TRY(seg_step(context, SEG_MAX_ITERATIONS));
    return seg_get_mask(context, &mask);
}

seg_status seg_lead(seg_context *context, const seg_image *image, const seg_options *options,
                    const seg_extents *cores, int32_t count, seg_dispatch *dispatch, void *user) {
    seg_team team = {.cores = cores, .count = count, .dispatch = dispatch, .user = user};
    SEG_TRY(seg_replace_job(context, image, options, &team.common.options));
    if (team.common.options.per_slice)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "per_slice needs no parts: segment each slice by itself");
    if (!dispatch)
        return seg_fail(context, SEG_ERROR_ARGUMENT, "dispatch is NULL");
    SEG_TRY(seg_check_coverage(context, image->size, cores, count));
    SEG_TRY(open_job(context, image, &team));
    seg_backend forwarder = seg_cpu_backend;
    forwarder.run = forward;
    context->run.backend = &forwarder;
    context->team = &team;
    const seg_status status = lead(context);
    context->team = nullptr;
    context->run.backend = status == SEG_OK ? &seg_cpu_backend : nullptr;
    context->run.is_summary = true;
    return status;
}
