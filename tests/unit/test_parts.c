/* An image cut into uneven parts gives the mask and the result of the whole, in every model. */
#include <segment/parts.h>
#include <stdlib.h>
#include <string.h>

#include "image.h"
#include "ledger.h"
#include "trial.h"

enum { CUTS = 3, MAX_PARTS = CUTS * CUTS * CUTS };

typedef struct part {
    void *inputs[4];
    void *bulk;
    void *state;
    void *rim;
} part;

typedef struct cluster {
    seg_context *worker;
    const seg_image *inputs[4];
    seg_extents cores[MAX_PARTS];
    part parts[MAX_PARTS];
    int32_t count;
    buffer mask;
} cluster;

static void cut_up(cluster *all, trial *job) {
    int cuts[3][CUTS + 1];
    for (int axis = 0; axis < 3; axis++) {
        const int side = (int)job->image.host.size[axis];
        cuts[axis][0] = 0;
        cuts[axis][1] = random_below(&job->random, side + 1);
        cuts[axis][2] = cuts[axis][1] + random_below(&job->random, side - cuts[axis][1] + 1);
        cuts[axis][3] = side;
    }
    FOR_EACH_VOXEL (((const int[]){CUTS, CUTS, CUTS})) {
        const seg_extents core = {{cuts[0][x], cuts[1][y], cuts[2][z]},
                                  {cuts[0][x + 1], cuts[1][y + 1], cuts[2][z + 1]}};
        if (core.begin[0] < core.end[0] && core.begin[1] < core.end[1] &&
            core.begin[2] < core.end[2])
            all->cores[all->count++] = core;
    }
}

static seg_image cropped(seg_image image, const int64_t begin[3], const int64_t end[3]) {
    for (int axis = 0; axis < 3; axis++) {
        image.data = (char *)image.data + begin[axis] * image.stride[axis];
        image.size[axis] = end[axis] - begin[axis];
    }
    return image;
}

static void *dense_copy(const seg_image *image, const seg_extents *box) {
    const seg_image view = cropped(*image, box->begin, box->end);
    char *copy =
        allocate_zeroed(voxels_in(view.size) * (size_t)view.channels * seg_type_size(view.type));
    seg_gather_voxels(&view, 0, seg_voxel_count(&view), copy);
    return copy;
}

static void keep_core(cluster *all, const seg_extents *core, const seg_extents *box, void *bytes) {
    const int64_t *at = box->begin;
    const seg_image own = seg_image_dense(bytes, all->mask.host.type, box->end[0] - at[0],
                                          box->end[1] - at[1], box->end[2] - at[2]);
    const seg_image kept = cropped(own, core->begin, core->end);
    FOR_EACH_VOXEL (kept.size) {
        const int to[3] = {x + (int)core->begin[0], y + (int)core->begin[1],
                           z + (int)core->begin[2]};
        set_sample(&all->mask, to[0], to[1], to[2], 0,
                   get_sample(&own, to[0] - (int)at[0], to[1] - (int)at[1], to[2] - (int)at[2], 0));
    }
}

/* Returns the part's new rim. */
static void *obey(cluster *all, int index, const seg_order *order) {
    part *own = &all->parts[index];
    seg_part_needs needs;
    assert_ok(all->worker, seg_size_order(all->worker, order->bytes, &needs));
    assert_int_equal(needs.reply, order->reply_bytes);
    for (int i = 0; !own->state && i < COUNT_OF(own->inputs); i++)
        own->inputs[i] = all->inputs[i] ? dense_copy(all->inputs[i], &order->box) : nullptr;
    own->bulk = own->bulk ? own->bulk : allocate_zeroed(needs.bulk + 1);
    own->state = own->state ? own->state : allocate_zeroed(needs.state);
    const void *rims[MAX_PARTS];
    seg_part_memory memory = {
        .bulk = own->bulk, .state = own->state, .rims = rims, .reply = order->reply};
    memcpy(memory.inputs, own->inputs, sizeof own->inputs);
    for (int i = 0; i < all->count; i++)
        if (i != index && all->parts[i].rim)
            rims[memory.rim_count++] = all->parts[i].rim;
    memory.rim = needs.rim ? allocate_zeroed(needs.rim) : nullptr;
    memory.mask = needs.mask ? allocate_zeroed(needs.mask) : nullptr;
    /* A copy catches writes that were not announced. */
    if (!needs.writes_bulk)
        memory.bulk = memcpy(allocate_zeroed(needs.bulk + 1), own->bulk, needs.bulk);
    assert_ok(all->worker, seg_obey_order(all->worker, order->bytes, &memory));
    if (!needs.writes_bulk) {
        assert_int_equal(memcmp(memory.bulk, own->bulk, needs.bulk), 0);
        free(memory.bulk);
    }
    if (memory.mask)
        keep_core(all, &all->cores[index], &order->box, memory.mask);
    free(memory.mask);
    return memory.rim;
}

