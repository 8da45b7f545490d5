/* The options by name, and what each sets. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <getopt.h>

#include "arguments.h"

/* Those before MODEL mean something to --info too, and those from PHASES on to one model alone. */
typedef enum option_id {
    SLICES,
    AXES,
    CHANNEL,
    SPACING,
    LIST,
    EACH,
    INFO,
    DEVICE,
    THREADS,
    MEMORY,
    SHOW_HELP,
    VERSION,
    MODEL,
    FOREGROUND,
    INIT,
    ROI_FILE,
    SMOOTHING,
    LAMBDA_IN,
    LAMBDA_OUT,
    BORDER,
    ITERATIONS,
    MAX_ITERATIONS,
    OUTPUT,
    REPORT_FILE,
    FORCE,
    RESUME,
    SHARD,
    VERIFY,
    OPTIONS_FROM,
    PER_SLICE,
    SEED,
    KEEP_APART,
    CLAMP,
    LABELS_FILE, /* these five in the order of the products */
    DISTANCE_FILE,
    CONTOURS_FILE,
    MESH_FILE,
    PREVIEW_FILE,
    MEASURE,
    MESH_SMOOTHING,
    CONNECTIVITY,
    MIN_SIZE,
    FILL_HOLES,
    LARGEST,
    SPLIT,
    PHASES,
    SELECT_PHASE,
    LOCAL_RADIUS,
    MIN_CONTRAST,
    LEVEL,
    CHANNEL_WEIGHTS,
    ENERGY,
    RANGE,
    BALLOON,
    EDGE_SIGMA,
    EDGE_MAP_FILE,
    EDGE_THRESHOLD,
    OPTION_COUNT
} option_id;

/* Indexed by option_id, and ending as getopt_long needs. */
extern const struct option OPTIONS[OPTION_COUNT + 1];

/* Whether a report records the option in `arguments`. */
bool bears_on_result(option_id id);
/* Of a word such as "--smoothing=2". Any other option than those is wrong usage. */
option_id find_recorded_option(const char *word);

/* `parsed` has room for another seed. */
void apply_option(option_id id, const char *text, arguments *parsed);

#endif
