/* chan-vese on seeded random jobs: each stage against the reference, and every schedule against the
 * plainest one on the CPU. */
#include <stdlib.h>

#include "chan_vese/cell_sums.h"
#include "chan_vese/flatten.h"
#include "chan_vese/local_means.h"
#include "chan_vese_reference.h"
#include "context.h"
#include "trial.h"

static uint16_t *fetch_guide(seg_context *context) {
    const seg_run *run = &context->run;
    const size_t bytes = voxels_in(run->image.size) * sizeof(uint16_t);
    uint16_t *guide = allocate_zeroed(bytes);
    assert_ok(context, run->backend->read(context, guide, run->job.levels.data, bytes));
    return guide;
}

/* Now and then rows that take several blocks of the guide, and several groups of cells. */
static const int64_t *size_for(int seed) {
    static const int64_t WIDE[3][3] = {{1100, 41, 1}, {297, 31, 6}, {512, 12, 9}};
    return seed % 7 == 1 ? WIDE[seed / 7 % 3] : nullptr;
}

static void the_guide_is_as_defined(void **state) {
    seg_context *context = *state;
    int excluding_count = 0;
    for (int seed = 0; seed < repetitions(100); seed++) {
        trial *job = new_chan_vese_trial(4000000 + (uint64_t)seed, size_for(seed));
        job->options.local_radius = 0;
        assert_ok(context, seg_begin(context, &job->image.view, &job->options));
        uint16_t *guide = fetch_guide(context);
        uint16_t *expected =
            reference_guide(&job->image.host, job->options.roi ? &job->roi.host : nullptr,
                            seg_get_result(context)->channel_weights, &context->run.job.plan);
        excluding_count += seg_get_result(context)->excluded_voxels[0] > 0;
        FOR_EACH_VOXEL (job->image.host.size)
            if (guide[i] != expected[i])
                fail_msg("seed %d, voxel %d,%d,%d: %d, not %d", seed, x, y, z, guide[i],
                         expected[i]);
        free(expected);
        free(guide);
        free_trial(job);
    }
    assert_true(excluding_count >= repetitions(100) / 25);
}

static void check_local_round(seg_context *context, int seed) {
    const seg_run *run = &context->run;
    uint16_t *guide = fetch_guide(context);
    double *expected = reference_flattened(guide, run->image.size, &run->job.plan);
    free(guide);
    assert_ok(context, seg_run_pass(context, SEG_PASS_cell_sums, seg_cell_sums_items(&run->job)));
    assert_ok(context,
              seg_run_pass(context, SEG_PASS_local_means, seg_local_means_items(&run->job)));
    assert_ok(context, seg_run_pass(context, SEG_PASS_flatten, seg_flatten_items(&run->job)));
    guide = fetch_guide(context);
    /* Offsets and levels are both cut to whole numbers. */
    FOR_EACH_VOXEL (run->image.size)
        if (fabs(guide[i] - expected[i]) > 3)
            fail_msg("seed %d, voxel %d,%d,%d: %d, not %f", seed, x, y, z, guide[i], expected[i]);
    free(guide);
    free(expected);
}

static void local_means_are_as_defined(void **state) {
    int checked = 0;
    for (int seed = 0; checked < repetitions(50); seed++) {
        trial *job = new_chan_vese_trial(5000000 + (uint64_t)seed, size_for(seed));
        seg_context *context = *state;
        assert_ok(context, seg_begin(context, &job->image.view, &job->options));
        if (context->run.job.offsets && context->run.job.plan.phases > 1) {
            check_local_round(context, seed);
            checked++;
        }
        free_trial(job);
    }
}

static void assert_shows(seg_context *context, const evolution *expected, int seed) {
    const seg_result *result = seg_get_result(context);
    const bool inverted =
        context->run.job.foreground == SEG_FOREGROUND_DARK && expected->plan->phases == 2;
    uint8_t *mask = current_mask(context, expected->size);
    int64_t counts[SEG_MAX_PHASES] = {};
    FOR_EACH_VOXEL (expected->size) {
        const int label = expected->guide[i] == 0 ? 0
                          : inverted              ? !expected->phase[i]
                                                  : expected->plan->label[expected->phase[i]];
        if (mask[i] != label)
            fail_msg("seed %d, iteration %d: voxel %d,%d,%d is wrong", seed, result->iterations, x,
                     y, z);
        counts[label] += expected->guide[i] != 0;
    }
    assert_memory_equal(counts, result->phase_voxels, sizeof counts);
    if (expected->plan->contrast > 0)
        assert_true(fabs(result->energy - reference_energy(expected)) <=
                    1e-9 * (1 + fabs(result->energy)));
    free(mask);
}

