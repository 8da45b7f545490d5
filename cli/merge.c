#include "merge.h"

#include <stdlib.h>
#include <string.h>

#include "paths.h"
#include "record.h"
#include "text.h"

/* To be freed. Either name of a NIfTI pair gives the same key. */
static char *make_mask_key(const char *path) {
    char *data_path = companion_of(path);
    char *key = resolve_path(data_path && strcmp(data_path, path) < 0 ? data_path : path);
    free(data_path);
    return key;
}

/* To be freed. For a path recorded without its working directory: the input key of the file that it
 * names from the current directory, or else from the listing's. NULL if neither exists. */
static char *find_input_key(const listing *list, const char *input) {
    if (exists(input))
        return resolve_parent(input);
    char *path = text_of("%.*s%s", (int)(last_part(list->path) - list->path), list->path, input);
    char *key = *input != '/' && exists(path) ? resolve_parent(path) : nullptr;
    free(path);
    return key;
}

static void drop_record(listing *list, size_t index) {
    piece *record = &list->old.pieces[index];
    if (!record->is_dropped)
        record->flush_count = list->added_count;
    record->is_dropped = true;
}

/* Calls `drop` for each record that a later one from the journal, with equal keys, supersedes. */
static void replay_journal(listing *list, const key_index *index, const listing *report,
                           void (*drop)(listing *list, const listing *report, size_t index)) {
    const key_entry *latest = nullptr;
    for (size_t i = index->count; i-- > 0;) {
        const key_entry *entry = &index->entries[i];
        if (!latest || entry->subkey != latest->subkey || strcmp(entry->key, latest->key) != 0)
            latest = entry;
        else if (list->old.pieces[latest->value].is_from_journal)
            drop(list, report, entry->value);
    }
}

static void drop_lines(listing *list, const listing *report, size_t index) {
    drop_record(list, index);
}

static void drop_error_line(listing *list, const listing *report, size_t index) {
    if (list->old.pieces[index].kind == RECORD_ERROR)
        drop_record(list, index);
}

static void index_complete_record(listing *list, size_t index) {
    piece *record = &list->old.pieces[index];
    char *text = read_piece(record);
    json_t *line = json_loads(text, JSON_DISABLE_EOF_CHECK, nullptr);
    char *input = locate(list->path, line, record->input);
    char *mask = locate_mask(list->path, line);
    char *mask_key = mask ? make_mask_key(mask) : nullptr;
    record->input_key = resolve_parent(input);
    if (mask_key)
        add_key(&list->old.by_mask, mask_key, 0, index);
    free(mask_key);
    free(mask);
    free(input);
    json_decref(line);
    free(text);
}

void index_report(listing *list) {
    archive *old = &list->old;
    for (size_t i = 0; i < old->count; i++) {
        piece *record = &old->pieces[i];
        if (record->is_dropped || record->kind == RECORD_UNRECOGNIZED)
            continue;
        if (record->kind == RECORD_COMPLETE)
            index_complete_record(list, i);
        else
            record->input_key = find_input_key(list, record->input);
        if (record->input_key)
            add_key(&old->by_input, record->input_key, 0, i);
        else
            drop_record(list, i); /* the error line of a path that does not exist */
    }
    index_row_hashes(old);
    sort_keys(&old->by_mask);
    sort_keys(&old->by_input);
    replay_journal(list, &old->by_mask, nullptr, drop_lines);
    replay_journal(list, &old->by_input, nullptr, drop_error_line);
}

static key_range find_owners(const listing *report, const hash *row_hash) {
    return report ? find_key(&report->old.by_row_hash, row_hash->digits) : (key_range){};
}

/* Keeps one copy of the rows with `row_hash` for each remaining report record that refers to them.
 * Records of `rewritten_input`, which may be NULL, need none: the run has added the same rows. */
static void drop_unreferenced_rows(listing *table, const listing *report, const hash *row_hash,
                                   const char *rewritten_input) {
    const key_range copies = find_key(&table->old.by_row_hash, row_hash->digits);
    const key_range owners = copies.count > 0 ? find_owners(report, row_hash) : (key_range){};
    size_t required_count = 0;
    for (size_t i = 0; i < owners.count; i++) {
        const piece *owner = &report->old.pieces[owners.entries[i].value];
        required_count += !owner->is_dropped && !(rewritten_input && owner->input_key &&
                                                  strcmp(owner->input_key, rewritten_input) == 0);
    }
    for (size_t i = copies.count; i-- > 0;) {
        if (required_count == 0)
            drop_record(table, copies.entries[i].value);
        else if (!table->old.pieces[copies.entries[i].value].is_dropped)
            required_count--;
    }
}

static void drop_unowned_rows(listing *table, const listing *report, size_t index) {
    if (find_owners(report, table->old.pieces[index].row_hashes).count == 0)
        drop_record(table, index);
}

static bool is_below_working_directory(const char *path) {
    char *directory = resolve_path(".");
    char *resolved = resolve_parent(path);
    char *relative = relative_path(directory, resolved);
    const bool is_below = strncmp(relative, "../", 3) != 0;
    free(relative);
    free(resolved);
    free(directory);
    return is_below;
}

