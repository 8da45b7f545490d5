#include "seeds.h"

#include <inttypes.h>
#include <stdio.h>

#include "context.h"
#include "draw.h"
#include "image.h"

typedef struct place_text {
    char text[64];
} place_text;

static place_text place_of(const seg_image *image, const int64_t at[3], char between) {
    place_text place;
    const int length =
        snprintf(place.text, sizeof place.text, "%" PRId64 "%c%" PRId64, at[0], between, at[1]);
    if (image->size[2] > 1 || (at != image->size && at[2] != 0))
        (void)snprintf(place.text + length, sizeof place.text - (size_t)length, "%c%" PRId64,
                       between, at[2]);
    return place;
}

seg_status seg_check_balls(seg_context *context, const seg_image *image, const seg_seed *balls,
                           int32_t count, const char *kind) {
    for (int32_t i = 0; i < count; i++) {
        const int64_t *at = balls[i].position;
        for (int axis = 0; axis < 3; axis++)
            if (at[axis] < 0 || at[axis] >= image->size[axis])
                return seg_fail(context, SEG_ERROR_ARGUMENT,
                                "the %s at %s lies outside the image, which is %s, counted from 0",
                                kind, place_of(image, at, ',').text,
                                place_of(image, image->size, 'x').text);
        if (!(balls[i].radius >= 0 && balls[i].radius <= (double)SEG_MAX_SIDE))
            return seg_fail(context, SEG_ERROR_ARGUMENT, "the %s at %s needs a radius in 0..2^30",
                            kind, place_of(image, at, ',').text);
    }
    return SEG_OK;
}

int64_t seg_ball_items(const seg_ball *ball) {
    const seg_bounds *bounds = &ball->bounds;
    const int64_t columns = seg_divide_up(bounds->begin[0] + bounds->size[0], SEG_WORD_VOXELS) -
                            bounds->begin[0] / SEG_WORD_VOXELS;
    return columns * bounds->size[1] * bounds->size[2];
}

/* A point may stand for a ball of `point_radius` voxels, whatever their shape. */
static seg_pass pass_over(const seg_run *run, seg_pass_id id, seg_seed seed, double point_radius) {
    seg_pass pass = {.id = id, .ball.radius = seed.radius > 0 ? seed.radius : point_radius};
    seg_ball *ball = &pass.ball;
    seg_relative_sides(&run->job.box, run->image.spacing, ball->sides);
    for (int axis = 0; axis < 3; axis++) {
        ball->sides[axis] = seed.radius > 0 ? fmin(ball->sides[axis], 0x1p31) : 1;
        const double reach = floor(ball->radius / ball->sides[axis]);
        ball->centre[axis] = (int32_t)seed.position[axis];
        ball->bounds.begin[axis] = (int32_t)fmax(ball->centre[axis] - reach, 0);
        ball->bounds.size[axis] =
            (int32_t)fmin(ball->centre[axis] + reach + 1, run->job.box.size[axis]) -
            ball->bounds.begin[axis];
    }
    pass.items = seg_ball_items(ball);
    return pass;
}

static seg_status refuse_seed(seg_context *context, const seg_seed *seed) {
    const seg_run *run = &context->run;
    const seg_seed_check *check = &run->state.seed_check;
    const place_text place = place_of(&run->image, seed->position, ',');
    const double value = check->value / (double)run->image.channels;
    if (!isfinite(value))
        return seg_fail(context, SEG_ERROR_ARGUMENT, "the seed at %s lies on %s", place.text,
                        isnan(value) ? "NaN" : "an infinite value");
    if (!check->is_in_region)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "the seed at %s lies outside the region of interest", place.text);
    return seg_fail(context, SEG_ERROR_ARGUMENT,
                    "the seed at %s has the value %.9g, outside the range %.9g:%.9g", place.text,
                    value, run->result.threshold_range[0], run->result.threshold_range[1]);
}

static seg_status check_seeds(seg_context *context, const seg_seed *seeds, int32_t count) {
    seg_run *run = &context->run;
    if (run->job.owners && count > SEG_MAX_OBJECTS - run->result.objects)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "objects that are kept apart can have labels up to %d", SEG_MAX_OBJECTS);
    if (count == 0)
        return SEG_OK;
    seg_seed_check *check = &run->state.seed_check;
    *check = (seg_seed_check){};
    SEG_TRY(run->backend->write(context, &run->job.state->seed_check, check, sizeof *check));
    for (int32_t i = 0; i < count; i++) {
        const seg_pass pass = pass_over(run, SEG_PASS_check_seed, seeds[i], 0);
        SEG_TRY(run->backend->run(context, &run->job, &pass));
    }
    SEG_TRY(seg_read_state(context));
    return check->has_fault ? refuse_seed(context, &seeds[check->good_seeds]) : SEG_OK;
}

