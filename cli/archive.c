#include "archive.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "paths.h"
#include "record.h"
#include "report.h"
#include "text.h"

FILE *open_archive_file(archive *old, const char *path) {
    FILE *file = open_regular_file(path);
    old->whole_bytes = 0;
    if (file)
        old->files[old->file_count++] = file;
    return file;
}

piece *append_record(archive *old, piece record) {
    old->pieces = with_room_for_one_more(old->pieces, old->count, sizeof record);
    old->pieces[old->count] = record;
    return &old->pieces[old->count++];
}

void append_row_hash(archive *old, const char *digits) {
    piece *last = &old->pieces[old->count - 1];
    last->row_hashes = with_room_for_one_more(last->row_hashes, last->row_hash_count, sizeof(hash));
    hash *added = &last->row_hashes[last->row_hash_count++];
    (void)snprintf(added->digits, sizeof added->digits, "%s", digits);
}

/* `next_frame` is the frame that continues the last record, or -1. Returns whether `text` is a
 * report line. */
static bool add_report_line(archive *old, json_int_t *next_frame, const char *text, piece range) {
    json_t *line = json_loads(text, 0, nullptr);
    const char *input = nullptr;
    json_int_t format = 0;
    json_int_t frame = 0;
    json_int_t frames = 1;
    const bool is_line = json_unpack(line, "{s: I, s: s, s? I, s? I}", "format", &format, "input",
                                     &input, "frame", &frame, "frames", &frames) == 0 &&
                         format == REPORT_FORMAT;
    const bool has_failed = is_line && json_object_get(line, "error");
    const bool continues = is_line && !has_failed && frame > 0 && frame == *next_frame;
    piece *record = continues ? &old->pieces[old->count - 1] : append_record(old, range);
    record->end = range.end;
    *next_frame = continues || (is_line && !has_failed && frame == 0) ? frame + 1 : -1;
    const char *row_hash = text_within(line, "file_hashes", "measure");
    if (row_hash)
        append_row_hash(old, row_hash);
    if (has_failed || *next_frame == frames) {
        record->kind = has_failed ? RECORD_ERROR : RECORD_COMPLETE;
        record->input = text_of("%s", input);
        *next_frame = -1;
    }
    old->failed_lines += has_failed;
    json_decref(line);
    return is_line;
}

bool add_report(archive *old, const char *path) {
    FILE *file = open_archive_file(old, path);
    json_int_t next_frame = -1;
    char *text = nullptr;
    size_t capacity = 0;
    piece range = {.file = file ? fileno(file) : -1, .kind = RECORD_UNRECOGNIZED};
    for (int64_t number = 1, length; file && (length = getline(&text, &capacity, file)) > 0;
         number++) {
        range.begin = range.end;
        range.end += length;
        if (text[length - 1] == '\n')
            old->whole_bytes = range.end;
        if (strspn(text, " \r\n") < strlen(text) &&
            !add_report_line(old, &next_frame, text, range) && !old->first_damaged)
            old->first_damaged = number;
    }
    free(text);
    return file && !ferror(file);
}

static void free_record(const piece *record) {
    free(record->input);
    free(record->input_key);
    free(record->row_hashes);
}

bool add_complete_records(archive *old, const char *path) {
    const bool is_read = add_report(old, path);
    const size_t count = old->count;
    old->count = 0;
    for (size_t i = 0; i < count; i++)
        if (old->pieces[i].kind == RECORD_COMPLETE)
            old->pieces[old->count++] = old->pieces[i];
        else
            free_record(&old->pieces[i]);
    return is_read;
}

void index_row_hashes(archive *old) {
    for (size_t i = 0; i < old->count; i++)
        for (size_t k = 0; k < old->pieces[i].row_hash_count; k++)
            add_key(&old->by_row_hash, old->pieces[i].row_hashes[k].digits, 0, i);
    sort_keys(&old->by_row_hash);
}

void free_archive(archive *old) {
    for (size_t i = 0; i < old->count; i++)
        free_record(&old->pieces[i]);
    free(old->pieces);
    free_keys(&old->by_row_hash);
    free_keys(&old->by_input);
    free_keys(&old->by_mask);
    for (int i = 0; i < old->file_count; i++)
        (void)fclose(old->files[i]);
    *old = (archive){};
}

/* A failed read leaves text that is shorter than the record. */
char *read_piece(const piece *found) {
    const off_t bytes = found->end - found->begin;
    char *text = checked(calloc((size_t)bytes + 2, 1));
    for (off_t done = 0, more = 1; done < bytes && more > 0; done += more)
        more = pread(found->file, text + done, (size_t)(bytes - done), found->begin + done);
    if (text[bytes - 1] != '\n')
        text[bytes] = '\n';
    return text;
}

json_t *parse_lines(const char *text) {
    json_t *lines = checked(json_array());
    json_error_t place;
    for (json_t *line; (line = json_loads(text, JSON_DISABLE_EOF_CHECK, &place));
         text += place.position)
        json_array_append_new(lines, line);
    return lines;
}
