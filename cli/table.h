/* The CSV of --measure: its header, and the records among its rows. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "archive.h"

/* To be freed. */
char *format_table_header(int64_t channels);
int64_t count_columns(const char *header);
/* The fewest channels whose header has at least `column_count` columns. */
int64_t count_channels(int64_t column_count);

/* Appends a record for each frame's rows. Returns false if the file cannot be read. */
bool add_table(archive *old, const char *path);

/* Drops the empty fields that end each row, and returns the new length. */
size_t trim_rows(char *rows);
/* Writes `rows`, each padded with empty fields to `column_count`. */
void write_padded_rows(const char *rows, int64_t column_count, FILE *stream);

#endif
