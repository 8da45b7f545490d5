/* Works through inputs on several threads, and finishes them in their order. Small images run side
 * by side. Large ones take turns with all threads or the GPU, while others are read and written. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include "arguments.h"

typedef struct worker worker;

typedef struct batch {
    int count;
    void *shared;
    /* These two run one at a time, in order. False from `begin`, which may be NULL, starts no more
     * inputs. `finish` gets what `run` has returned, and says whether the input has succeeded. */
    bool (*begin)(void *shared, int index);
    bool (*finish)(void *shared, int index, void *result);
    void *(*run)(void *shared, int index, worker *own);
} batch;

/* Returns whether all have succeeded. The first `*finished` have been finished. */
bool run_batch(const arguments *given, const batch *work, int *finished);

/* Waits until there is memory for reading the file, and returns how many threads may do so. */
int32_t wait_to_read(worker *own, const char *path);
/* How large the input has turned out to be. */
void note_bytes(worker *own, int64_t bytes);

/* For the worker's input, until it is given back. */
seg_context *take_context(worker *own);
void give_context(worker *own);

/* Whether its input is the only one, so that it may show its own progress. */
bool is_alone(const worker *own);

#endif
