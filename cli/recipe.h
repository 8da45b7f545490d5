/* The options of an earlier run, from a line of its report. */
#ifndef CLI_RECIPE_H
#define CLI_RECIPE_H

#include <jansson.h>

/* Options are words such as "--smoothing=2". These two return a new array of them. The first also
 * fixes the automatic values of a line that lacks `arguments`, so that it reproduces the line. */
json_t *typed_options(const json_t *line);
json_t *get_explicit_options(const json_t *line);

/* Appends the word for `key` of a line's `options`, unless its value is null. */
void append_resolved_option(json_t *words, const json_t *options, const char *key);

/* Empty if the element is no string. */
const char *get_word(const json_t *words, size_t index);

#endif