/* Given starts are the morphological model's too, and are tested there. */
static void take_start(seg_context *context, const trial *job, evolution *expected) {
    memcpy(expected->mean, expected->plan->first_mean, sizeof expected->mean);
    expected->phase = current_mask(context, expected->size);
    if (job->options.start == SEG_START_AUTO && !job->options.start_mask)
        reference_start(expected);
    else if (context->run.polarity < 0)
        FOR_EACH_VOXEL (expected->size)
            expected->phase[i] = !expected->phase[i] && expected->guide[i] != 0;
    if (job->options.start == SEG_START_AUTO)
        reference_update_means(expected);
}

static void each_iteration_is_as_defined_and_lowers_the_energy(void **state) {
    seg_context *context = *state;
    for (int seed = 0; seed < repetitions(80); seed++) {
        trial *job = new_chan_vese_trial(6000000 + (uint64_t)seed, nullptr);
        job->options.measure_energy = true;
        assert_ok(context, seg_begin(context, &job->image.view, &job->options));
        const seg_result *result = seg_get_result(context);
        uint16_t *guide = fetch_guide(context);
        evolution expected = {.size = job->image.host.size,
                              .guide = guide,
                              .plan = &context->run.job.plan,
                              .front_only = job->options.start_mask != nullptr,
                              .area_cost = context->run.state.data_term.area_cost};
        take_start(context, job, &expected);
        assert_shows(context, &expected, seed);
        while (result->stop == SEG_RUNNING) {
            const double before = result->energy;
            const bool changed = reference_iteration(&expected);
            const bool moved = reference_update_means(&expected);
            assert_ok(context, seg_step(context, 1));
            assert_shows(context, &expected, seed);
            assert_false(result->energy > before || result->energy < 0);
            assert_int_equal(result->stop == SEG_STOP_CONVERGED, !changed && !moved);
        }
        free(expected.phase);
        free(guide);
        free_trial(job);
    }
}

static void assert_same_result(const seg_result *a, const seg_result *b, int channels) {
    seg_result copy;
    memcpy(&copy, b, sizeof copy);
    copy.device = a->device;
    copy.channel_weights = a->channel_weights;
    assert_int_equal(a->phases, b->phases);
    assert_memory_equal(a, &copy, offsetof(seg_result, phases));
    assert_memory_equal(a->phase_voxels, copy.phase_voxels,
                        sizeof copy - offsetof(seg_result, phase_voxels));
    if (a->channel_weights)
        assert_memory_equal(a->channel_weights, b->channel_weights, channels * sizeof(double));
}

static void assert_equal_runs(seg_context *plain, seg_context *context, trial *job) {
    const int64_t *size = job->image.host.size;
    assert_ok(plain, seg_begin(plain, &job->image.host, &job->options));
    move_to_device(&job->image);
    assert_ok(context, seg_begin(context, &job->image.view, &job->options));
    for (bool running = true; running;) {
        running = seg_get_result(plain)->stop == SEG_RUNNING;
        uint8_t *expected = current_mask(plain, size);
        buffer mask = new_buffer(size, SEG_UINT8, 1, &job->random);
        if (job->seed % 2)
            move_to_device(&mask);
        assert_ok(context, seg_get_mask(context, &mask.view));
        fetch_from_device(&mask);
        assert_holds_mask(&mask, expected, "against the plainest schedule");
        assert_same_result(seg_get_result(plain), seg_get_result(context),
                           (int)job->image.host.channels);
        assert_ok(plain, seg_step(plain, 1));
        assert_ok(context, seg_step(context, 1));
        free_buffer(&mask);
        free(expected);
    }
}

static void no_schedule_or_device_changes_a_result(void **state) {
    static const int THREADS[] = {1, 2, 3, 64};
    seg_context *plain = new_context(1);
    plain->options.device = SEG_DEVICE_CPU;
    plain->schedule = (seg_schedule){&seg_instruction_sets[0], .visit_all_tiles = true};
    const int sets =
        (int)(((seg_context *)*state)->schedule.instruction_set - seg_instruction_sets) + 1;
    seg_context *contexts[COUNT_OF(THREADS)];
    for (int i = 0; i < COUNT_OF(THREADS); i++)
        contexts[i] = new_context(THREADS[i]);
    for (int seed = 0; seed < repetitions(240); seed++) {
        trial *job = new_chan_vese_trial(7000000 + (uint64_t)seed, size_for(seed));
        seg_context *context = contexts[seed / 3 % COUNT_OF(THREADS)];
        context->schedule = (seg_schedule){&seg_instruction_sets[seed % sets],
                                           .tile_depth = seed % 5, .share_small_jobs = true};
        job->options.max_iterations = 40;
        assert_equal_runs(plain, context, job);
        free_trial(job);
    }
    for (int i = 0; i < COUNT_OF(THREADS); i++)
        seg_context_destroy(contexts[i]);
    seg_context_destroy(plain);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_CONTEXT(the_guide_is_as_defined),
        TEST_WITH_CONTEXT(local_means_are_as_defined),
        TEST_WITH_CONTEXT(each_iteration_is_as_defined_and_lowers_the_energy),
        TEST_WITH_CONTEXT(no_schedule_or_device_changes_a_result),
    };
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