static seg_status paint_seeds(seg_context *context, const seg_seed *seeds, int32_t count) {
    seg_run *run = &context->run;
    for (int32_t i = 0; i < count; i++) {
        seg_pass pass = pass_over(run, SEG_PASS_paint_seed, seeds[i], run->point_radius);
        pass.to = run->job.drawn;
        pass.ball.first_label = run->result.objects + 1;
        pass.ball.label = pass.ball.first_label + i;
        SEG_TRY(run->backend->run(context, &run->job, &pass));
    }
    run->result.objects += run->job.owners ? count : 0;
    return SEG_OK;
}

static seg_status draw_mask(seg_context *context, const seg_job *job, seg_word *plane) {
    return context->run.backend->run(context, job, &(seg_pass){.id = SEG_PASS_draw, .to = plane});
}

static seg_status count_labels(seg_context *context) {
    seg_run *run = &context->run;
    SEG_TRY(seg_read_state(context));
    const int64_t highest = run->state.totals[0];
    if (highest == SEG_CONTESTED || run->job.start_mask.channels > 1)
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "to keep its objects apart, the start mask must be one channel of whole "
                        "numbers from 0 to %d",
                        SEG_MAX_OBJECTS);
    run->result.objects = highest > 0 ? (int32_t)highest : 0;
    return SEG_OK;
}

seg_status seg_draw_start(seg_context *context) {
    const seg_run *run = &context->run;
    if (!run->job.drawn)
        return SEG_OK;
    SEG_TRY(draw_mask(context, &run->job, run->job.drawn));
    if (run->job.owners)
        SEG_TRY(count_labels(context));
    SEG_TRY(check_seeds(context, run->options.seeds, run->options.seed_count));
    return paint_seeds(context, run->options.seeds, run->options.seed_count);
}

seg_status seg_sketch_start(seg_context *context, seg_start_part part, double least_radius,
                            double most_radius, seg_word *plane) {
    const seg_run *run = &context->run;
    seg_job unlabelled = run->job;
    unlabelled.owners = nullptr;
    if (!part.has_mask)
        unlabelled.start_mask.data = nullptr;
    SEG_TRY(draw_mask(context, &unlabelled, plane));
    for (int32_t i = 0; i < part.seed_count; i++) {
        seg_seed seed = part.seeds[i];
        seed.radius = fmin(fmax(seed.radius, least_radius), most_radius);
        seg_pass pass = pass_over(run, SEG_PASS_paint_seed, seed, 0);
        pass.to = plane;
        SEG_TRY(run->backend->run(context, &unlabelled, &pass));
    }
    return SEG_OK;
}

seg_status seg_read_seed(seg_context *context, seg_seed seed, double *value) {
    const seg_run *run = &context->run;
    seed.radius = 0;
    const seg_pass pass = pass_over(run, SEG_PASS_check_seed, seed, 0);
    SEG_TRY(run->backend->run(context, &run->job, &pass));
    return run->backend->read(context, value, &run->job.state->totals[SEG_SEED_VALUE],
                              sizeof *value);
}

seg_status seg_find_scope(seg_context *context) {
    return context->run.job.is_seeded && !context->schedule.visit_all_tiles
               ? seg_run_and_read(context, SEG_PASS_scope)
               : SEG_OK;
}

static seg_status paint_barriers(seg_context *context, const seg_seed *balls, int32_t count) {
    seg_run *run = &context->run;
    if (!run->job.region) {
        run->job.region = run->job.spare_region;
        SEG_TRY(seg_run_pass(context, SEG_PASS_region, 0));
    }
    for (int32_t i = 0; i < count; i++) {
        const seg_pass pass = pass_over(run, SEG_PASS_paint_barrier, balls[i], 0);
        SEG_TRY(run->backend->run(context, &run->job, &pass));
    }
    return SEG_OK;
}

seg_status seg_redraw(seg_context *context, const seg_seed *balls, int32_t count,
                      bool are_barriers) {
    seg_run *run = &context->run;
    seg_job *job = &run->job;
    seg_state *state = &run->state;
    if (!are_barriers)
        SEG_TRY(check_seeds(context, balls, count));
    /* The result's count runs ahead of the state's after an exact repeat. */
    state->iteration = state->first_iteration = run->result.iterations;
    state->flipping = state->fewest_inside = state->most_inside = state->idle_iterations = 0;
    state->stop = SEG_RUNNING;
    SEG_TRY(seg_write_state(context));
    job->start_mask.data = nullptr;
    job->kept = job->mask[state->iteration & 1];
    job->drawn = job->mask[!(state->iteration & 1)];
    seg_job blank = *job;
    blank.owners = nullptr;
    SEG_TRY(draw_mask(context, &blank, job->drawn));
    SEG_TRY((are_barriers ? paint_barriers : paint_seeds)(context, balls, count));
    SEG_TRY(run->model->start(context));
    return seg_find_scope(context);
}
