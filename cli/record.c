#include "record.h"

#include <stdlib.h>
#include <string.h>

#include "paths.h"
#include "report.h"
#include "store.h"
#include "table.h"
#include "text.h"

const char *text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

const char *text_within(const json_t *line, const char *object, const char *key) {
    return text_in(json_object_get(line, object), key);
}

seg_foreground get_recorded_foreground(const json_t *lines) {
    const json_t *last = json_array_get(lines, json_array_size(lines) - 1);
    const char *name = text_within(last, "options", "foreground");
    const int index = name ? find_name(FOREGROUND_NAMES, name) : -1;
    return index >= 0 ? (seg_foreground)index : SEG_FOREGROUND_AUTO;
}

const char *recorded_path(const json_t *line, product kind) {
    return kind == MASK ? text_in(line, "output")
                        : text_within(line, "results", PRODUCT_NAMES[kind]);
}

const char *recorded_hash(const json_t *line, product kind) {
    return kind == MASK ? text_in(line, "mask_hash")
                        : text_within(line, "file_hashes", PRODUCT_NAMES[kind]);
}

/* To be freed: `path` from the report's current directory, or as recorded if the line lacks the
 * keys for that. */
static char *rebase_path(const char *report, const json_t *line, const char *path) {
    const char *start = text_in(line, *path == '/' ? "folder" : "base");
    if (!report || !start)
        return text_of("%s", path);
    char *way = *path == '/'              ? relative_path(start, path)
                : strcmp(start, ".") == 0 ? text_of("%s", path)
                                          : text_of("%s/%s", start, path);
    char *moved = text_of("%.*s%s", (int)(last_part(report) - report), report, way);
    free(way);
    return moved;
}

char *locate(const char *report, const json_t *line, const char *path) {
    if (!path)
        return nullptr;
    char *moved = rebase_path(report, line, path);
    /* A report may also have been moved by itself. */
    char *folder = folder_of(moved);
    const char *input = text_in(line, "input");
    const bool is_there =
        is_folder(folder) && (strcmp(path, input) != 0 || exists(moved) || !exists(path));
    free(folder);
    if (is_there)
        return moved;
    free(moved);
    return text_of("%s", path);
}

char *locate_mask(const char *report, const json_t *line) {
    const char *path = recorded_path(line, MASK);
    if (!path)
        return nullptr;
    char *mask = rebase_path(report, line, path);
    char *input = rebase_path(report, line, text_in(line, "input"));
    const bool is_rebased = exists(mask) || (*path != '/' && exists(input));
    free(input);
    if (is_rebased)
        return mask;
    free(mask);
    return text_of("%s", path);
}

static void note(json_t *differences, char *phrase) {
    size_t index = 0;
    const json_t *known = nullptr;
    json_array_foreach (differences, index, known)
        if (strcmp(json_string_value(known), phrase) == 0)
            break;
    if (index == json_array_size(differences))
        json_array_append_new(differences, checked(json_string_nocheck(phrase)));
    free(phrase);
}

static bool differs(const char *recorded, const hash *now) {
    return strcmp(recorded ? recorded : "", now->digits) != 0;
}

static bool has_value(const json_t *recorded, json_t *now) {
    const bool is_equal = json_equal(recorded, now);
    json_decref(now);
    return is_equal;
}

void compare_inputs(const json_t *lines, const outcome *now, json_t *differences) {
    const json_t *first = json_array_get(lines, 0);
    const char *type = text_in(first, "type");
    if ((int64_t)json_array_size(lines) != now->series.frames ||
        !has_value(json_object_get(first, "size"), size_list(&now->series.image)) || !type ||
        strcmp(type, seg_type_name(now->series.image.type)) != 0) {
        note(differences, text_of("the input has another size or type"));
        return;
    }
    if (!has_value(json_object_get(json_object_get(first, "options"), "spacing"),
                   spacing_list(&now->series)))
        note(differences, text_of("the input has another spacing"));
    for (int64_t frame = 0; frame < now->series.frames; frame++) {
        const json_t *line = json_array_get(lines, (size_t)frame);
        const frame_outcome *one = &now->frames[frame];
        if (differs(text_in(line, "input_hash"), &one->input_hash))
            note(differences, text_of("the input has changed"));
        for (int i = 0; i < OVERLAY_COUNT; i++)
            if (differs(text_within(line, "file_hashes", OVERLAY_NAMES[i]),
                        &one->overlay_hashes[i]))
                note(differences, text_of("the %s file has changed", OVERLAY_NAMES[i]));
    }
}

