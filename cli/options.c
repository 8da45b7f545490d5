#include "options.h"

#include <ctype.h>
#include <math.h>
#include <segment/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

static const char HELP[] = {
#include "help_bytes.inc"
};

const char *const START_NAMES[] = {"auto", "checkerboard", "disk", nullptr};
const char *const FOREGROUND_NAMES[] = {"bright", "dark", "start", "auto", nullptr};
const char *const BORDER_NAMES[] = {"replicate", "zero", nullptr};
const char *const DEVICE_NAMES[] = {"auto", "cpu", "cuda", nullptr};

#define OPTION(id, name, argument) [id] = {name, argument, nullptr, id}
const struct option OPTIONS[OPTION_COUNT + 1] = {
    OPTION(SLICES, "slices", required_argument),
    OPTION(AXES, "axes", required_argument),
    OPTION(CHANNEL, "channel", required_argument),
    OPTION(SPACING, "spacing", required_argument),
    OPTION(INFO, "info", no_argument),
    OPTION(DEVICE, "device", required_argument),
    OPTION(THREADS, "threads", required_argument),
    OPTION(SHOW_HELP, "help", no_argument),
    OPTION(VERSION, "version", no_argument),
    OPTION(MODEL, "model", required_argument),
    OPTION(FOREGROUND, "foreground", required_argument),
    OPTION(INIT, "init", required_argument),
    OPTION(ROI_FILE, "roi", required_argument),
    OPTION(SMOOTHING, "smoothing", required_argument),
    OPTION(LAMBDA_IN, "lambda-in", required_argument),
    OPTION(LAMBDA_OUT, "lambda-out", required_argument),
    OPTION(BORDER, "border", required_argument),
    OPTION(ITERATIONS, "iterations", required_argument),
    OPTION(MAX_ITERATIONS, "max-iterations", required_argument),
    OPTION(OUTPUT, "output", required_argument),
    OPTION(REPORT_FILE, "report", required_argument),
    OPTION(FORCE, "force", no_argument),
    OPTION(LIST, "list", required_argument),
    OPTION(EACH, "each", no_argument),
    OPTION(MEMORY, "memory", required_argument),
    OPTION(RESUME, "resume", no_argument),
    OPTION(SHARD, "shard", required_argument),
    OPTION(VERIFY, "verify", required_argument),
    OPTION(OPTIONS_FROM, "options-from", required_argument),
    OPTION(PER_SLICE, "per-slice", no_argument),
    OPTION(SEED, "seed", required_argument),
    OPTION(KEEP_APART, "keep-apart", no_argument),
    OPTION(LABELS_FILE, "labels", required_argument),
    OPTION(DISTANCE_FILE, "distance", required_argument),
    OPTION(CONTOURS_FILE, "contours", required_argument),
    OPTION(MESH_FILE, "mesh", required_argument),
    OPTION(PREVIEW_FILE, "preview", required_argument),
    OPTION(MEASURE, "measure", required_argument),
    OPTION(MESH_SMOOTHING, "mesh-smoothing", required_argument),
    OPTION(CONNECTIVITY, "connectivity", required_argument),
    OPTION(MIN_SIZE, "min-size", required_argument),
    OPTION(FILL_HOLES, "fill-holes", no_argument),
    OPTION(LARGEST, "largest", required_argument),
    OPTION(SPLIT, "split", no_argument),
    OPTION(PHASES, "phases", required_argument),
    OPTION(SELECT_PHASE, "select-phase", required_argument),
    OPTION(LOCAL_RADIUS, "local-radius", required_argument),
    OPTION(MIN_CONTRAST, "min-contrast", required_argument),
    OPTION(LEVEL, "level", required_argument),
    OPTION(CLAMP, "clamp", required_argument),
    OPTION(CHANNEL_WEIGHTS, "channel-weights", required_argument),
    OPTION(ENERGY, "energy", no_argument),
    OPTION(RANGE, "range", required_argument),
    OPTION(BALLOON, "balloon", required_argument),
    OPTION(EDGE_SIGMA, "edge-sigma", required_argument),
    OPTION(EDGE_MAP_FILE, "edge-map", required_argument),
    OPTION(EDGE_THRESHOLD, "edge-threshold", required_argument),
};

bool bears_on_result(option_id id) {
    return id <= SPACING || (id >= MODEL && id <= MAX_ITERATIONS) ||
           (id >= PER_SLICE && id <= CLAMP) || id >= MESH_SMOOTHING;
}

