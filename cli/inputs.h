/* Reads an input and the masks that go with it. Each function returns an error's text, to be freed,
 * or NULL. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include <segment/io.h>

#include "arguments.h"

typedef struct input {
    seg_series stored;   /* owns the samples */
    seg_series selected; /* with --channel and --spacing applied */
} input;

char *load_input(const arguments *given, const char *path, input *loaded);

/* A mask or an edge map. It gets as many frames as the input has. `path` may be NULL. */
char *load_overlay(const arguments *given, const char *option, const char *path, bool is_mask,
                   const input *loaded, seg_series *mask);

seg_read_options read_options(const arguments *given);

bool has_spacing(const seg_geometry *geometry);

#endif
