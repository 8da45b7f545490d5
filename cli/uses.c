#include "uses.h"

#include <stdlib.h>
#include <string.h>

#include "paths.h"
#include "text.h"

void add_use(use_list *list, const char *path, int as, task *by) {
    list->uses = with_room_for_one_more(list->uses, list->count, sizeof *list->uses);
    list->uses[list->count++] = (use){identity_of(path), as == READ ? nullptr : path, as, by};
}

static void add_read(void *list, const char *path) {
    add_use(list, path, READ, nullptr);
}

/* A path that cannot be listed fails later, as that input's own error. */
void add_reads(use_list *list, const char *path) {
    if (path)
        seg_io_list_files(path, add_read, list, nullptr);
}

void add_products(use_list *list, task *by) {
    for (int kind = 0; kind < PRODUCT_COUNT; kind++) {
        if (by->files[kind].path)
            add_use(list, by->files[kind].path, AS_PRODUCT + kind, by);
        if (by->files[kind].companion)
            add_use(list, by->files[kind].companion, AS_PRODUCT + kind, by);
    }
}

static int compare_uses(const void *first, const void *second) {
    const use *a = first;
    const use *b = second;
    const int order = strcmp(a->identity, b->identity);
    return order != 0 ? order : a->as != b->as ? a->as - b->as : (a->by > b->by) - (a->by < b->by);
}

void sort_uses(use_list *list) {
    if (list->count > 1)
        qsort(list->uses, list->count, sizeof *list->uses, compare_uses);
}

static int compare_identity(const void *identity, const void *listed) {
    return strcmp(identity, ((const use *)listed)->identity);
}

const use *find_use(const use_list *list, const char *path) {
    char *identity = identity_of(path);
    const use *found =
        list->count > 0 ? bsearch(identity, list->uses, list->count, sizeof(use), compare_identity)
                        : nullptr;
    free(identity);
    return found;
}

void free_uses(use_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->uses[i].identity);
    free(list->uses);
}

const char *option_of(const use *writing) {
    return writing->as < AS_LISTING             ? PRODUCT_NAMES[writing->as - AS_PRODUCT]
           : writing->as == AS_LISTING + REPORT ? "report"
                                                : "measure";
}
