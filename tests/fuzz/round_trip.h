#ifndef ROUND_TRIP_H
#define ROUND_TRIP_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void save(const char *path, const void *data, size_t size);

/* Aborts unless the file is refused with a reason, or is read and has a mask that reads back. The
 * mask's format and the options vary with `choice`. */
void round_trip(const char *path, size_t choice);

#endif
