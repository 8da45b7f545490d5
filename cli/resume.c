#include "resume.h"

#include <stdlib.h>
#include <string.h>

#include "merge.h"
#include "record.h"

/* Returns the recorded lines of the task's mask, or NULL. */
static json_t *take_earlier(const task *planned, outcome *done) {
    const piece *found = find_mask_record(planned);
    if (!found)
        return nullptr;
    for (size_t i = 0; i < found->row_hash_count && (int64_t)i < done->series.frames; i++)
        done->frames[i].rows_hash = found->row_hashes[i];
    done->kept_lines = read_piece(found);
    json_t *lines = parse_lines(done->kept_lines);
    done->channels = json_integer_value(json_object_get(json_array_get(lines, 0), "channels"));
    if (planned->listings[TABLE])
        done->rows = recorded_rows(lines, &planned->listings[TABLE]->old);
    return lines;
}

static bool are_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool asks_the_same(const arguments *given, const task *planned, const json_t *first) {
    bool is_same = are_equal(text_in(first, "input"), planned->input) &&
                   json_equal(json_object_get(first, "arguments"), given->recipe) &&
                   json_integer_value(json_object_get(first, "revision")) ==
                       seg_model_revision(given->options.model) &&
                   are_equal(text_within(first, "results", "measure"), planned->table_name);
    for (product kind = 0; kind < PRODUCT_COUNT; kind++) {
        char *path = planned->files[kind].path ? path_of_frame(given, planned, kind, 0) : nullptr;
        is_same &= are_equal(recorded_path(first, kind), path);
        free(path);
    }
    return is_same;
}

bool keep_if_finished(const arguments *given, const task *planned, outcome *done) {
    json_t *lines = take_earlier(planned, done);
    json_t *differences = json_array();
    bool is_finished = lines && differences &&
                       asks_the_same(given, planned, json_array_get(lines, 0)) &&
                       (done->rows || !planned->listings[TABLE]);
    if (is_finished)
        compare_inputs(lines, done, differences);
    if (is_finished && json_array_size(differences) == 0)
        compare_stored_files(given, lines, done, differences);
    is_finished &= json_array_size(differences) == 0;
    if (is_finished)
        done->foreground = get_recorded_foreground(lines);
    json_decref(differences);
    json_decref(lines);
    if (!is_finished) {
        free(done->kept_lines);
        free(done->rows);
        done->kept_lines = done->rows = nullptr;
        for (int64_t frame = 0; frame < done->series.frames; frame++)
            done->frames[frame].rows_hash = (hash){""};
    }
    return is_finished;
}