static int dispatch(void *user, const seg_order *orders) {
    cluster *all = user;
    void *rims[MAX_PARTS] = {};
    for (int i = 0; i < all->count; i++)
        rims[i] = orders[i].bytes ? obey(all, i, &orders[i]) : nullptr;
    for (int i = 0; i < all->count; i++) {
        free(all->parts[i].rim);
        all->parts[i].rim = rims[i];
    }
    return true;
}

static void free_parts(cluster *all) {
    for (part *each = all->parts; each < all->parts + all->count; each++) {
        for (int i = 0; i < COUNT_OF(each->inputs); i++)
            free(each->inputs[i]);
        free(each->bulk);
        free(each->state);
        free(each->rim);
    }
    free_buffer(&all->mask);
}

static void assert_same_results(const seg_result *ours, const seg_result *expected) {
    assert_memory_equal(ours, expected, offsetof(seg_result, phases));
    assert_memory_equal(ours->phase_voxels, expected->phase_voxels,
                        offsetof(seg_result, channel_weights) - offsetof(seg_result, phase_voxels));
    assert_memory_equal(&ours->noise, &expected->noise,
                        offsetof(seg_result, objects) - offsetof(seg_result, noise));
    assert_int_equal(ours->objects, expected->objects);
    assert_int_equal(ours->foreground, expected->foreground);
    assert_memory_equal(ours->excluded_voxels, expected->excluded_voxels,
                        sizeof ours->excluded_voxels);
}

/* `alone` is the worker too. A seed may lie outside the region, so the job may be refused. */
static seg_status run_trial(seg_context *leader, seg_context *alone, trial *job) {
    const seg_image *image = &job->image.view;
    const seg_options *options = &job->options;
    const seg_type type = options->keep_apart ? SEG_UINT16 : SEG_UINT8;
    cluster all = {.worker = alone,
                   .inputs = {image, options->start_mask, options->roi, options->edge_map},
                   .mask = new_buffer(image->size, type, 1, nullptr)};
    buffer expected = new_buffer(image->size, type, 1, nullptr);
    cut_up(&all, job);
    const seg_status status =
        seg_lead(leader, image, options, all.cores, all.count, dispatch, &all);
    if (status != SEG_ERROR_MEMORY)
        assert_int_equal(status, seg_segment(alone, image, options, &expected.view));
    if (status == SEG_ERROR_ARGUMENT)
        assert_string_equal(seg_message(leader), seg_message(alone));
    if (status == SEG_OK && memcmp(all.mask.host_block, expected.host_block, expected.bytes) != 0)
        fail_msg("seed %d gives another mask", (int)job->seed);
    if (status == SEG_OK)
        assert_same_results(seg_get_result(leader), seg_get_result(alone));
    free_buffer(&expected);
    free_parts(&all);
    return status;
}

static void uneven_parts(void **state) {
    seg_context *leader = new_context(1);
    int done = 0;
    for (uint64_t seed = 3000000; seed < 3000000 + (uint64_t)repetitions(180); seed++) {
        trial *job = seed % 3 ? new_trial(seed, nullptr) : new_chan_vese_trial(seed, nullptr);
        seg_seed seeds[MOST_SEEDS];
        if (seed % 3 == 1)
            choose_seeded_options(job, seeds);
        job->options.max_iterations = 30;
        job->options.measure_energy = seed % 6 == 0;
        done += run_trial(leader, *state, job) == SEG_OK;
        free_trial(job);
    }
    assert_true(2 * done > repetitions(180));
    seg_context_destroy(leader);
}

