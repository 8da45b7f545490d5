/* The lines of JSON: docs/report.md defines them. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "outcome.h"

enum { REPORT_FORMAT = 1 };

/* JSON holds only UTF-8, so any other path is wrong usage. */
void require_json_text(const char *path);

/* To be freed. */
char *report_lines(const arguments *given, const task *planned, const outcome *done);
void write_info_line(FILE *stream, const char *path, const seg_series *series);

json_t *size_list(const seg_image *image);
json_t *spacing_list(const seg_series *series);

/* Null for NaN and infinity, which JSON lacks. */
json_t *real_or_null(double value);

#endif
