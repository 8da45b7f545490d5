/* The inputs of a run: its arguments, the lines of --list, and with --each the folders' files. */
#ifndef CLI_GATHER_H
#define CLI_GATHER_H

#include "arguments.h"

typedef struct path_list {
    char **paths;
    int count;
} path_list;

/* Never empty: that is wrong usage. */
path_list gather_inputs(const arguments *given);
void free_paths(path_list *list);

#endif
