/* Hashes and statistics of an image's samples, whatever their layout. */
#ifndef CLI_SAMPLES_H
#define CLI_SAMPLES_H

#include <jansson.h>
#include <segment/io.h>

/* XXH3-128 in hexadecimal; empty for what does not exist. */
typedef struct hash {
    char digits[33];
} hash;

/* With channels fastest, then x, y and z. */
hash hash_of(const seg_image *image);

hash hash_of_bytes(const void *bytes, size_t count);
/* With 255 as 1. */
hash hash_of_stored_mask(const void *bytes, size_t count);
/* Empty for what is no regular file, or cannot be read. */
hash hash_of_file(const char *path);

/* Sets min, max and sum, over the finite samples of all frames. */
void set_statistics(json_t *line, const seg_series *series);

#endif
