/* A report or a table: a file to which several inputs add their records. Those collect in a hidden
 * journal beside it, which survives SIGKILL, and are merged with the file's own when it is closed.
 */
#ifndef CLI_LISTING_H
#define CLI_LISTING_H

#include <segment/io.h>

#include "archive.h"

/* Open from its first input to its last. */
typedef struct listing {
    char *path;
    bool is_table;
    int inputs_to_come;
    bool is_open;
    seg_new_file file;
    FILE *journal;        /* NULL for a report that goes to a stream */
    char *journal_path;   /* NULL unless this run has locked a named journal */
    off_t *added_offsets; /* where each record of this run begins in the journal */
    size_t added_count;
    off_t journal_bytes;
    int64_t channels; /* the most that a measured input has */
    int failure;      /* the errno of the first write that failed */
    archive old;      /* the file's records, and those that a killed run left in the journal */
} listing;

/* These two print a failure. Either may be called again, or with NULL. `report` is the open report
 * that refers to a table's rows, or NULL. */
bool open_listing(listing *list, const listing *report);
bool close_listing(listing *list);
/* Leaves the file that is there, and its journal unless that is empty. */
void discard_listing(listing *list);

/* Adds the whole lines of one input. */
void add_lines(listing *list, const char *text);

#endif
