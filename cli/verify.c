#include "verify.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "batch.h"
#include "recipe.h"
#include "record.h"
#include "table.h"
#include "terminal.h"
#include "text.h"

typedef struct verification {
    const arguments *given;
    archive report;
    archive table; /* the last one that was needed */
    char *table_path;
    int64_t differing;
} verification;

typedef struct verdict {
    json_t *lines;
    json_t *differences;
    bool was_interrupted;
} verdict;

static json_t *lines_of(const verification *all, int index) {
    char *text = read_piece(&all->report.pieces[index]);
    json_t *lines = parse_lines(text);
    free(text);
    return lines;
}

static task plan_again(const arguments *given, const json_t *line) {
    task planned = {.name = text_in(line, "input"),
                    .input = locate(given->verify, line, text_in(line, "input")),
                    .table_name = text_within(line, "results", "measure")};
    for (int i = 0; i < OVERLAY_COUNT; i++)
        if (text_within(line, "file_hashes", OVERLAY_NAMES[i]))
            planned.overlays[i] =
                locate(given->verify, line, text_within(line, "options", OVERLAY_NAMES[i]));
    for (product kind = 0; kind < PRODUCT_COUNT; kind++)
        planned.files[kind].path = locate(given->verify, line, recorded_path(line, kind));
    return planned;
}

static void *verify_input(void *shared, int index, worker *own) {
    const verification *all = shared;
    verdict *found = checked(malloc(sizeof *found));
    *found = (verdict){lines_of(all, index), checked(json_array()), false};
    const json_t *first = json_array_get(found->lines, 0);
    json_t *typed = typed_options(first);
    arguments given = arguments_again(all->given, typed);
    given.finds_objects |= json_object_size(json_object_get(first, "results")) > 0;
    task planned = plan_again(&given, first);
    outcome now = segment_input(own, &given, &planned);
    if (now.frames) {
        compare_inputs(found->lines, &now, found->differences);
        compare_stored_files(&given, found->lines, &now, found->differences);
    }
    if (now.error)
        json_array_append_new(found->differences, json_string_nocheck(now.error));
    else
        compare_results(found->lines, &now, found->differences);
    found->was_interrupted = now.error && interruption();
    free_outcome(&now);
    free((char *)planned.input);
    free_task(&planned);
    free_arguments(&given);
    json_decref(typed);
    return found;
}

static void compare_table(verification *all, const verdict *found) {
    const json_t *first = json_array_get(found->lines, 0);
    char *path = locate(all->given->verify, first, text_within(first, "results", "measure"));
    if (!path)
        return;
    if (!all->table_path || strcmp(path, all->table_path) != 0) {
        free_archive(&all->table);
        add_table(&all->table, path);
        index_row_hashes(&all->table);
    }
    free(all->table_path);
    all->table_path = path;
    char *rows = recorded_rows(found->lines, &all->table);
    char *phrase = text_of("its rows in %s are missing or have changed", path);
    if (!rows)
        json_array_append_new(found->differences, json_string_nocheck(phrase));
    free(phrase);
    free(rows);
}

static bool print_verdict(void *shared, int index, void *result) {
    verification *all = shared;
    verdict *found = result;
    compare_table(all, found);
    const size_t count = json_array_size(found->differences);
    if (!found->was_interrupted) {
        printf("%s: %s", all->report.pieces[index].input, count == 0 ? "the same" : "DIFFERS: ");
        for (size_t i = 0; i < count; i++)
            printf("%s%s", i > 0 ? "; " : "",
                   json_string_value(json_array_get(found->differences, i)));
        (void)putchar('\n');
        (void)fflush(stdout);
    }
    all->differing += count > 0;
    json_decref(found->lines);
    json_decref(found->differences);
    free(found);
    return count == 0;
}

/* Wrong options end the program, which must not happen on a worker's thread. */
static void check_options(const verification *all) {
    for (size_t i = 0; i < all->report.count; i++) {
        json_t *lines = lines_of(all, (int)i);
        json_t *typed = typed_options(json_array_get(lines, 0));
        arguments given = arguments_again(all->given, typed);
        free_arguments(&given);
        json_decref(typed);
        json_decref(lines);
    }
}

static char *load_report(verification *all) {
    const archive *report = &all->report;
    if (!add_complete_records(&all->report, all->given->verify))
        return text_of("cannot read it as a file");
    if (report->first_damaged)
        return text_of("line %" PRId64 " is damaged, or no line of a report in format 1",
                       report->first_damaged);
    return report->count == 0 ? text_of("it reports no input that was done") : nullptr;
}

bool verify_report(const arguments *given) {
    verification all = {.given = given};
    char *error = load_report(&all);
    bool is_same = !error;
    if (error) {
        print_error(given->verify, error);
    } else {
        check_options(&all);
        const batch work = {.count = (int)all.report.count,
                            .shared = &all,
                            .run = verify_input,
                            .finish = print_verdict};
        int finished = 0;
        is_same = run_batch(given, &work, &finished);
        if (finished == work.count)
            printf("%" PRId64 " of %d inputs differ", all.differing, work.count);
        if (finished == work.count && all.report.failed_lines > 0)
            printf(", and %" PRId64 " more had failed in that run", all.report.failed_lines);
        printf(finished == work.count ? "\n" : "");
    }
    free(error);
    free(all.table_path);
    free_archive(&all.table);
    free_archive(&all.report);
    return is_same;
}