static void each_of_the_leaders_allocations_may_fail(void **state) {
    trial *job = new_trial(1, (const int64_t[]){9, 8, 1});
    job->options = default_options();
    job->options.local_radius = 0;
    const uint64_t random = job->random;
    seg_status status = SEG_ERROR_MEMORY;
    for (int failing = 2; status != SEG_OK; failing++) {
        ledger book = {.fail_at = failing};
        seg_context *leader = nullptr;
        assert_int_equal(create_counted(&book, &leader), SEG_OK);
        job->random = random;
        status = run_trial(leader, *state, job);
        assert_int_equal(status, has_failed(&book) ? SEG_ERROR_MEMORY : SEG_OK);
        seg_context_destroy(leader);
        assert_int_equal(book.live, 0);
    }
    free_trial(job);
}

static void bad_arguments_are_named(void **state) {
    static const int64_t NO_ORDER[8];
    const seg_image image = seg_image_dense(NO_ORDER, SEG_UINT8, 4, 4, 1);
    const seg_extents half = {{0, 0, 0}, {4, 2, 1}};
    assert_names(*state, seg_lead(*state, &image, nullptr, &half, 1, dispatch, nullptr), "cores");
    assert_names(*state, seg_lead(*state, &image, nullptr, &half, 1, nullptr, nullptr), "dispatch");
    assert_names(*state, seg_size_order(*state, NO_ORDER, &(seg_part_needs){}), "another build");
    assert_names(*state, seg_obey_order(*state, NO_ORDER, nullptr), "memory is NULL");
}

static int reject_tasks(void *user, const seg_order *orders) {
    return 0;
}

/* In the first two cases, the cores' voxel counts add up to that of the image. */
static void cores_must_cover_each_voxel_once(void **state) {
    static const struct {
        int32_t count;
        seg_extents cores[5];
        const char *cause;
    } CASES[] = {
        {2, {{{0, 0, 0}, {3, 3, 1}}, {{0, 0, 0}, {3, 3, 1}}}, "overlap at voxel 0,0,0"},
        {2, {{{0, 0, 0}, {2, 3, 2}}, {{1, 0, 0}, {2, 3, 2}}}, "overlap at voxel 1,0,0"},
        {2, {{{0, 0, 0}, {3, 1, 2}}, {{0, 2, 0}, {3, 3, 2}}}, "gap at voxel 0,1,0"},
        {2, {{{0, 0, 0}, {3, 3, 2}}, {{2, 2, 1}, {3, 3, 2}}}, "overlap at voxel 2,2,1"},
        {2, {{{0, 0, 0}, {3, 3, 2}}, {{0, 1, 0}, {3, 1, 2}}}, "cores[1] is empty"},
        {1, {{{0, 0, 1}, {3, 3, 3}}}, "beyond the image along z"},
        {0, {}, "count is less than 1"},
        /* A valid partition that no plane cuts in two. */
        {5,
         {{{0, 0, 0}, {2, 1, 2}},
          {{2, 0, 0}, {3, 2, 2}},
          {{1, 2, 0}, {3, 3, 2}},
          {{0, 1, 0}, {1, 3, 2}},
          {{1, 1, 0}, {2, 2, 2}}},
         nullptr},
    };
    const seg_image image = seg_image_dense(CASES, SEG_UINT8, 3, 3, 2);
    for (int i = 0; i < COUNT_OF(CASES); i++) {
        const seg_status status = seg_lead(*state, &image, nullptr, CASES[i].cores, CASES[i].count,
                                           reject_tasks, nullptr);
        if (CASES[i].cause)
            assert_names(*state, status, CASES[i].cause);
        else
            assert_int_equal(status, SEG_CANCELLED);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_CONTEXT(uneven_parts),
        TEST_WITH_CONTEXT(each_of_the_leaders_allocations_may_fail),
        TEST_WITH_CONTEXT(bad_arguments_are_named),
        TEST_WITH_CONTEXT(cores_must_cover_each_voxel_once),
    };
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
