/* Holds an input's lines of a report against the files as they are now. */
#ifndef CLI_RECORD_H
#define CLI_RECORD_H

#include "outcome.h"

/* NULL if the value is missing or no text. */
const char *text_in(const json_t *object, const char *key);
const char *text_within(const json_t *line, const char *object, const char *key);

/* The foreground of the last of an input's lines, which is that of the file. SEG_FOREGROUND_AUTO if
 * no frame has decided it. */
seg_foreground get_recorded_foreground(const json_t *lines);

/* Where a line's file of that kind was written, or NULL. */
const char *recorded_path(const json_t *line, product kind);
const char *recorded_hash(const json_t *line, product kind);

/* To be freed: where a path of the line leads, now that the report lies at `report`. Without a
 * report it is the path itself. NULL for NULL. */
char *locate(const char *report, const json_t *line, const char *path);

/* The same for the line's mask, which need no longer exist, nor its directory. */
char *locate_mask(const char *report, const json_t *line);

/* Each of these adds to `differences` a phrase for each thing that is not as the lines say. */
void compare_inputs(const json_t *lines, const outcome *now, json_t *differences);
void compare_stored_files(const arguments *given, const json_t *lines, const outcome *now,
                          json_t *differences);
void compare_results(const json_t *lines, const outcome *now, json_t *differences);

/* To be freed: the table's rows of all the frames, or NULL if any are missing or changed. */
char *recorded_rows(const json_t *lines, const archive *table);

#endif
