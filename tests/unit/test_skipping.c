/* Skipping quiet tiles changes nothing. Without the slow reference, these jobs can be large and
 * long enough for tiles to sleep on a flickering front, right beside others that are awake. */
#include <stdlib.h>
#include <string.h>

#include "context.h"
#include "marks.h"
#include "trial.h"

/* Noise on a pattern that spans many tiles. Only at the left does the start miss the object. */
static void paint(buffer *image, buffer *start, uint64_t *random) {
    const int noise = 100 + random_below(random, 56);
    FOR_EACH_VOXEL (image->host.size) {
        const bool bright = (y + x / 3 + z) % 40 < 20;
        ((uint8_t *)image->host.data)[i] = (uint8_t)(100 * bright + random_below(random, noise));
        ((uint8_t *)start->host.data)[i] = bright && (x > 40 || y > 40);
    }
}

static void a_run_with_skipping_equals_one_without(void **state) {
    static const int64_t SIZES[2][3] = {{500, 1300, 1}, {340, 150, 40}};
    seg_context *skipping = *state;
    seg_context *dense = new_context(SEG_AUTO);
    dense->schedule.visit_all_tiles = true;
    for (int seed = 0; seed < repetitions(14); seed++) {
        uint64_t random = (uint64_t)seed;
        const int64_t *size = SIZES[seed % 2];
        buffer image = new_buffer(size, SEG_UINT8, 1, nullptr);
        buffer start = new_buffer(size, SEG_UINT8, 1, nullptr);
        paint(&image, &start, &random);
        seg_options options = morph_options();
        options.start_mask = &start.view;
        options.smoothing = (3 + seed / 2) % 7;
        options.border = (seg_border)random_below(&random, 2);
        options.iterations = 42;
        skipping->schedule.tile_depth = 8 * random_below(&random, 2);
        assert_ok(skipping, seg_begin(skipping, &image.view, &options));
        assert_ok(dense, seg_begin(dense, &image.view, &options));
        while (seg_get_result(dense)->stop == SEG_RUNNING) {
            assert_ok(skipping, seg_step(skipping, 7));
            assert_ok(dense, seg_step(dense, 7));
            uint8_t *masks[2] = {current_mask(skipping, size), current_mask(dense, size)};
            if (memcmp(masks[0], masks[1], voxels_in(size)) != 0)
                fail_msg("seed %d, iteration %d", seed, seg_get_result(dense)->iterations);
            free(masks[0]);
            free(masks[1]);
        }
        assert_true(seg_get_result(skipping)->foreground_mean ==
                    seg_get_result(dense)->foreground_mean);
        free_buffer(&image);
        free_buffer(&start);
    }
    seg_context_destroy(dense);
}

/* Small fronts cross the faces, edges and corners of tiles that are otherwise asleep. */
static void a_seed_wakes_the_tiles_that_it_grows_into(void **state) {
    static const int64_t SIZES[2][3] = {{120, 270, 1}, {120, 70, 20}};
    static const seg_model MODELS[] = {SEG_MODEL_THRESHOLD, SEG_MODEL_CHAN_VESE, SEG_MODEL_GEODESIC,
                                       SEG_MODEL_MORPH_CHAN_VESE};
    seg_context *contexts[2] = {*state, new_context(SEG_AUTO)};
    contexts[0]->schedule.tile_depth = 8;
    contexts[1]->schedule.visit_all_tiles = true;
    for (int seed = 0; seed < repetitions(40); seed++) {
        uint64_t random = (uint64_t)seed;
        const int64_t *size = SIZES[seed / 4 % 2];
        buffer image = new_buffer(size, SEG_UINT8, 1, nullptr);
        FOR_EACH_VOXEL (size)
            ((uint8_t *)image.host.data)[i] =
                (uint8_t)(120 * (x > 30 && x < 85) + random_below(&random, 100));
        const seg_seed ball = {.position = {45 + random_below(&random, 22),
                                            (size[2] == 1 ? 236 : 16) + random_below(&random, 24),
                                            random_below(&random, (int)size[2])},
                               .radius = 3};
        seg_options options;
        seg_options_init(&options, sizeof options);
        options.model = MODELS[seed % 4];
        options.seeds = &ball;
        options.seed_count = 1;
        options.iterations = 16;
        uint8_t *masks[2];
        for (int i = 0; i < 2; i++)
            masks[i] = segment(contexts[i], &image.view, &options);
        assert_true(seg_get_result(contexts[0])->foreground_voxels > 0);
        if (memcmp(masks[0], masks[1], voxels_in(size)) != 0)
            fail_msg("seed %d", seed);
        free(masks[0]);
        free(masks[1]);
        free_buffer(&image);
    }
    seg_context_destroy(contexts[1]);
}

/* Fronts seldom use an iteration's whole reach, so the rule is also held against plain distances.
 */
static void a_change_wakes_just_the_tiles_within_its_reach(void **state) {
    const seg_job job = {.tile_size = {SEG_WORD_VOXELS, 12, 6}, .tiles = {3, 3, 3}};
    const seg_state same_force = {};
    seg_mark marks[27] = {};
    uint64_t random = 1;
    for (int round = 0; round < 4000; round++) {
        const int stages = 1 + random_below(&random, 6);
        const seg_pass pass = {.iteration = 1,
                               .first_stage = stages / 2,
                               .stages = stages - stages / 2,
                               .reach = 1,
                               .state = &same_force,
                               .marks_from = marks};
        int voxel[3];
        for (int axis = 0; axis < 3; axis++)
            voxel[axis] = random_below(&random, job.tile_size[axis]);
        marks[13] =
            (seg_mark)pass.iteration << SEG_MARK_SHIFT |
            seg_tiles_in_reach(&job, &pass, (seg_word)1 << voxel[0], voxel[1], voxel[1], voxel[2]);
        for (int tile = 0; tile < 27; tile++) {
            const int place[3] = {tile % 3, tile / 3 % 3, tile / 9};
            bool is_near = true;
            for (int axis = 0; axis < 3; axis++) {
                const int first = (place[axis] - 1) * job.tile_size[axis];
                is_near &= abs(seg_clamp(voxel[axis], first, first + job.tile_size[axis] - 1) -
                               voxel[axis]) <= stages;
            }
            assert_int_equal(
                seg_tile_is_due(&job, &pass, seg_place_at(place[0], place[1], place[2])), is_near);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_CONTEXT(a_run_with_skipping_equals_one_without),
        TEST_WITH_CONTEXT(a_seed_wakes_the_tiles_that_it_grows_into),
        cmocka_unit_test(a_change_wakes_just_the_tiles_within_its_reach),
    };
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
