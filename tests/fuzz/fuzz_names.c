/* The names of a folder's slices, one a line. */
#include <stdlib.h>
#include <string.h>

#include "io/slices.h"
#include "round_trip.h"

enum { MOST_NAMES = 64 };

static int compare(const void *a, const void *b) {
    return seg_compare_names(*(char *const *)a, *(char *const *)b);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    char *names[MOST_NAMES];
    seg_slices slices = {.paths = names};
    for (char *rest = text; rest && slices.count < MOST_NAMES;)
        names[slices.count++] = strdup(strsep(&rest, "\n/"));
    qsort(names, (size_t)slices.count, sizeof *names, compare);
    /* Sorting and searching are sound only if the order is total. */
    for (int i = 0; i < slices.count; i++)
        if (compare(names, names + i) > 0 || seg_find_slice(&slices, names[i]) < 0)
            abort();
    seg_array axes = {};
    if (seg_add_numbered_axes(&slices, &axes, nullptr) == SEG_OK &&
        seg_sample_count(&axes) != slices.count)
        abort();
    for (int i = 0; i < slices.count; i++)
        free(names[i]);
    free(text);
    return 0;
}
