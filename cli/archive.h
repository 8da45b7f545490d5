/* The records of an existing report or table, as byte ranges. A record is the report lines of one
 * input, or the table rows of one frame. Only their keys are held in memory. */
#ifndef CLI_ARCHIVE_H
#define CLI_ARCHIVE_H

#include <jansson.h>
#include <stdio.h>

#include "key_index.h"
#include "samples.h"

typedef enum record_kind {
    RECORD_COMPLETE,
    RECORD_ERROR,       /* the report line of an input that failed */
    RECORD_UNRECOGNIZED /* any other text, and report lines that lack a frame */
} record_kind;

typedef struct piece {
    int file; /* a descriptor */
    off_t begin;
    off_t end;
    record_kind kind;
    char *input;      /* as recorded; NULL for RECORD_UNRECOGNIZED */
    hash *row_hashes; /* of the table rows that it consists of or refers to, one a frame */
    size_t row_hash_count;
    /* Tables only. */
    int64_t frame;
    int64_t voxel_count; /* without phase 0 */
    int64_t column_count;
    /* Set by merge.c. */
    char *input_key;
    bool is_input_ambiguous; /* `input` may be relative to an unknown directory */
    bool is_from_journal;
    bool is_dropped;
    size_t flush_count; /* if dropped: how many new records are written up to its position */
} piece;

typedef struct archive {
    piece *pieces; /* in file order */
    size_t count;
    FILE *files[2];
    int file_count;
    int64_t failed_lines;  /* of a report: those with an error */
    int64_t first_damaged; /* the number of a line that is none of a report's, or 0 */
    off_t whole_bytes;     /* of the last file, up to a line that was cut off */
    key_index by_row_hash;
    key_index by_input; /* these two are filled by merge.c */
    key_index by_mask;
} archive;

/* Returns NULL unless `path` is a readable regular file. `old` owns the stream. */
FILE *open_archive_file(archive *old, const char *path);
piece *append_record(archive *old, piece record);
/* Adds `digits` to the row hashes of the last record. */
void append_row_hash(archive *old, const char *digits);

/* Appends the records of a report. Returns false if the file cannot be read. */
bool add_report(archive *old, const char *path);
/* The same, with RECORD_COMPLETE records only. */
bool add_complete_records(archive *old, const char *path);

/* Fills `by_row_hash`, once all files are added. */
void index_row_hashes(archive *old);
void free_archive(archive *old);

/* To be freed. It ends with a line feed. */
char *read_piece(const piece *found);
/* An array, with a line for each frame. */
json_t *parse_lines(const char *text);

#endif