option_id find_recorded_option(const char *word) {
    const size_t length = strcspn(word, "=");
    for (option_id id = 0; length > 2 && id < OPTION_COUNT; id++)
        if (bears_on_result(id) && strlen(OPTIONS[id].name) == length - 2 &&
            strncmp(word + 2, OPTIONS[id].name, length - 2) == 0)
            return id;
    usage_error("the report has an option that this version lacks: %s", word);
}

static void parse_channel_weights(const char *text, arguments *parsed) {
    seg_options *options = &parsed->options;
    free(parsed->channel_weights);
    double *weights = parsed->channel_weights = checked(calloc(SEG_MAX_CHANNELS, sizeof *weights));
    options->channel_weights = weights;
    options->channel_weight_count = scan_list(text, weights, SEG_MAX_CHANNELS);
    if (options->channel_weight_count == 0)
        usage_error("--channel-weights takes a number for each channel, such as 1,-1,0, not '%s'",
                    text);
}

/* Returns a bit for each phase. Any number that is too large sets bit SEG_MAX_PHASES. */
static uint32_t parse_phase_list(const char *text) {
    double phases[SEG_MAX_PHASES];
    const int count = scan_list(text, phases, SEG_MAX_PHASES);
    bool is_valid = count > 0;
    uint32_t bits = 0;
    for (int i = 0; is_valid && i < count; i++) {
        is_valid = phases[i] >= 0 && phases[i] == floor(phases[i]);
        bits |= is_valid ? 1U << (int)fmin(phases[i], SEG_MAX_PHASES) : 0;
    }
    if (!is_valid)
        usage_error("--select-phase takes phase numbers from 0, such as 0 or 1,2, not '%s'", text);
    return bits;
}

static seg_model parse_model(const char *text) {
    const char *names[16] = {nullptr};
    for (size_t i = 0; i + 1 < sizeof names / sizeof *names; i++)
        names[i] = seg_model_name((seg_model)i);
    return (seg_model)choice("model", text, names);
}

static void parse_spacing(const char *text, double spacing[3]) {
    spacing[2] = 0;
    const int count = scan_list(text, spacing, 3);
    if (count < 2 || spacing[0] <= 0 || spacing[1] <= 0 || spacing[count - 1] <= 0)
        usage_error("--spacing takes two or three positive numbers, such as 0.5,0.5,2, not '%s'",
                    text);
}

static void parse_axes(const char *text, char axes[8]) {
    for (size_t i = 0; i < 7; i++)
        axes[i] = (char)(i < strlen(text) ? tolower((unsigned char)text[i]) : 0);
    if (!seg_io_names_axes(axes))
        usage_error("--axes takes y and then x, perhaps with z before them and c and t anywhere, "
                    "such as tzyx or zyxc, not '%s'",
                    text);
}

static void parse_device(const char *text, seg_context_options *context) {
    static const char NUMBERED[] = "cuda:";
    const bool is_numbered = strncmp(text, NUMBERED, strlen(NUMBERED)) == 0;
    context->device =
        is_numbered ? SEG_DEVICE_CUDA : (seg_device)choice("device", text, DEVICE_NAMES);
    context->gpu =
        is_numbered ? whole_number("device", text + strlen(NUMBERED), 0, INT32_MAX) : SEG_AUTO;
}

static void parse_start(const char *text, arguments *parsed) {
    const int start = find_name(START_NAMES, text);
    parsed->options.start = start >= 0 ? (seg_start)start : SEG_START_AUTO;
    parsed->overlays[START_MASK] = start >= 0 ? nullptr : text;
}

static void add_seed(const char *text, arguments *parsed) {
    const typed_seed typed = parse_seed(text);
    parsed->seeds[parsed->options.seed_count++] = typed.seed;
    parsed->seed_without_z = typed.axes == 2 ? text : parsed->seed_without_z;
}

static void apply_to_results(option_id id, const char *text, arguments *parsed) {
    const char *name = OPTIONS[id].name;
    parsed->finds_objects = true;
    switch (id) {
    case MEASURE:
        parsed->measure = text;
        break;
    case MESH_SMOOTHING:
        parsed->mesh_smoothing = whole_number(name, text, 0, SEG_MAX_SMOOTHING);
        break;
    case CONNECTIVITY:
        parsed->objects.connectivity = whole_number(name, text, 1, 26);
        break;
    case MIN_SIZE:
        parsed->objects.min_size = whole_number(name, text, 0, INT32_MAX);
        break;
    case FILL_HOLES:
        parsed->objects.fill_holes = true;
        break;
    case LARGEST:
        parsed->objects.largest = whole_number(name, text, 1, INT32_MAX);
        break;
    case SPLIT:
        parsed->objects.split = true;
        break;
    default:
        parsed->products[id - LABELS_FILE] = text;
    }
}

