/* Large allocations. Those that the machine has no room for are backed by a temporary file. */
#ifndef CLI_MEMORY_H
#define CLI_MEMORY_H

#include <segment/segment.h>

/* NULL on failure. The first argument is unused. */
void *take_memory(void *user, size_t bytes);
void give_memory(void *user, void *memory);

/* seg_usable_memory, asked once. */
int64_t usable_memory();

/* Of a new file or folder, for mkstemp or mkdtemp. To be freed. */
char *temporary_template();

#endif
