/* Which files a run reads and writes, whatever paths lead to them. */
#ifndef CLI_USES_H
#define CLI_USES_H

#include "plan.h"

/* Reading, or else writing a product or a listing, counted on from these. */
enum { READ = 0, AS_PRODUCT = 1, AS_LISTING = AS_PRODUCT + PRODUCT_COUNT };

typedef struct use {
    char *identity;
    const char *path; /* of what is written */
    int as;
    task *by;
} use;

typedef struct use_list {
    use *uses;
    size_t count;
} use_list;

void add_use(use_list *list, const char *path, int as, task *by);
/* With a folder's slices, or a header's other files. `path` may be NULL. */
void add_reads(use_list *list, const char *path);
void add_products(use_list *list, task *by);

/* Puts the uses of a file side by side, readers first. Then `find_use` works. */
void sort_uses(use_list *list);
const use *find_use(const use_list *list, const char *path);
void free_uses(use_list *list);

/* The option that names what is written. */
const char *option_of(const use *writing);

#endif
