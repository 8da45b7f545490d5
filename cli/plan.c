#include "plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "paths.h"
#include "text.h"
#include "uses.h"

static bool names_a_folder(const arguments *given) {
    const char *output = given->products[MASK];
    const bool is_batch = given->input_count > 1 || given->each || given->list;
    return output[strlen(output) - 1] == '/' || is_folder(output) ||
           (is_batch && !has_placeholder(output) && !seg_io_can_write(output));
}

static char *output_path(const arguments *given, const char *input, const input_name *name) {
    if (given->products[MASK] && !names_a_folder(given))
        return fill_in(given->products[MASK], name);
    char *folder =
        given->products[MASK] ? fill_in(given->products[MASK], name) : text_of("%s", name->folder);
    char *path = text_of("%s%s%s.segmented%s", folder,
                         !*folder || folder[strlen(folder) - 1] == '/' ? "" : "/", name->name,
                         seg_io_mask_extension(input, *given->axes ? given->axes : nullptr));
    free(folder);
    return path;
}

static planned_file plan_file(const arguments *given, product kind, const char *input,
                              const input_name *name) {
    const char *pattern = given->products[kind];
    if (!pattern && kind != MASK)
        return (planned_file){};
    char *path = kind == MASK ? output_path(given, input, name) : fill_in(pattern, name);
    const char *fault =
        seg_io_name_fault(path, kind == MASK ? SEG_FILE_LABELS : (seg_result_file)kind);
    if (fault)
        usage_error("--%s %s: %s%s", PRODUCT_NAMES[kind], path, fault,
                    kind == MASK ? ", and a new folder's in a slash" : "");
    const bool has_frame = is_for_one_frame(kind) && strstr(pattern, "{frame}");
    return (planned_file){.path = path,
                          .companion = companion_of(path),
                          .is_derived = !pattern || has_frame || has_placeholder(pattern) ||
                                        (kind == MASK && names_a_folder(given)),
                          .has_frame = has_frame};
}

static char *listing_path(const arguments *given, int kind, input_name name) {
    char number[16];
    (void)snprintf(number, sizeof number, "%d", given->shard);
    name.shard = given->shards > 0 ? number : nullptr;
    char *path = fill_in(kind == TABLE ? given->measure : given->report, &name);
    /* As in "--report *.png", where the shell hands over the first image. */
    if (path && seg_io_names_image(path))
        usage_error("%s is an image's name: %s", path,
                    kind == TABLE ? "--measure takes a name such as objects.csv"
                                  : "--report takes a name such as run.jsonl");
    return path;
}

static task plan_task(const arguments *given, const char *input) {
    input_name name = name_of_input(input);
    task planned = {.input = input, .name = input};
    for (int i = 0; i < OVERLAY_COUNT; i++)
        planned.overlays[i] = fill_in(given->overlays[i], &name);
    for (product kind = 0; kind < PRODUCT_COUNT; kind++)
        planned.files[kind] = plan_file(given, kind, input, &name);
    for (int kind = 0; kind < LISTING_COUNT; kind++)
        planned.listing_paths[kind] = listing_path(given, kind, name);
    planned.table_name = planned.listing_paths[TABLE];
    free_input_name(&name);
    return planned;
}

char *path_of_frame(const arguments *given, const task *planned, product kind, int64_t frame) {
    char number[24];
    (void)snprintf(number, sizeof number, "%" PRId64, frame);
    input_name name = name_of_input(planned->input);
    name.frame = number;
    char *path = planned->files[kind].has_frame ? fill_in(given->products[kind], &name)
                                                : text_of("%s", planned->files[kind].path);
    free_input_name(&name);
    return path;
}

void free_task(task *planned) {
    for (int kind = 0; kind < PRODUCT_COUNT; kind++) {
        free(planned->files[kind].path);
        free(planned->files[kind].companion);
    }
    for (int kind = 0; kind < LISTING_COUNT; kind++)
        free(planned->listing_paths[kind]);
    for (int i = 0; i < OVERLAY_COUNT; i++)
        free(planned->overlays[i]);
}

static void keep_tasks(plan *all, const bool *is_dropped) {
    const int count = all->count;
    all->count = 0;
    for (int i = 0; i < count; i++)
        if (is_dropped[i])
            free_task(&all->tasks[i]);
        else
            all->tasks[all->count++] = all->tasks[i];
}

/* A glob also picks up what an earlier run has written. A name that was made from another input's
 * says so too, unless --force would then replace what might be an image in its own right. */
static void drop_earlier_outputs(const arguments *given, plan *all) {
    use_list written = {};
    for (int i = 0; !given->force && all->count > 1 && i < all->count; i++)
        add_products(&written, &all->tasks[i]);
    sort_uses(&written);
    bool *is_output = checked(calloc((unsigned)all->count, sizeof *is_output));
    int outputs = 0;
    for (int i = 0; i < all->count; i++) {
        const use *found = find_use(&written, all->tasks[i].input);
        is_output[i] = strstr(last_part(all->tasks[i].input), ".segmented.") ||
                       (found && found->by != &all->tasks[i] &&
                        found->by->files[found->as - AS_PRODUCT].is_derived);
        outputs += is_output[i];
    }
    free_uses(&written);
    if (outputs > 0 && outputs < all->count) {
        (void)fprintf(stderr, "segment-cli: passing over %d output%s of an earlier run\n", outputs,
                      outputs == 1 ? "" : "s");
        keep_tasks(all, is_output);
    }
    free(is_output);
}

