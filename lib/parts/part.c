/* A part lays its job out anew for each order, in memory that the caller keeps. */
#include "chan_vese/cell_sums.h"
#include "chan_vese/flatten.h"
#include "chan_vese/guide.h"
#include "cpu/task.h"
#include "geodesic/pulls.h"
#include "image.h"
#include "order.h"
#include "rim.h"

static seg_status check_order(seg_context *context, const seg_order_head *order, const void *other,
                              const char *name) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    char build[sizeof order->build];
    seg_name_build(build);
    if (!order || !other)
        seg_fail(context, SEG_ERROR_ARGUMENT, "%s is NULL", order ? name : "order");
    else if (strncmp(order->build, build, sizeof build) != 0)
        seg_fail(context, SEG_ERROR_ARGUMENT,
                 "the order comes from another build of libsegment: this one is %s", build);
    else
        return SEG_OK;
    return SEG_ERROR_ARGUMENT;
}

static seg_job lay_out(const seg_context *context, const seg_order_head *order,
                       const void *const data[SEG_INPUTS], seg_carver *memory) {
    seg_image inputs[SEG_INPUTS];
    seg_options options = order->options;
    memcpy(inputs, order->inputs, sizeof inputs);
    seg_place_inputs(inputs, order->box.size, data, &options);
    return seg_lay_out_job(context, &seg_cpu_backend, inputs, &options, &order->box, memory);
}

static seg_job measure_job(const seg_context *context, const seg_order_head *order,
                           seg_carver *memory) {
    const seg_job job = lay_out(context, order, (const void *[SEG_INPUTS]){}, memory);
    seg_set_aside(memory, memory->bulk);
    return job;
}

static bool writes_bulk(seg_pass_id id) {
    return id == SEG_PASS_convert || id == SEG_PASS_guide || id == SEG_PASS_flatten ||
           id == SEG_PASS_fill_excluded || id == SEG_PASS_move_partial_volume ||
           id == SEG_PASS_passable || id == SEG_PASS_edges || id == SEG_PASS_pulls;
}

static bool ends_iteration(const seg_pass *pass) {
    return seg_passes_baseline[pass->id].shape == SEG_SHAPE_TILES && !pass->partial;
}

static int reach_of(const seg_order_head *order) {
    return seg_find_model(order->options.model)->stages(&order->job);
}

seg_status seg_size_order(seg_context *context, const void *order, seg_part_needs *needs) {
    const seg_order_head *head = order;
    SEG_TRY(check_order(context, head, needs, "needs"));
    seg_carver memory = {};
    seg_job job = measure_job(context, head, &memory);
    job.owners = head->job.owners; /* only whether there are any */
    const seg_pass *pass = &head->pass;
    const size_t voxels =
        (size_t)job.box.size[0] * (size_t)job.box.size[1] * (size_t)job.box.size[2];
    *needs = (seg_part_needs){.bulk = memory.side_used,
                              .state = memory.used,
                              .reply = seg_reply_bytes(&head->job, pass, &head->box),
                              .rim = ends_iteration(pass) ? seg_rim_bytes(&job, reach_of(head)) : 0,
                              .mask = pass->id == SEG_PASS_output           ? voxels
                                      : pass->id == SEG_PASS_output_objects ? 2 * voxels
                                                                            : 0,
                              .writes_bulk = writes_bulk(pass->id)};
    return SEG_OK;
}

static int64_t items_of(const seg_job *job, const seg_pass *pass) {
    return pass->id == SEG_PASS_guide       ? seg_guide_blocks(job)
           : pass->id == SEG_PASS_flatten   ? seg_flatten_items(job)
           : pass->id == SEG_PASS_pulls     ? seg_pull_items(job)
           : pass->id == SEG_PASS_cell_sums ? seg_cell_sums_items(job)
                                            : pass->items;
}

/* The leader's job, with this box's geometry and memory. */
static void adopt(const seg_order_head *order, const seg_job *own, seg_job *job, seg_pass *pass) {
    *job = order->job;
    *pass = order->pass;
    job->box = own->box;
    memcpy(job->tile_size, own->tile_size, sizeof job->tile_size);
    memcpy(job->tiles, own->tiles, sizeof job->tiles);
    job->margin = own->margin;
    job->plan.grid = own->plan.grid;
    seg_apply_wiring(&order->wiring, own, job, pass);
    pass->items = items_of(job, pass);
    pass->reach = SEG_REACH_ALL; /* marks do not tell of what neighbours have changed */

    *job->state = order->state;
    const size_t weight_bytes =
        order->has_weights ? (size_t)own->source.channels * sizeof(double) : 0;
    if (order->has_weights)
        memcpy((void *)own->projection.weights, order + 1, weight_bytes);
    if (seg_reads_offsets(pass))
        memcpy(job->offsets, (const char *)(order + 1) + weight_bytes,
               (size_t)seg_cell_count(&job->plan.grid) * sizeof *job->offsets);
}

static const void *reply_of(const seg_job *job, const seg_pass *pass) {
    const seg_merge merge = seg_passes_baseline[pass->id].merge;
    return pass->id == SEG_PASS_cell_sums ? (const void *)job->cell_sums
           : merge == SEG_MERGE_NONE      ? job->samples
           : merge == SEG_MERGE_BINS      ? job->state->bins
                                          : job->state->totals;
}

static bool has_memory(const seg_order_head *order, const seg_part_needs *needs,
                       const seg_part_memory *memory) {
    bool is_there = memory->state && (memory->bulk || !needs->bulk) &&
                    (memory->reply || !needs->reply) && (memory->rim || !needs->rim) &&
                    (memory->mask || !needs->mask) && (memory->rims || memory->rim_count <= 0);
    for (int i = 0; i < SEG_INPUTS; i++)
        is_there &= memory->inputs[i] || order->inputs[i].channels == 0;
    return is_there;
}

seg_status seg_obey_order(seg_context *context, const void *order, const seg_part_memory *memory) {
    const seg_order_head *head = order;
    seg_part_needs needs;
    SEG_TRY(check_order(context, head, memory, "memory"));
    SEG_TRY(seg_size_order(context, order, &needs));
    if (!has_memory(head, &needs, memory))
        return seg_fail(context, SEG_ERROR_ARGUMENT, "memory has NULL where the order needs some");
    seg_carver pieces = {};
    measure_job(context, head, &pieces);
    seg_begin_carving(&pieces, memory->state, memory->bulk);
    const seg_job own = lay_out(context, head, memory->inputs, &pieces);
    seg_job job;
    seg_pass pass;
    adopt(head, &own, &job, &pass);
    job.output.data = memory->mask;
    for (int32_t i = 0; i < memory->rim_count; i++)
        seg_read_rim(&own, reach_of(head), memory->rims[i], own.mask[head->state.iteration & 1]);
    SEG_TRY(seg_cpu_backend.run(context, &job, &pass));
    if (needs.rim)
        seg_write_rim(&own, reach_of(head), pass.to, memory->rim);
    if (needs.reply)
        memcpy(memory->reply, reply_of(&job, &pass), needs.reply);
    return SEG_OK;
}
