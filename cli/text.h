/* Small allocations. The program ends if one fails. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stddef.h>

__attribute__((returns_nonnull)) void *checked(void *allocation);

/* To be freed. */
__attribute__((format(printf, 1, 2), returns_nonnull)) char *text_of(const char *format, ...);

/* For an array of `count` items that has only ever grown through this. */
__attribute__((returns_nonnull)) void *with_room_for_one_more(void *items, size_t count,
                                                              size_t item_bytes);

#endif