static const char *skip_leading_dots(const char *path) {
    while (strncmp(path, "./", 2) == 0 || strncmp(path, "../", 3) == 0)
        path = strchr(path, '/') + 1;
    return path;
}

/* Rows reach their journal before the report line does. If a run was killed in between, the input
 * still has the rows that its earlier line refers to, and the new ones are dropped. */
static void drop_uncommitted_rows(listing *table, const listing *report) {
    const archive *old = &table->old;
    const key_index *index = &old->by_input;
    for (size_t i = 1; i < index->count; i++) {
        const key_entry *earlier = &index->entries[i - 1];
        const key_entry *later = &index->entries[i];
        const piece *rows = &old->pieces[later->value];
        if (rows->is_from_journal && strcmp(rows->input, old->pieces[old->count - 1].input) == 0 &&
            earlier->subkey == later->subkey && strcmp(earlier->key, later->key) == 0 &&
            find_owners(report, rows->row_hashes).count == 0 &&
            find_owners(report, old->pieces[earlier->value].row_hashes).count > 0)
            drop_record(table, later->value);
    }
}

/* Runs in several directories may share a table outside them, and then equal relative names need
 * not be one input. A name that leads to no file is keyed as the suffix of an absolute path. */
void index_table(listing *list, const listing *report) {
    archive *old = &list->old;
    const bool is_local = old->count == 0 || is_below_working_directory(list->path);
    index_row_hashes(old);
    for (size_t i = 0; i < old->count; i++) {
        piece *record = &old->pieces[i];
        if (record->is_dropped)
            continue;
        char *key = find_input_key(list, record->input);
        record->is_input_ambiguous =
            !key || (!is_local && *record->input != '/' && exists(record->input));
        add_key(&old->by_input, key ? key : skip_leading_dots(record->input), record->frame, i);
        free(key);
        if (find_owners(report, record->row_hashes).count > 0)
            drop_unreferenced_rows(list, report, record->row_hashes, nullptr);
    }
    sort_keys(&old->by_input);
    replay_journal(list, &old->by_input, report, drop_unowned_rows);
    drop_uncommitted_rows(list, report);
}

static key_range find_mask_records(const task *planned) {
    const listing *report = planned->listings[REPORT];
    if (!report || report->old.count == 0)
        return (key_range){};
    char *key = make_mask_key(planned->files[MASK].path);
    const key_range found = find_key(&report->old.by_mask, key);
    free(key);
    return found;
}

const piece *find_mask_record(const task *planned) {
    const key_range found = find_mask_records(planned);
    return found.count > 0
               ? &planned->listings[REPORT]->old.pieces[found.entries[found.count - 1].value]
               : nullptr;
}

static void drop_mask_records(const task *planned) {
    listing *report = planned->listings[REPORT];
    listing *table = planned->listings[TABLE];
    const key_range found = find_mask_records(planned);
    for (size_t i = 0; i < found.count; i++) {
        const piece *record = &report->old.pieces[found.entries[i].value];
        drop_record(report, found.entries[i].value);
        for (size_t k = 0; table && k < record->row_hash_count; k++)
            drop_unreferenced_rows(table, report, &record->row_hashes[k], nullptr);
    }
}

static bool describes_previous_mask(const piece *rows, const outcome *result) {
    const int64_t *counts = result->mask_update.previous_voxel_counts;
    return counts && rows->frame < result->series.frames &&
           counts[rows->frame] == rows->voxel_count;
}

static void drop_input_rows(const task *planned, const outcome *result, const char *input_key) {
    listing *table = planned->listings[TABLE];
    const listing *report = planned->listings[REPORT];
    for (int64_t frame = 0; !result->error && frame < result->series.frames; frame++)
        drop_unreferenced_rows(table, report, &result->frames[frame].rows_hash, input_key);
    for (const char *suffix = input_key; suffix;) {
        const key_range found = find_key(&table->old.by_input, suffix);
        for (size_t i = 0; i < found.count; i++) {
            const piece *rows = &table->old.pieces[found.entries[i].value];
            if (!rows->is_input_ambiguous || describes_previous_mask(rows, result))
                drop_unowned_rows(table, report, found.entries[i].value);
        }
        const char *slash = strchr(suffix, '/');
        suffix = slash ? slash + 1 : nullptr;
    }
}

void drop_superseded_records(const task *planned, const outcome *result) {
    if (!has_old_records(planned))
        return;
    listing *report = planned->listings[REPORT];
    char *input_key = resolve_parent(planned->input);
    const key_range attempts = report ? find_key(&report->old.by_input, input_key) : (key_range){};
    for (size_t i = 0; i < attempts.count; i++)
        drop_error_line(report, nullptr, attempts.entries[i].value);
    /* An input can fail after its mask has been replaced. */
    if (!result->error || result->mask_update.is_changed) {
        drop_mask_records(planned);
        if (planned->listings[TABLE])
            drop_input_rows(planned, result, input_key);
    }
    free(input_key);
}
