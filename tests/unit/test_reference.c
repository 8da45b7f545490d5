/* Every way of scheduling a job equals the reference after every iteration. */
#include <stdio.h>

#include "context.h"
#include "trial.h"

static int last_iteration(const trial *job) {
    for (int n = 0; n < job->iterations; n++)
        if (job->options.iterations == SEG_AUTO && job->expected[n].stop != SEG_RUNNING)
            return n;
    return job->iterations;
}

static void check_mask(seg_context *context, const trial *job, const buffer *mask, int iteration) {
    char label[160];
    (void)snprintf(label, sizeof label, "seed %d, %s, %d threads, tile depth %d, iteration %d",
                   (int)job->seed, context->schedule.instruction_set->name,
                   context->options.threads, context->schedule.tile_depth, iteration);
    const seg_result *result = seg_get_result(context);
    assert_holds_mask(mask, job->expected[iteration].mask, label);
    if (result->iterations != iteration ||
        result->foreground_voxels != job->expected[iteration].foreground_voxels)
        fail_msg("%s: wrong counts", label);
    assert_int_equal(result->device, tested_device());
}

static void check_schedule(seg_context *context, trial *job) {
    buffer mask = new_buffer(job->image.host.size, SEG_UINT8, 1, &job->random);
    if (random_below(&job->random, 2))
        move_to_device(&mask);
    const int last = last_iteration(job);
    assert_ok(context, seg_begin(context, &job->image.view, &job->options));
    for (int n = 0; n <= last; n++) {
        assert_ok(context, seg_get_mask(context, &mask.view));
        check_mask(context, job, &mask, n);
        assert_int_equal(seg_get_result(context)->stop == SEG_RUNNING, n < last);
        assert_ok(context, seg_step(context, 1));
    }
    const seg_stop stepped = seg_get_result(context)->stop;
    if (job->options.iterations == SEG_AUTO)
        assert_int_equal(stepped,
                         job->expected[last].stop ? job->expected[last].stop : SEG_STOP_LIMIT);

    assert_ok(context, seg_segment(context, &job->image.view, &job->options, &mask.view));
    check_mask(context, job, &mask, last);
    assert_int_equal(seg_get_result(context)->stop, stepped);
    free_buffer(&mask);
}

static void check_instruction_set(seg_context *context, trial *job,
                                  const seg_instruction_set *set) {
    static const int DEPTHS[] = {0, 0, 0, 1, 2, 5, 24};
    context->schedule =
        (seg_schedule){.instruction_set = set,
                       .tile_depth = DEPTHS[random_below(&job->random, COUNT_OF(DEPTHS))],
                       .visit_all_tiles = random_below(&job->random, 6) == 0,
                       .share_small_jobs = true};
    check_schedule(context, job);
}

enum { CONTEXTS = 4 };

static void check_trial(seg_context *contexts[CONTEXTS], trial *job) {
    solve_trial(job);
    buffer *inputs[] = {&job->image, &job->start_mask, &job->roi};
    for (int i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i]->bytes && random_below(&job->random, 3))
            move_to_device(inputs[i]);
    int turn = (int)job->seed;
    for (const seg_instruction_set *set = seg_instruction_sets; set->name; set++)
        if (set->is_supported())
            check_instruction_set(contexts[turn++ % CONTEXTS], job, set);
    check_instruction_set(contexts[turn % CONTEXTS], job, seg_best_instruction_set());
    free_trial(job);
}

/* Contexts live on from job to job, so that leftovers in their memory would show. */
static int create_contexts(void **state) {
    static const int THREADS[CONTEXTS] = {1, 2, 3, 64};
    static seg_context *contexts[CONTEXTS];
    for (int i = 0; i < CONTEXTS; i++)
        contexts[i] = new_context(THREADS[i]);
    *state = contexts;
    return 0;
}

static int destroy_contexts(void **state) {
    seg_context **contexts = *state;
    for (int i = 0; i < CONTEXTS; i++)
        seg_context_destroy(contexts[i]);
    return 0;
}

static void random_jobs(void **state) {
    for (int seed = 0; seed < repetitions(300); seed++)
        check_trial(*state, new_trial((uint64_t)seed, nullptr));
}

/* Long enough, in enough tiles, for most of them to fall asleep while a front still moves. */
static void travelling_fronts(void **state) {
    static const int64_t SIZES[2][3] = {{300, 560, 1}, {180, 84, 20}};
    for (int seed = 0; seed < repetitions(8); seed++) {
        trial *job = new_trial(1000000 + (uint64_t)seed, SIZES[seed % 2]);
        job->options.start_mask = nullptr;
        job->options.start = SEG_START_DISK;
        job->options.smoothing = seed / 2 % 4;
        job->options.iterations = job->iterations = 40;
        check_trial(*state, job);
    }
}

static void odd_stack_with_unequal_weights(void **state) {
    trial *job = new_trial(2000000, (const int64_t[]){210, 281, 10});
    job->options = morph_options();
    job->options.start = SEG_START_CHECKERBOARD;
    job->options.lambda_in = 1;
    job->options.lambda_out = 2;
    job->options.smoothing = 0;
    job->options.iterations = job->iterations = 15;
    check_trial(*state, job);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(random_jobs, create_contexts, destroy_contexts),
        cmocka_unit_test_setup_teardown(travelling_fronts, create_contexts, destroy_contexts),
        cmocka_unit_test_setup_teardown(odd_stack_with_unequal_weights, create_contexts,
                                        destroy_contexts),
    };
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
