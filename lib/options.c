#include <float.h>
#include <math.h>
#include <string.h>

#include "context.h"
#include "models/model.h"
#include "shear.h"

void seg_options_init(seg_options *options, size_t size) {
    const seg_options defaults = {.size = size,
                                  .model = SEG_MODEL_CHAN_VESE,
                                  .foreground = SEG_FOREGROUND_AUTO,
                                  .smoothing = SEG_AUTO,
                                  .lambda_in = SEG_AUTO,
                                  .lambda_out = SEG_AUTO,
                                  .iterations = SEG_AUTO,
                                  .max_iterations = SEG_MAX_ITERATIONS,
                                  .phases = 2,
                                  .local_radius = SEG_AUTO,
                                  .min_contrast = SEG_AUTO,
                                  .level = NAN,
                                  .clamp = {NAN, NAN},
                                  .threshold_range = {NAN, NAN},
                                  .balloon = 1,
                                  .edge_sigma = SEG_AUTO,
                                  .edge_threshold = NAN};
    if (options)
        memcpy(options, &defaults, size < sizeof defaults ? size : sizeof defaults);
}

seg_options seg_complete_options(const seg_options *given) {
    seg_options options;
    seg_options_init(&options, sizeof options);
    if (given)
        memcpy(&options, given, given->size);
    return options;
}

/* False for NaN. */
static bool lies_in(double value, double low, double high) {
    return value >= low && value <= high;
}

static bool is_auto_or_in(double value, double low, double high) {
    return value == SEG_AUTO || lies_in(value, low, high);
}

static const char *find_weights_fault(const seg_options *options) {
    if (!options->channel_weights)
        return nullptr;
    if (!lies_in(options->channel_weight_count, 1, SEG_MAX_CHANNELS))
        return "channel_weight_count must lie in 1..4096";
    for (int channel = 0; channel < options->channel_weight_count; channel++)
        if (!lies_in(options->channel_weights[channel], -1e12, 1e12))
            return "channel_weights must lie in -1e12..1e12";
    return nullptr;
}

static const char *find_number_fault(const seg_options *options) {
    if (!is_auto_or_in(options->smoothing, 0, SEG_MAX_SMOOTHING))
        return "smoothing must lie in 0..1000";
    if (!is_auto_or_in(options->lambda_in, 0, 1e12))
        return "lambda_in must lie in 0..1e12";
    if (!is_auto_or_in(options->lambda_out, 0, 1e12))
        return "lambda_out must lie in 0..1e12";
    if (!lies_in(options->iterations, SEG_AUTO, SEG_MAX_ITERATIONS))
        return "iterations must lie in 0..1000000000";
    if (!lies_in(options->max_iterations, 0, SEG_MAX_ITERATIONS))
        return "max_iterations must lie in 0..1000000000";
    if (!lies_in(options->phases, 2, SEG_MAX_PHASES))
        return "phases must lie in 2..8";
    if (!is_auto_or_in(options->local_radius, 0, 1e6))
        return "local_radius must lie in 0..1e6";
    if (!is_auto_or_in(options->min_contrast, 0, DBL_MAX))
        return "min_contrast must be finite and not negative";
    if (isinf(options->level))
        return "level must be finite";
    if (isinf(options->clamp[0]) || isinf(options->clamp[1]) ||
        options->clamp[0] > options->clamp[1])
        return "clamp must be finite, with its low end first";
    return find_weights_fault(options);
}

static const char *find_seeds_fault(const seg_options *options) {
    if (!lies_in(options->seed_count, 0, SEG_MAX_SEEDS))
        return "seed_count must lie in 0..1000000";
    if (options->seed_count > 0 && !options->seeds)
        return "seeds is NULL";
    if (options->seed_count > 0 && options->start != SEG_START_AUTO)
        return "seeds are the start, so they exclude a disk and a checkerboard";
    if (options->seed_count > 0 && options->per_slice)
        return "a seed lies in one slice: to segment per slice, give a start mask";
    if (options->keep_apart && !seg_is_seeded(options))
        return "keeping objects apart needs seeds or a start mask";
    return nullptr;
}

static const char *find_other_models_option(const seg_options *options) {
    if (options->model != SEG_MODEL_CHAN_VESE &&
        (options->phases != 2 || options->local_radius != SEG_AUTO ||
         options->min_contrast != SEG_AUTO || !isnan(options->level) || options->channel_weights ||
         options->measure_energy || options->selected_phases))
        return "only chan-vese has phases, a local radius, a minimum contrast, a level, channel "
               "weights and an energy";
    if (options->model != SEG_MODEL_CHAN_VESE && options->model != SEG_MODEL_MORPH_CHAN_VESE &&
        !(isnan(options->clamp[0]) && isnan(options->clamp[1])))
        return "only chan-vese and morph-chan-vese have a clamp";
    if (options->model != SEG_MODEL_THRESHOLD &&
        !(isnan(options->threshold_range[0]) && isnan(options->threshold_range[1])))
        return "only the model threshold has a threshold_range";
    if (options->model != SEG_MODEL_GEODESIC &&
        (options->edge_map || options->balloon != 1 || options->edge_sigma != SEG_AUTO ||
         !isnan(options->edge_threshold)))
        return "only geodesic has a balloon, an edge map, an edge sigma and an edge threshold";
    return nullptr;
}

static const char *find_fault(const seg_options *options) {
    if (!seg_model_name(options->model))
        return "model is no seg_model";
    if ((unsigned)options->start > SEG_START_DISK)
        return "start is no seg_start";
    if (options->start_mask && options->start != SEG_START_AUTO)
        return "start and start_mask are both set";
    if ((unsigned)options->foreground > SEG_FOREGROUND_AUTO)
        return "foreground is no seg_foreground";
    if ((unsigned)options->border > SEG_BORDER_ZERO)
        return "border is no seg_border";
    if (options->per_slice && options->measure_energy)
        return "the energy cannot be measured per slice";
    const char *fault = find_number_fault(options);
    fault = fault ? fault : find_seeds_fault(options);
    fault = fault ? fault : find_other_models_option(options);
    return fault ? fault : seg_find_model(options->model)->find_fault(options);
}

seg_status seg_check_options(seg_context *context, const seg_options *options) {
    if (!context)
        return SEG_ERROR_ARGUMENT;
    if (options &&
        (options->size < offsetof(seg_options, per_slice) || options->size > sizeof *options))
        return seg_fail(context, SEG_ERROR_ARGUMENT,
                        "options.size is wrong: fill the options with seg_options_init first");
    const seg_options complete = seg_complete_options(options);
    const char *fault = find_fault(&complete);
    return fault ? seg_fail(context, SEG_ERROR_ARGUMENT, "%s", fault)
                 : seg_check_direction(context, complete.direction);
}
