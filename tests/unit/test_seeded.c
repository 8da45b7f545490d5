/* Seeded jobs that are drawn on as they run. Any device, instruction set and skipping has to equal
 * one plain thread that visits every tile. The definitions are tested in tests/python. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "context.h"
#include "trial.h"

enum { ROUNDS = 6 };

/* Returns the status that both calls gave. */
static seg_status assert_same_status(seg_context *contexts[2], seg_status first,
                                     seg_status second) {
    assert_int_equal(first, second);
    if (first != SEG_OK) {
        assert_int_equal(first, SEG_ERROR_ARGUMENT);
        assert_string_equal(seg_message(contexts[0]), seg_message(contexts[1]));
    }
    return first;
}

static void assert_same_state(seg_context *contexts[2], trial *job) {
    const int64_t *size = job->image.host.size;
    buffer masks[2];
    for (int i = 0; i < 2; i++) {
        masks[i] = new_buffer(size, job->options.keep_apart ? SEG_UINT16 : SEG_UINT8, 1, nullptr);
        if (i == 1 && random_below(&job->random, 2))
            move_to_device(&masks[i]);
        assert_ok(contexts[i], seg_get_mask(contexts[i], &masks[i].view));
        fetch_from_device(&masks[i]);
    }
    const seg_result *results[2] = {seg_get_result(contexts[0]), seg_get_result(contexts[1])};
    int64_t foreground = 0;
    FOR_EACH_VOXEL (size) {
        const double label = get_sample(&masks[0].host, x, y, z, 0);
        if (label != get_sample(&masks[1].host, x, y, z, 0) ||
            label > (job->options.keep_apart ? results[0]->objects : 1))
            fail_msg("seed %d, iteration %d: voxel %d,%d,%d", (int)job->seed,
                     results[0]->iterations, x, y, z);
        foreground += label > 0;
    }
    assert_int_equal(results[0]->foreground_voxels, foreground);
    assert_int_equal(results[1]->foreground_voxels, foreground);
    assert_int_equal(results[0]->iterations, results[1]->iterations);
    assert_int_equal(results[0]->stop, results[1]->stop);
    assert_true(foreground == 0 || results[0]->foreground_mean == results[1]->foreground_mean);
    free_buffer(&masks[0]);
    free_buffer(&masks[1]);
}

/* Returns whether the job could begin: a seed may lie outside the region. */
static bool run_trial(seg_context *contexts[2], trial *job) {
    const seg_status plain = seg_begin(contexts[0], &job->image.view, &job->options);
    buffer *inputs[] = {&job->image, &job->start_mask, &job->roi};
    for (int i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i]->bytes && random_below(&job->random, 2))
            move_to_device(inputs[i]);
    if (assert_same_status(contexts, plain,
                           seg_begin(contexts[1], &job->image.view, &job->options)) != SEG_OK)
        return false;
    for (int round = 0; round < ROUNDS; round++) {
        assert_same_state(contexts, job);
        const int32_t iterations = 1 + random_below(&job->random, 25);
        for (int i = 0; i < 2; i++)
            assert_ok(contexts[i], seg_step(contexts[i], iterations));
        assert_same_state(contexts, job);
        seg_seed balls[MOST_SEEDS];
        const int count = random_balls(&job->random, job->image.host.size, balls);
        seg_status (*add)(seg_context *, const seg_seed *, int32_t) =
            round == 1 ? seg_add_barriers : seg_add_seeds;
        if (round % 2)
            assert_same_status(contexts, add(contexts[0], balls, count),
                               add(contexts[1], balls, count));
    }
    return true;
}

static void every_schedule_equals_the_plainest(void **state) {
    static const int64_t LARGE[2][3] = {{400, 700, 1}, {230, 110, 40}};
    seg_context_options cpu;
    seg_context_options_init(&cpu, sizeof cpu);
    cpu.device = SEG_DEVICE_CPU;
    cpu.threads = 1;
    seg_context *contexts[2] = {nullptr, new_context(3)};
    assert_int_equal(seg_context_create(&cpu, &contexts[0]), SEG_OK);
    contexts[0]->schedule =
        (seg_schedule){.instruction_set = &seg_instruction_sets[0], .visit_all_tiles = true};
    int sets = 0;
    while (seg_instruction_sets[sets].name && seg_instruction_sets[sets].is_supported())
        sets++;
    int begun = 0;
    for (int seed = 0; begun < repetitions(200); seed++) {
        assert_true(seed < 4 * begun + 20);
        trial *job = new_trial((uint64_t)seed, seed % 9 < 2 ? LARGE[seed % 9] : nullptr);
        seg_seed seeds[MOST_SEEDS];
        choose_seeded_options(job, seeds);
        contexts[1]->schedule = (seg_schedule){
            .instruction_set = &seg_instruction_sets[random_below(&job->random, sets)],
            .tile_depth = (const int[]){0, 0, 1, 2, 5}[random_below(&job->random, 5)],
            .share_small_jobs = true};
        begun += run_trial(contexts, job);
        free_trial(job);
    }
    seg_context_destroy(contexts[0]);
    seg_context_destroy(contexts[1]);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_schedule_equals_the_plainest)};
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