static const char *noun_of(product kind) {
    return kind == MASK ? "mask" : PRODUCT_NAMES[kind];
}

static void note_stored(json_t *differences, product kind, const char *path) {
    note(differences, text_of("the stored %s, %s, %s", noun_of(kind), path,
                              exists(path) ? "has changed" : "is missing"));
}

static void compare_series(const arguments *given, const json_t *lines, const outcome *now,
                           product kind, json_t *differences) {
    const json_t *first = json_array_get(lines, 0);
    char *path = locate(given->verify, first, recorded_path(first, kind));
    const seg_content content = kind == MASK ? content_of_mask(given) : SEG_CONTENT_LABELS;
    stored_series stored = read_stored(given, path, &now->series, content, nullptr);
    bool is_same = stored.hashes && stored.has_geometry;
    for (int64_t frame = 0; is_same && frame < now->series.frames; frame++)
        is_same = !differs(recorded_hash(json_array_get(lines, (size_t)frame), kind),
                           &stored.hashes[frame]);
    if (!is_same)
        note_stored(differences, kind, path);
    free(stored.hashes);
    free(path);
}

static hash hash_of_picture(const char *path) {
    seg_image picture = {};
    seg_io_read(path, nullptr, &picture, nullptr);
    const hash found = hash_of(&picture);
    seg_io_free(&picture);
    return found;
}

void compare_stored_files(const arguments *given, const json_t *lines, const outcome *now,
                          json_t *differences) {
    for (product kind = 0; kind < PRODUCT_COUNT; kind++) {
        if (!recorded_hash(json_array_get(lines, 0), kind) ||
            !recorded_path(json_array_get(lines, 0), kind))
            continue;
        if (!is_for_one_frame(kind))
            compare_series(given, lines, now, kind, differences);
        for (size_t frame = 0; is_for_one_frame(kind) && frame < json_array_size(lines); frame++) {
            const json_t *line = json_array_get(lines, frame);
            char *path = locate(given->verify, line, recorded_path(line, kind));
            const hash found = !path             ? (hash){""}
                               : kind == PREVIEW ? hash_of_picture(path)
                                                 : hash_of_file(path);
            if (path && differs(recorded_hash(line, kind), &found))
                note_stored(differences, kind, path);
            free(path);
        }
    }
}

void compare_results(const json_t *lines, const outcome *now, json_t *differences) {
    for (int64_t frame = 0; frame < now->series.frames && frame < (int64_t)json_array_size(lines);
         frame++) {
        const json_t *line = json_array_get(lines, (size_t)frame);
        const frame_outcome *one = &now->frames[frame];
        const json_int_t revision = json_integer_value(json_object_get(line, "revision"));
        if (revision != one->result.revision)
            note(differences, text_of("the model's revision was %lld, and is now %d", revision,
                                      one->result.revision));
        if (!recorded_hash(line, MASK) ||
            differs(recorded_hash(line, MASK), &one->product_hashes[MASK])) {
            note(differences, text_of("segmenting again gives another mask"));
            continue;
        }
        for (product kind = 0; kind < MASK; kind++)
            if (recorded_hash(line, kind) &&
                differs(recorded_hash(line, kind), &one->product_hashes[kind]))
                note(differences, text_of("--%s now gives another result", PRODUCT_NAMES[kind]));
        if (differs(text_within(line, "file_hashes", "measure"), &one->rows_hash))
            note(differences, text_of("--measure now gives another result"));
    }
}

char *recorded_rows(const json_t *lines, const archive *table) {
    char *all = nullptr;
    size_t length = 0;
    FILE *stream = checked(open_memstream(&all, &length));
    const hash no_rows = hash_of_bytes("", 0);
    bool are_there = true;
    for (size_t frame = 0; are_there && frame < json_array_size(lines); frame++) {
        const char *key = text_within(json_array_get(lines, frame), "file_hashes", "measure");
        const key_range found = find_key(&table->by_row_hash, key);
        char *rows =
            found.count > 0 ? read_piece(&table->pieces[found.entries->value]) : text_of("%s", "");
        trim_rows(rows);
        are_there = found.count > 0 || !differs(key, &no_rows);
        (void)fputs(rows, stream);
        free(rows);
    }
    checked(fclose(stream) == 0 ? all : nullptr);
    if (are_there)
        return all;
    free(all);
    return nullptr;
}
