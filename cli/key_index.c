#include "key_index.h"

#include <stdlib.h>
#include <string.h>

#include "text.h"

void add_key(key_index *index, const char *key, int64_t subkey, size_t value) {
    index->entries = with_room_for_one_more(index->entries, index->count, sizeof *index->entries);
    index->entries[index->count++] = (key_entry){text_of("%s", key), subkey, value};
}

static int compare_entries(const void *first, const void *second) {
    const key_entry *a = first;
    const key_entry *b = second;
    const int order = strcmp(a->key, b->key);
    if (order != 0)
        return order;
    if (a->subkey != b->subkey)
        return a->subkey < b->subkey ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

void sort_keys(key_index *index) {
    if (index->count > 1)
        qsort(index->entries, index->count, sizeof *index->entries, compare_entries);
}

static int compare_key(const void *key, const void *entry) {
    return strcmp(key, ((const key_entry *)entry)->key);
}

key_range find_key(const key_index *index, const char *key) {
    if (!key || index->count == 0)
        return (key_range){};
    const key_entry *begin = bsearch(key, index->entries, index->count, sizeof *begin, compare_key);
    if (!begin)
        return (key_range){};
    const key_entry *end = begin + 1;
    while (begin > index->entries && compare_key(key, begin - 1) == 0)
        begin--;
    while (end < index->entries + index->count && compare_key(key, end) == 0)
        end++;
    return (key_range){begin, (size_t)(end - begin)};
}

void free_keys(key_index *index) {
    for (size_t i = 0; i < index->count; i++)
        free(index->entries[i].key);
    free(index->entries);
}
