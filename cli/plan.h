/* Every path of a run, settled and checked before any work. */
#ifndef CLI_PLAN_H
#define CLI_PLAN_H

#include "gather.h"
#include "listing.h"

typedef struct planned_file {
    char *path;      /* NULL: not asked for */
    char *companion; /* the second file of a header and its samples, or NULL */
    bool is_derived; /* the user did not spell its name out */
    bool has_frame;  /* {frame} is still to be filled in */
} planned_file;

enum { REPORT, TABLE, LISTING_COUNT };

typedef struct task {
    const char *input;
    const char *name; /* what the table calls it */
    planned_file files[PRODUCT_COUNT];
    char *overlays[OVERLAY_COUNT];
    char *listing_paths[LISTING_COUNT];
    listing *listings[LISTING_COUNT]; /* shared by the tasks with that path, or NULL */
    const char *table_name;           /* NULL if nothing is measured */
    const struct use_list *uses;      /* of the whole run */
} task;

typedef struct plan {
    task *tasks; /* of this shard, in the order of the inputs */
    int count;
    struct use_list *uses;
} plan;

/* It is wrong usage if a file would be written twice, or both read and written. */
plan plan_run(const arguments *given, const path_list *inputs);
void free_plan(plan *planned);
void free_task(task *planned);

/* Whether the task has a listing of that kind, and no earlier task shares it. */
bool is_first_user_of_listing(const task *planned, int kind);
/* Whether its open report or table holds records of earlier runs. */
bool has_old_records(const task *planned);

/* To be freed. */
char *path_of_frame(const arguments *given, const task *planned, product kind, int64_t frame);

#endif
