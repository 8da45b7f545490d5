/* Segments one input, from its files to its mask. */
#ifndef CLI_OUTCOME_H
#define CLI_OUTCOME_H

#include "batch.h"
#include "plan.h"
#include "samples.h"
#include "store.h"

/* The warnings that the CLI adds to the library's. A frame gets each at most once. */
typedef enum cli_warning { UNKNOWN_SLICE_SPACING, NO_OBJECT_LEFT, CLI_WARNING_COUNT } cli_warning;

enum { MAX_WARNINGS = SEG_MAX_WARNINGS + CLI_WARNING_COUNT };

typedef struct frame_outcome {
    seg_result result;    /* its channel weights are its own */
    seg_objects *objects; /* until its files are written */
    int64_t object_count;
    json_t *energies; /* with --energy */
    hash input_hash;  /* these only for a report, or against one */
    hash product_hashes[PRODUCT_COUNT];
    hash rows_hash;
    hash overlay_hashes[OVERLAY_COUNT];
    const char *warnings[MAX_WARNINGS + 1];
    double seconds; /* with an equal share of the reading and writing */
} frame_outcome;

typedef struct outcome {
    char *error;       /* NULL on success */
    seg_series series; /* as it was read, with --spacing, and without its samples */
    frame_outcome *frames;
    int64_t channels;
    seg_foreground foreground; /* of the file: SEG_FOREGROUND_AUTO until a frame has decided it */
    series_update mask_update; /* only if the listings hold earlier records */
    char *rows;                /* for the table */
    char *kept_lines;          /* of the report, if an earlier run has done the work */
} outcome;

outcome segment_input(worker *own, const arguments *given, const task *planned);
void add_warning(frame_outcome *done, cli_warning warning);
void free_outcome(outcome *done);

#endif
