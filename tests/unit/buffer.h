/* Images in awkward layouts, on the host or the GPU, in allocations that end where they do. */
#ifndef BUFFER_H
#define BUFFER_H

#include "support.h"

typedef struct buffer {
    seg_image host;
    seg_image view; /* what the library gets: `host`, or its copy on the GPU */
    char *host_block;
    char *device_block;
    size_t bytes;
} buffer;

/* Without `random` the layout is dense. With it axes may be padded, reversed or swapped. */
buffer new_buffer(const int64_t size[3], seg_type type, int channels, uint64_t *random);
void free_buffer(buffer *image);

void set_sample(const buffer *image, int x, int y, int z, int channel, double value);
double get_sample(const seg_image *image, int x, int y, int z, int channel);

/* Does nothing when the CPU is tested. */
void move_to_device(buffer *image);
void fetch_from_device(const buffer *image);

/* Checks the voxels, and that the bytes between them were left alone. */
void assert_holds_mask(const buffer *mask, const uint8_t *expected, const char *label);

#endif
