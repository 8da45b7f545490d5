#include "shape.h"

#include <stdlib.h>
#include <string.h>

const char *seg_value_of_key(const char *dictionary, const char *key) {
    for (const char *at = dictionary; (at = strstr(at, key)); at++) {
        const char *after = at + strlen(key);
        if (at == dictionary || !strchr("'\"", at[-1]) || *after != at[-1])
            continue;
        after += 1 + strspn(after + 1, " ");
        if (*after == ':')
            return after + 1 + strspn(after + 1, " ");
    }
    return nullptr;
}

bool seg_parse_shape(const char *dictionary, seg_array *array) {
    const char *at = seg_value_of_key(dictionary, "shape");
    if (!at || (*at != '(' && *at != '['))
        return false;
    int64_t lengths[SEG_MAX_FILE_RANK];
    int rank = 0;
    for (at++; *at != ')' && *at != ']'; at += strspn(at, "L, ")) { /* Python 2 wrote 64L */
        char *end = nullptr;
        const long long length = strtoll(at, &end, 10);
        if (end == at || rank == SEG_MAX_FILE_RANK)
            return false;
        lengths[rank++] = length;
        at = end;
    }
    array->rank = 0;
    while (rank > 0)
        seg_add_axis(array, '?', lengths[--rank]);
    return array->rank > 0;
}