static bool is_in_shard(const arguments *given, ptrdiff_t index) {
    return given->shards == 0 || index % given->shards == given->shard % given->shards;
}

/* The shell may have put the number there already. A number that only happens to match cannot be
 * told from that, so shards may still share a file: listing.c then merges their records, and
 * rejects a concurrent writer. */
static bool names_the_shard(const arguments *given, const char *pattern) {
    for (const char *digits = pattern; *(digits += strcspn(digits, "0123456789"));) {
        char *end = nullptr;
        if (strtoll(digits, &end, 10) == given->shard)
            return true;
        digits = end;
    }
    return strstr(pattern, "{shard}");
}

/* Two uses of one file, the reader first. */
static void check_sharing(const arguments *given, const use *a, const use *b) {
    if (b->as == READ)
        return;
    const char *path = b->path;
    if (a->as == READ)
        usage_error("%s is read by this run, so it cannot also be written", path);
    if (a->as != b->as)
        usage_error("%s would be written by both --%s and --%s", path, option_of(a), option_of(b));
    if (a->as < AS_LISTING)
        usage_error("%s and %s would both write %s: give --%s %sa pattern with {name} and {dir}",
                    a->by->input, b->by->input, path, option_of(a),
                    a->as == AS_PRODUCT + MASK ? "a folder, or " : "");
    if (given->shards > 0 && (b->by - a->by) % given->shards != 0 &&
        !names_the_shard(given, a->as == AS_LISTING + TABLE ? given->measure : given->report))
        usage_error("other shards would write %s too: put {shard} in the name for --%s", path,
                    option_of(a));
}

static void list_uses(const arguments *given, plan *all) {
    const char *others[] = {given->list, given->options_from};
    for (int i = 0; i < 2; i++)
        if (others[i] && exists(others[i]))
            add_use(all->uses, others[i], READ, nullptr);
    for (task *each = all->tasks; each < all->tasks + all->count; each++) {
        add_reads(all->uses, each->input);
        for (int i = 0; i < OVERLAY_COUNT; i++)
            if (each == all->tasks || (each->overlays[i] && has_placeholder(given->overlays[i])))
                add_reads(all->uses, each->overlays[i]);
        add_products(all->uses, each);
        for (int kind = 0; kind < LISTING_COUNT; kind++)
            if (each->listing_paths[kind])
                add_use(all->uses, each->listing_paths[kind], AS_LISTING + kind, each);
    }
    sort_uses(all->uses);
}

static void settle_uses(const arguments *given, const plan *all) {
    listing *shared = nullptr;
    for (const use *each = all->uses->uses; each < all->uses->uses + all->uses->count; each++) {
        if (each > all->uses->uses && strcmp(each[-1].identity, each->identity) == 0)
            check_sharing(given, each - 1, each);
        else
            shared = nullptr;
        if (each->as < AS_LISTING || !is_in_shard(given, each->by - all->tasks))
            continue;
        const int kind = each->as - AS_LISTING;
        if (!shared) {
            shared = checked(malloc(sizeof *shared));
            *shared = (listing){.path = each->by->listing_paths[kind], .is_table = kind == TABLE};
        }
        shared->inputs_to_come++;
        each->by->listings[kind] = shared;
    }
}

/* All shards check all inputs, since any two of those may clash. */
plan plan_run(const arguments *given, const path_list *inputs) {
    plan all = {.tasks = checked(calloc((size_t)inputs->count, sizeof *all.tasks)),
                .count = inputs->count,
                .uses = checked(calloc(1, sizeof *all.uses))};
    for (int i = 0; i < all.count; i++) {
        all.tasks[i] = plan_task(given, inputs->paths[i]);
        all.tasks[i].uses = all.uses;
    }
    drop_earlier_outputs(given, &all);
    list_uses(given, &all);
    settle_uses(given, &all);
    bool *is_anothers = checked(calloc((size_t)inputs->count, sizeof *is_anothers));
    for (int i = 0; i < all.count; i++)
        is_anothers[i] = !is_in_shard(given, i);
    keep_tasks(&all, is_anothers);
    free(is_anothers);
    return all;
}

bool is_first_user_of_listing(const task *planned, int kind) {
    return planned->listings[kind] && planned->listings[kind]->path == planned->listing_paths[kind];
}

bool has_old_records(const task *planned) {
    for (int kind = 0; kind < LISTING_COUNT; kind++)
        if (planned->listings[kind] && planned->listings[kind]->old.count > 0)
            return true;
    return false;
}

void free_plan(plan *planned) {
    for (int i = planned->count - 1; i >= 0; i--) {
        task *each = &planned->tasks[i];
        for (int kind = 0; kind < LISTING_COUNT; kind++)
            if (is_first_user_of_listing(each, kind))
                free(each->listings[kind]);
        free_task(each);
    }
    free_uses(planned->uses);
    free(planned->uses);
    free(planned->tasks);
}
