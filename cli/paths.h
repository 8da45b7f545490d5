/* Names of files. Returned text is to be freed. */
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include <stdio.h>

typedef struct input_name {
    char *folder;      /* the path that leads to the input: empty, or ending with a slash */
    char *name;        /* {name}: without the extension */
    const char *frame; /* {frame}, or NULL to leave that as it is */
    const char *shard; /* likewise */
    char *dir;         /* {dir}: the name of the folder that holds it */
} input_name;

input_name name_of_input(const char *path);
void free_input_name(input_name *name);

/* The second file of a header and its samples, or NULL. */
char *companion_of(const char *path);

bool has_placeholder(const char *pattern);
/* NULL for a NULL pattern. */
char *fill_in(const char *pattern, const input_name *name);

/* Equal for two paths that lead to one file, whether or not it exists yet. */
char *identity_of(const char *path);

/* The absolute path without links or dots, whether or not the file exists. Unlike identity_of, it
 * stays the same when the file is created or replaced. */
char *resolve_path(const char *path);
/* The same, but a link in the last component is not followed. */
char *resolve_parent(const char *path);

/* What follows the last slash, and to be freed, what leads there, or ".". */
const char *last_part(const char *path);
char *folder_of(const char *path);

/* The way from a folder to a path, by their names. Both are absolute. */
char *relative_path(const char *folder, const char *path);

/* A link that leads nowhere counts. `path` may be NULL. */
bool exists(const char *path);
bool is_folder(const char *path);
bool is_open_as(const char *path, int descriptor);
/* Whether it is a regular file that is not empty. */
bool has_content(const char *path);
/* STDOUT_FILENO or STDERR_FILENO if `path` leads to that stream's file, else -1. */
int find_standard_stream(const char *path);

/* For reading. NULL for any other kind of file, since opening a pipe could block. */
FILE *open_regular_file(const char *path);

/* A failure shows when the file is written. */
void make_parent_folders(const char *path);

#endif
