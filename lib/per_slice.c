#include "per_slice.h"

#include <math.h>

seg_image seg_slice_of(const seg_image *image, int64_t z) {
    seg_image slice = *image;
    slice.data = (char *)image->data + z * image->stride[2];
    slice.size[2] = 1;
    return slice;
}

void seg_take_slice(const seg_image *image, const seg_options *options, int64_t z,
                    seg_slice *slice) {
    *slice = (seg_slice){.image = seg_slice_of(image, z), .options = *options};
    if (options->start_mask) {
        slice->start_mask = seg_slice_of(options->start_mask, z);
        slice->options.start_mask = &slice->start_mask;
    }
    if (options->edge_map) {
        slice->edge_map = seg_slice_of(options->edge_map, z);
        slice->options.edge_map = &slice->edge_map;
    }
    if (options->roi) {
        slice->roi = seg_slice_of(options->roi, z);
        slice->options.roi = &slice->roi;
    }
}

static void merge_mean(double *mean, int64_t *count, double other_mean, int64_t other_count) {
    if (other_count == 0)
        return;
    const double share = (double)other_count / (double)(*count + other_count);
    *mean =
        *count == 0 || *mean == other_mean ? other_mean : *mean * (1 - share) + other_mean * share;
    *count += other_count;
}

static void keep_if_shared(double *value, double other) {
    *value = *value == other ? other : NAN;
}

void seg_merge_results(seg_result *all, const seg_result *slice) {
    all->stop = slice->stop > all->stop ? slice->stop : all->stop;
    all->iterations = slice->iterations > all->iterations ? slice->iterations : all->iterations;
    all->device = slice->device == SEG_DEVICE_CUDA ? slice->device : all->device;
    all->roi_voxels += slice->roi_voxels;
    merge_mean(&all->foreground_mean, &all->foreground_voxels, slice->foreground_mean,
               slice->foreground_voxels);
    for (int label = 0; label < SEG_MAX_PHASES; label++)
        merge_mean(&all->phase_means[label], &all->phase_voxels[label], slice->phase_means[label],
                   slice->phase_voxels[label]);
    all->background_mean = all->phase_means[0];
    keep_if_shared(&all->range[0], slice->range[0]);
    keep_if_shared(&all->range[1], slice->range[1]);
    keep_if_shared(&all->start_threshold, slice->start_threshold);
    keep_if_shared(&all->smoothing, slice->smoothing);
    keep_if_shared(&all->lambda_in, slice->lambda_in);
    keep_if_shared(&all->lambda_out, slice->lambda_out);
    keep_if_shared(&all->min_contrast, slice->min_contrast);
    keep_if_shared(&all->noise, slice->noise);
    keep_if_shared(&all->contrast, slice->contrast);
    keep_if_shared(&all->threshold_range[0], slice->threshold_range[0]);
    keep_if_shared(&all->threshold_range[1], slice->threshold_range[1]);
    keep_if_shared(&all->edge_sigma, slice->edge_sigma);
    keep_if_shared(&all->edge_threshold, slice->edge_threshold);
    all->doubt = all->doubt ? all->doubt : slice->doubt;
    all->foreground = slice->foreground;
    all->excluded_voxels[0] += slice->excluded_voxels[0];
    all->excluded_voxels[1] += slice->excluded_voxels[1];
    all->objects = slice->objects > all->objects ? slice->objects : all->objects;
}
