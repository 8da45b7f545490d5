#include "run.h"

#include <stdlib.h>

#include "batch.h"
#include "merge.h"
#include "overwrite.h"
#include "report.h"
#include "terminal.h"
#include "text.h"

typedef struct run {
    const arguments *given;
    plan planned;
    int foreground_counts[SEG_FOREGROUND_AUTO + 1]; /* of the inputs that have succeeded */
} run;

static bool open_listings(void *shared, int index) {
    const run *all = shared;
    listing *const *listings = all->planned.tasks[index].listings;
    return open_listing(listings[REPORT], nullptr) &&
           open_listing(listings[TABLE], listings[REPORT]);
}

static void *run_task(void *shared, int index, worker *own) {
    const run *all = shared;
    outcome *done = checked(malloc(sizeof *done));
    *done = segment_input(own, all->given, &all->planned.tasks[index]);
    return done;
}

/* The rows go first, so that a journal has no line without them. */
static void list_outcome(const arguments *given, const task *planned, const outcome *done) {
    listing *table = planned->listings[TABLE];
    if (table && done->rows && !done->error) {
        table->channels = done->channels > table->channels ? done->channels : table->channels;
        add_lines(table, done->rows);
    }
    if (!planned->listings[REPORT])
        return;
    char *lines = done->kept_lines ? nullptr : report_lines(given, planned, done);
    add_lines(planned->listings[REPORT], lines ? lines : done->kept_lines);
    free(lines);
}

static bool finish_task(void *shared, int index, void *result) {
    run *all = shared;
    const task *planned = &all->planned.tasks[index];
    outcome *done = result;
    if (!done->error) {
        print_summary(all->given, planned, done);
        all->foreground_counts[done->foreground]++;
    }
    const bool is_interrupted = done->error && interruption();
    if (done->error && !is_interrupted)
        print_error(planned->input, done->error);
    if (!is_interrupted)
        list_outcome(all->given, planned, done);
    drop_superseded_records(planned, done);
    bool succeeded = !done->error;
    free_outcome(done);
    free(done);
    for (int kind = LISTING_COUNT - 1; kind >= 0; kind--)
        if (planned->listings[kind] && --planned->listings[kind]->inputs_to_come == 0)
            succeeded &= close_listing(planned->listings[kind]);
    return succeeded;
}

/* A run that was cut short still lists the masks that it wrote. */
static void close_early(const run *all, int finished) {
    const plan *planned = &all->planned;
    for (int i = 0; i < planned->count; i++)
        for (int kind = 0; kind < LISTING_COUNT; kind++) {
            listing *list = planned->tasks[i].listings[kind];
            if (list && i < finished)
                close_listing(list);
            else if (list)
                discard_listing(list);
        }
}

static void check_options(const arguments *given) {
    seg_context *context = nullptr;
    seg_context_create(nullptr, &context);
    /* The check asks only whether these are given. */
    const seg_image unread = {};
    seg_options options = given->options;
    options.start_mask = given->overlays[START_MASK] ? &unread : nullptr;
    options.edge_map = given->overlays[EDGE_MAP] ? &unread : nullptr;
    if (seg_check_options(checked(context), &options) != SEG_OK ||
        seg_check_object_options(context, &given->objects) != SEG_OK)
        usage_error("%s", seg_message(context));
    seg_context_destroy(context);
}

static void require_json_paths(const task *planned) {
    require_json_text(planned->input);
    require_json_text(planned->table_name);
    for (int kind = 0; kind < PRODUCT_COUNT; kind++)
        require_json_text(planned->files[kind].path);
    for (int i = 0; i < OVERLAY_COUNT; i++)
        require_json_text(planned->overlays[i]);
}

bool segment_inputs(const arguments *given, const path_list *inputs) {
    check_options(given);
    run all = {.given = given, .planned = plan_run(given, inputs)};
    for (int i = 0; given->report && i < all.planned.count; i++)
        require_json_paths(&all.planned.tasks[i]);
    check_overwrites(given, &all.planned);
    const batch work = {all.planned.count, &all, open_listings, finish_task, run_task};
    int finished = 0;
    const bool all_done = run_batch(given, &work, &finished);
    close_early(&all, finished);
    warn_of_mixed_polarity(all.foreground_counts[SEG_FOREGROUND_BRIGHT],
                           all.foreground_counts[SEG_FOREGROUND_DARK]);
    free_plan(&all.planned);
    return all_done;
}
