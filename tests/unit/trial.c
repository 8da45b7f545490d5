#include "trial.h"

#include <math.h>
#include <stdlib.h>

#define PICK(random, ...)                                                                          \
    (((const int[]){__VA_ARGS__})[random_below(random, COUNT_OF(((const int[]){__VA_ARGS__})))])

/* Sides around those of words, vectors and tiles. */
static void pick_size(uint64_t *random, int64_t size[3]) {
    const bool flat = random_below(random, 3) == 0;
    do {
        size[0] =
            PICK(random, 1, 2, 7, 31, 33, 55, 56, 57, 59, 60, 63, 64, 65, 112, 113, 128, 171, 230);
        size[1] = flat ? PICK(random, 1, 2, 31, 33, 63, 65, 122, 123, 250, 253, 400, 510)
                       : PICK(random, 1, 2, 3, 23, 24, 26, 27, 31, 33, 52, 63, 65, 81);
        size[2] = flat ? 1 : PICK(random, 2, 3, 5, 15, 16, 17, 24, 25, 31, 33, 49, 65);
    } while (voxels_in(size) > 200000);
}

static buffer random_image(uint64_t *random, const int64_t size[3]) {
    static const double LOWEST[] = {0, -128, 0, -32768, 0, -2e9, 0, -4e18, -1e-6, -3e200};
    static const double SPAN[] = {255, 255, 65535, 65535, 4e9, 4e9, 1e19, 8e18, 5e-6, 7e200};
    const seg_type type = (seg_type)random_below(random, random_below(random, 3) ? 4 : 10);
    const int channels = PICK(random, 1, 1, 1, 1, 1, 1, 2, 3);
    /* Few distinct values make exact ties. */
    const double steps = PICK(random, 2, 4, 255, 255, 65535, 65535);
    const double step = SPAN[type] < 1 ? SPAN[type] / steps : ceil(SPAN[type] / (steps + 1));
    const bool has_holes = type >= SEG_FLOAT32 && random_below(random, 2);
    buffer image = new_buffer(size, type, channels, random);
    double *scene = random_scene(random, size);
    FOR_EACH_VOXEL (size)
        for (int channel = 0; channel < channels; channel++) {
            const double unit =
                channel == 0 ? scene[i] : 0.8 * scene[i] + 0.2 * random_unit(random);
            double value = LOWEST[type] +
                           fmin(round(unit * fmin(steps, SPAN[type] / step)) * step, SPAN[type]);
            if (has_holes && random_below(random, 200) == 0)
                value = (const double[]){NAN, INFINITY, -INFINITY, 1e30}[random_below(random, 4)];
            set_sample(&image, x, y, z, channel, value);
        }
    free(scene);
    return image;
}

static buffer random_mask(uint64_t *random, const int64_t size[3], bool inverted) {
    const seg_type type =
        (seg_type)PICK(random, SEG_UINT8, SEG_UINT8, SEG_INT8, SEG_INT16, SEG_INT64, SEG_FLOAT32);
    buffer mask = new_buffer(size, type, 1, random);
    double *scene = random_scene(random, size);
    FOR_EACH_VOXEL (size)
        set_sample(&mask, x, y, z, 0, (scene[i] > 0.5) != inverted ? 1 + i % 100 : 0);
    free(scene);
    return mask;
}

trial *new_trial(uint64_t seed, const int64_t size[3]) {
    trial *job = allocate_zeroed(sizeof *job);
    job->seed = job->random = seed;
    uint64_t *random = &job->random;
    int64_t picked[3];
    pick_size(random, picked);
    size = size ? size : picked;
    job->image = random_image(random, size);
    job->options = morph_options();
    job->options.smoothing = PICK(random, 0, 0, 1, 1, 1, 1, SEG_AUTO, 2, 3, 4, 6);
    job->options.lambda_in = PICK(random, 1, 1, 1, 1, 1, 2, 4, 9, 0);
    job->options.lambda_out = PICK(random, 1, 1, 1, 1, 1, 1, 2, 4, 0);
    job->options.border = (seg_border)random_below(random, 2);
    job->options.foreground = (seg_foreground)random_below(random, 4);
    job->iterations = job->options.smoothing > 1 ? 9 : 20;
    job->options.iterations = random_below(random, 2) ? job->iterations : SEG_AUTO;
    job->options.max_iterations = job->iterations;
    if (random_below(random, 4) == 0) {
        job->start_mask = random_mask(random, size, false);
        job->options.start_mask = &job->start_mask.view;
    } else {
        job->options.start = (seg_start)random_below(random, 3);
    }
    if (random_below(random, 4) == 0) {
        job->roi = random_mask(random, size, true);
        job->options.roi = &job->roi.view;
    }
    return job;
}

/* Compresses the samples into the middle of their range, and puts a margin at one end of it and a
 * patch and an isolated voxel at the other. */
static void add_artifacts(trial *job, double low, double high) {
    const int64_t *size = job->image.host.size;
    const bool is_margin_low = random_below(&job->random, 3) != 0;
    FOR_EACH_VOXEL (size)
        for (int channel = 0; channel < job->image.host.channels; channel++) {
            const double value = get_sample(&job->image.host, x, y, z, channel);
            const bool is_patch = (x / 7 == 2 && y / 7 == 2) || i == (int)voxels_in(size) / 2 + 40;
            set_sample(&job->image, x, y, z, channel,
                       x < size[0] / 9 ? (is_margin_low ? low : high)
                       : is_patch      ? (is_margin_low ? high : low)
                                       : 0.2 * value + 0.4 * low + 0.4 * high);
        }
}