static void apply_to_run(option_id id, const char *text, arguments *parsed) {
    const char *name = OPTIONS[id].name;
    switch (id) {
    case INFO:
        parsed->info = true;
        break;
    case DEVICE:
        parse_device(text, &parsed->context);
        break;
    case THREADS:
        parsed->context.threads = whole_number(name, text, 1, SEG_MAX_THREADS);
        break;
    case OUTPUT:
        parsed->products[MASK] = text;
        break;
    case REPORT_FILE:
        parsed->report = text;
        break;
    case FORCE:
        parsed->force = true;
        break;
    case LIST:
        parsed->list = text;
        break;
    case EACH:
        parsed->each = true;
        break;
    case MEMORY:
        parsed->gpu_bytes = parse_size(name, text);
        break;
    case RESUME:
        parsed->resume = true;
        break;
    case SHARD:
        parse_shard(text, &parsed->shard, &parsed->shards);
        break;
    case VERIFY:
        parsed->verify = text;
        break;
    case OPTIONS_FROM:
        parsed->options_from = text;
        break;
    case SHOW_HELP:
        (void)fputs(HELP, stdout);
        exit(EXIT_SUCCESS);
    default:
        printf("segment-cli %s (%s)\n", seg_version(),
               seg_built_with_cuda() ? "CPU and CUDA" : "CPU only");
        exit(EXIT_SUCCESS);
    }
}

static void apply_to_model(option_id id, const char *text, arguments *parsed) {
    seg_options *options = &parsed->options;
    const char *name = OPTIONS[id].name;
    switch (id) {
    case SLICES:
        parsed->slices = whole_number(name, text, 1, SEG_MAX_SIDE);
        break;
    case AXES:
        parse_axes(text, parsed->axes);
        break;
    case CHANNEL:
        parsed->channel = whole_number(name, text, 0, SEG_MAX_CHANNELS - 1);
        break;
    case SPACING:
        parse_spacing(text, parsed->spacing);
        break;
    case MODEL:
        options->model = parse_model(text);
        break;
    case FOREGROUND:
        options->foreground = (seg_foreground)choice(name, text, FOREGROUND_NAMES);
        break;
    case INIT:
        parse_start(text, parsed);
        break;
    case ROI_FILE:
        parsed->overlays[ROI] = text;
        break;
    case SMOOTHING:
        options->smoothing = number(name, text);
        break;
    case LAMBDA_IN:
        options->lambda_in = number(name, text);
        break;
    case LAMBDA_OUT:
        options->lambda_out = number(name, text);
        break;
    case BORDER:
        options->border = (seg_border)choice(name, text, BORDER_NAMES);
        break;
    case ITERATIONS:
        options->iterations = whole_number(name, text, 0, SEG_MAX_ITERATIONS);
        break;
    case MAX_ITERATIONS:
        options->max_iterations = whole_number(name, text, 0, SEG_MAX_ITERATIONS);
        break;
    case PER_SLICE:
        options->per_slice = true;
        break;
    case PHASES:
        options->phases = whole_number(name, text, 2, SEG_MAX_PHASES);
        break;
    case SELECT_PHASE:
        parsed->select_phase = text;
        options->selected_phases = parse_phase_list(text);
        break;
    case LOCAL_RADIUS:
        options->local_radius = number(name, text);
        break;
    case MIN_CONTRAST:
        options->min_contrast = number(name, text);
        break;
    case LEVEL:
        options->level = signed_number(name, text);
        break;
    case CLAMP:
        parse_range(name, text, options->clamp);
        break;
    case CHANNEL_WEIGHTS:
        parse_channel_weights(text, parsed);
        break;
    case ENERGY:
        options->measure_energy = true;
        break;
    case SEED:
        add_seed(text, parsed);
        break;
    case KEEP_APART:
        options->keep_apart = true;
        break;
    case RANGE:
        parse_range(name, text, options->threshold_range);
        break;
    case BALLOON:
        options->balloon = signed_number(name, text);
        break;
    case EDGE_SIGMA:
        options->edge_sigma = number(name, text);
        break;
    case EDGE_MAP_FILE:
        parsed->overlays[EDGE_MAP] = text;
        break;
    default:
        options->edge_threshold = signed_number(name, text);
    }
}

void apply_option(option_id id, const char *text, arguments *parsed) {
    if (OPTIONS[id].has_arg && *text == '\0')
        usage_error("--%s is empty", OPTIONS[id].name);
    if (id >= LABELS_FILE && id <= SPLIT)
        apply_to_results(id, text, parsed);
    else if ((id >= LIST && id <= VERSION) || (id >= OUTPUT && id <= OPTIONS_FROM))
        apply_to_run(id, text, parsed);
    else
        apply_to_model(id, text, parsed);
}
