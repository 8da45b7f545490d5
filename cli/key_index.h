/* A sorted multimap from strings to array indices. */
#ifndef CLI_KEY_INDEX_H
#define CLI_KEY_INDEX_H

#include <stddef.h>
#include <stdint.h>

typedef struct key_entry {
    char *key;
    int64_t subkey; /* orders the entries of one key, before `value` does */
    size_t value;
} key_entry;

typedef struct key_index {
    key_entry *entries;
    size_t count;
} key_index;

typedef struct key_range {
    const key_entry *entries;
    size_t count;
} key_range;

/* Copies `key`. */
void add_key(key_index *index, const char *key, int64_t subkey, size_t value);
void sort_keys(key_index *index);
/* Requires sort_keys. The range is empty if `key` is NULL. */
key_range find_key(const key_index *index, const char *key);
void free_keys(key_index *index);

#endif