/* Stray voxels, a ramp and artifacts, in the range that the samples have. */
static void add_flaws(trial *job) {
    const int64_t *size = job->image.host.size;
    const bool has_ramp = random_below(&job->random, 3) == 0;
    const bool has_specks = random_below(&job->random, 2) == 0;
    double low = INFINITY;
    double high = -INFINITY;
    FOR_EACH_VOXEL (size) {
        const double value = get_sample(&job->image.host, x, y, z, 0);
        low = isfinite(value) ? fmin(low, value) : low;
        high = isfinite(value) ? fmax(high, value) : high;
    }
    FOR_EACH_VOXEL (size) {
        const double light = low + (high - low) * (x + y) / (double)(size[0] + size[1]);
        const double value = get_sample(&job->image.host, x, y, z, 0);
        if (has_specks && random_below(&job->random, 100) == 0)
            set_sample(&job->image, x, y, z, 0, i % 2 ? low : high);
        else if (has_ramp)
            set_sample(&job->image, x, y, z, 0, 0.3 * value + 0.7 * light);
    }
    if (random_below(&job->random, 3) == 0 && low < high)
        add_artifacts(job, low, high);
}

trial *new_chan_vese_trial(uint64_t seed, const int64_t *size) {
    trial *job = new_trial(seed, size);
    uint64_t *random = &job->random;
    const seg_options morph = job->options;
    seg_options *options = &job->options;
    add_flaws(job);
    for (int axis = 0; axis < 3; axis++)
        job->image.host.spacing[axis] = job->image.view.spacing[axis] =
            PICK(random, 2, 2, 2, 2, 3, 8);
    *options = default_options();
    options->roi = morph.roi;
    options->max_iterations = 5;
    options->smoothing =
        random_below(random, 2) ? SEG_AUTO : PICK(random, 0, 3, 7, 15, 32, 80) / 10.0;
    options->local_radius = PICK(random, SEG_AUTO, SEG_AUTO, 0, 3, 10, 16, 37, 500);
    options->min_contrast = PICK(random, SEG_AUTO, 0);
    options->phases = PICK(random, 2, 2, 2, 2, 2, 2, 3, 4, 5, 8);
    if (options->phases > 2) {
        options->selected_phases = PICK(random, 0, 0, 0, 1, 2, 5);
        return job;
    }
    options->start = morph.start;
    options->start_mask = morph.start_mask;
    options->foreground = morph.foreground;
    const double first = get_sample(&job->image.host, 0, 0, 0, 0);
    if (random_below(random, 6) == 0 && isfinite(first)) {
        options->level = first;
        options->local_radius = 0;
    } else if (random_below(random, 3) == 0) {
        options->lambda_in = morph.lambda_in;
        options->lambda_out = morph.lambda_out;
    }
    return job;
}

int random_balls(uint64_t *random, const int64_t size[3], seg_seed balls[MOST_SEEDS]) {
    for (int i = 0; i < MOST_SEEDS; i++) {
        for (int axis = 0; axis < 3; axis++)
            balls[i].position[axis] = random_below(random, (int)size[axis]);
        balls[i].radius = 2.5 * random_below(random, 4);
    }
    return 1 + random_below(random, MOST_SEEDS);
}

void choose_seeded_options(trial *job, seg_seed seeds[MOST_SEEDS]) {
    uint64_t *random = &job->random;
    const seg_options morph = job->options;
    seg_options *options = &job->options;
    *options = default_options();
    options->model = (seg_model)(job->seed % 4);
    options->roi = morph.roi;
    options->start_mask = random_below(random, 2) ? morph.start_mask : nullptr;
    options->seeds = seeds;
    options->seed_count = random_balls(random, job->image.host.size, seeds);
    options->keep_apart = random_below(random, 2);
    options->iterations = random_below(random, 2) ? SEG_AUTO : 70;
    if (options->model == SEG_MODEL_MORPH_CHAN_VESE || options->model == SEG_MODEL_GEODESIC) {
        options->smoothing = random_below(random, 5) - 1;
        options->border = morph.border;
    } else if (random_below(random, 2)) {
        options->smoothing = 0.8 * random_below(random, 4);
    }
    if (options->model == SEG_MODEL_GEODESIC) {
        options->balloon = (const double[]){1, 1, 1, 3, 3, 0, -1}[random_below(random, 7)];
        if (job->image.host.channels == 1 && random_below(random, 2))
            options->edge_map = &job->image.view;
    }
    for (int axis = 0; axis < 3; axis++)
        job->image.host.spacing[axis] = job->image.view.spacing[axis] =
            (const double[]){2, 2, 2, 2, 2, 3, 8}[random_below(random, 7)];
}

void solve_trial(trial *job) {
    job->expected = run_reference(&job->image.host, &job->options, job->iterations);
}

void free_trial(trial *job) {
    if (job->expected)
        free_reference(job->expected, job->iterations);
    free_buffer(&job->image);
    free_buffer(&job->start_mask);
    free_buffer(&job->roi);
    free(job);
}
