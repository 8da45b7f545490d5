/* Turns the integer state into the caller's units. */
#include "levels.h"
#include "run.h"
#include "shear.h"

seg_result seg_blank_result(const seg_options *options, const seg_backend *backend) {
    return (seg_result){.range = {NAN, NAN},
                        .start_threshold = NAN,
                        .revision = seg_find_model(options->model)->revision,
                        .device = backend->device,
                        .phases = options->selected_phases ? 2 : options->phases,
                        .foreground = seg_get_initial_foreground(options),
                        .lambda_in = NAN,
                        .lambda_out = NAN,
                        .local_radius = NAN,
                        .min_contrast = NAN,
                        .noise = NAN,
                        .contrast = NAN,
                        .energy = NAN,
                        .threshold_range = {NAN, NAN},
                        .balloon = NAN,
                        .edge_sigma = NAN,
                        .edge_threshold = NAN};
}

double seg_run_intensity(const seg_run *run, double level) {
    return seg_value_of(&run->state.scale, level) / (double)run->image.channels;
}

double seg_voxel_volume(const seg_image *image, const double direction[3][3], bool is_2d) {
    const seg_shear shear = seg_compute_shear(direction);
    return image->spacing[0] * image->spacing[1] * (is_2d ? 1 : image->spacing[2]) *
           seg_compute_volume_factor(&shear, is_2d ? 2 : 3);
}

double seg_compute_voxel_volume(const seg_image *image, const double direction[3][3]) {
    return image ? seg_voxel_volume(image, direction, image->size[2] == 1) : NAN;
}

static double mean_of(const seg_run *run, seg_moments phase) {
    return phase.count > 0 ? seg_run_intensity(run, (double)phase.sum / (double)phase.count) : NAN;
}

static bool has_empty_phase(const seg_result *result) {
    for (int label = 0; label < result->phases; label++)
        if (result->phase_voxels[label] == 0)
            return true;
    return false;
}

void seg_list_warnings(const seg_options *options, seg_result *result) {
    const char **next = result->warnings;
    if (result->roi_voxels == 0)
        *next++ = "the region of interest is empty";
    if (result->foreground_voxels == 0)
        *next++ = "the mask is empty";
    else if (result->foreground_voxels == result->roi_voxels)
        *next++ = "the mask is full";
    else if (has_empty_phase(result))
        *next++ = "a phase is empty";
    if (result->stop == SEG_STOP_LIMIT && options->iterations == SEG_AUTO)
        *next++ = "the iteration limit came before the mask had settled";
    if (result->doubt && result->roi_voxels > 0)
        *next++ = result->doubt;
    while (next <= result->warnings + SEG_MAX_WARNINGS)
        *next++ = nullptr;
}

void seg_run_describe(seg_run *run, int32_t iterations, seg_stop stop) {
    const seg_partition partition = run->model->partition(&run->job, &run->state, iterations);
    seg_result *result = &run->result;
    seg_moments foreground = {0, 0};
    for (int label = 0; label < SEG_MAX_PHASES; label++) {
        result->phase_voxels[label] = partition.label[label].count;
        result->phase_means[label] = mean_of(run, partition.label[label]);
        foreground.count += label > 0 ? partition.label[label].count : 0;
        foreground.sum += label > 0 ? partition.label[label].sum : 0;
    }
    run->polarity = partition.polarity;
    result->stop = stop;
    result->iterations = iterations;
    result->foreground_voxels = foreground.count;
    result->roi_voxels = foreground.count + partition.label[0].count;
    result->foreground_mean = mean_of(run, foreground);
    result->background_mean = result->phase_means[0];
    result->volume = (double)foreground.count *
                     seg_voxel_volume(&run->image, run->options.direction, seg_is_flat(&run->job));
    seg_list_warnings(&run->options, result);
}
