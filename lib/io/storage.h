/* Memory for samples, which is either allocated or a file's own. One call releases both. */
#ifndef SEG_STORAGE_H
#define SEG_STORAGE_H

#include <stddef.h>
#include <stdint.h>

/* These two return NULL on failure. The second gives memory that cannot be written. */
void *seg_allocate_samples(size_t bytes);
void *seg_map_samples(int descriptor, int64_t offset, size_t bytes);

void seg_release_samples(void *samples);

#endif
