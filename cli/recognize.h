/* Tells from an existing file's content whether it is an output of segment-cli, and of which kind.
 */
#ifndef CLI_RECOGNIZE_H
#define CLI_RECOGNIZE_H

#include "arguments.h"

/* `error` is set if an image cannot be decoded, and is otherwise left as it is. */
bool is_output_of_kind(const arguments *args, const char *path, product kind, seg_io_error *error);

typedef enum listing_content {
    CONTENT_NONE, /* no regular file, or an empty one */
    CONTENT_RECORDS,
    CONTENT_EDITED_TABLE, /* measurements under a header that --measure does not write */
    CONTENT_UNRELATED,
    CONTENT_UNREADABLE
} listing_content;

listing_content classify_listing(const char *path, bool is_table);

#endif
