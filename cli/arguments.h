/* The command line, parsed. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <jansson.h>
#include <segment/segment.h>

#include "products.h"
#include "values.h"

typedef struct arguments {
    char **inputs;
    int input_count;
    /* Paths may hold {name} and {dir}. NULL: not given. */
    const char *products[PRODUCT_COUNT];
    const char *overlays[OVERLAY_COUNT];
    const char *report;
    const char *measure;
    const char *list;
    const char *verify;
    const char *options_from;
    json_t *recipe;   /* the options that bear on the result, as texts such as "--smoothing=2" */
    json_t *borrowed; /* those from another run, which the pointers here may lead into */
    seg_context_options context;
    size_t gpu_bytes; /* 0: no limit */
    int32_t shard;
    int32_t shards; /* 0: there are none */
    seg_options options;
    seg_object_options objects;
    int32_t mesh_smoothing;
    seg_seed *seeds; /* the options', as the weights are */
    double *channel_weights;
    const char *seed_without_z; /* as typed, or NULL */
    const char *select_phase;   /* likewise */
    int64_t slices;             /* or SEG_AUTO */
    char axes[8];               /* or empty */
    int64_t channel;            /* SEG_AUTO: all */
    double spacing[3];          /* zero where not given */
    bool finds_objects;
    bool info;
    bool force;
    bool each;
    bool resume;
} arguments;

/* Indexed by the library's enums, and ending with NULL. */
extern const char *const START_NAMES[];
extern const char *const FOREGROUND_NAMES[];
extern const char *const BORDER_NAMES[];
extern const char *const DEVICE_NAMES[];

/* Whether the mask that is written may differ from the model's. */
bool cleans_up(const arguments *given);

static inline bool needs_hashes(const arguments *given) {
    return given->report || given->verify;
}

/* Exits after --help and --version, and on wrong usage. */
arguments parse_arguments(int argc, char **argv);

/* For --verify: the options in `typed`, which has to outlive them, on the device of `run`. */
arguments arguments_again(const arguments *run, const json_t *typed);

void free_arguments(arguments *given);

#endif
