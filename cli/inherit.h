/* --options-from: which options of an earlier run apply to other images. */
#ifndef CLI_INHERIT_H
#define CLI_INHERIT_H

#include <jansson.h>

/* Returns a new array of words such as "--smoothing=2", from the first completed input of `report`.
 * None of them conflicts with `explicit_words`, which have the same form. */
json_t *inherit_options(const char *report, const json_t *explicit_words);

#endif
