#include "listing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "merge.h"
#include "paths.h"
#include "recognize.h"
#include "table.h"
#include "terminal.h"
#include "text.h"

static const char CONCURRENT_RUN[] =
    "another run is writing it: give each concurrent run a name of its own, such as with {shard}";

/* The next four return the cause of a failure, or NULL. */
static const char *lock_journal(listing *list) {
    const char *name = last_part(list->path);
    char *path = text_of("%.*s.%s.partial", (int)(name - list->path), list->path, name);
    list->journal = fopen(path, "a+e");
    const char *failure = list->journal ? nullptr : strerror(errno);
    /* The lock's last holder may have unlinked the journal since it was opened. */
    if (list->journal &&
        ((flock(fileno(list->journal), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
         !is_open_as(path, fileno(list->journal))))
        failure = CONCURRENT_RUN;
    if (failure)
        free(path);
    else
        list->journal_path = path;
    return failure;
}

/* Drops what a killed run left incomplete. */
static const char *recover_journal(listing *list, size_t first_record) {
    for (size_t i = first_record; i < list->old.count; i++) {
        piece *record = &list->old.pieces[i];
        record->is_from_journal = true;
        record->is_dropped =
            record->kind == RECORD_UNRECOGNIZED || record->end > list->old.whole_bytes;
        list->journal_bytes = record->is_dropped ? list->journal_bytes : record->end;
    }
    return ftruncate(fileno(list->journal), list->journal_bytes) == 0 ? nullptr : strerror(errno);
}

static const char *load_records(listing *list, const listing *report) {
    bool (*const add_file)(archive *, const char *) = list->is_table ? add_table : add_report;
    /* Any other content has passed check_overwrites, so --force discards it. */
    const listing_content content = classify_listing(list->path, list->is_table);
    if (content == CONTENT_UNREADABLE ||
        (content == CONTENT_RECORDS && !add_file(&list->old, list->path)))
        return "cannot read its existing records";
    const size_t first_record = list->old.count;
    if (!add_file(&list->old, list->journal_path))
        return "cannot read its journal";
    const char *failure = recover_journal(list, first_record);
    if (list->is_table)
        index_table(list, report);
    else
        index_report(list);
    return failure;
}

static const char *begin_files(listing *list, const listing *report, seg_io_error *error) {
    const int standard_stream = find_standard_stream(list->path);
    /* Where /dev/stdout leads to a file, replacing it would lose what else goes there. */
    if (standard_stream >= 0) {
        const int descriptor = dup(standard_stream);
        list->file.stream = descriptor >= 0 ? fdopen(descriptor, "w") : nullptr;
        if (!list->file.stream)
            return strerror(errno);
    } else {
        make_parent_folders(list->path);
        if (seg_io_begin_file(list->path, &list->file, error) != SEG_OK)
            return error->message;
    }
    const bool is_regular = list->file.path;
    if (is_regular) {
        const char *failure = lock_journal(list);
        return failure ? failure : load_records(list, report);
    }
    /* The header depends on the channels of all inputs, so a table's rows cannot be streamed. */
    list->journal = list->is_table ? tmpfile() : nullptr;
    return list->is_table && !list->journal ? "cannot make a temporary file for its rows" : nullptr;
}

bool open_listing(listing *list, const listing *report) {
    if (!list || list->is_open)
        return true;
    seg_io_error error;
    const char *fault = begin_files(list, report, &error);
    list->is_open = !fault;
    if (fault) {
        print_error(list->path, fault);
        discard_listing(list);
    }
    return !fault;
}

void add_lines(listing *list, const char *text) {
    FILE *stream = list->journal ? list->journal : list->file.stream;
    if (list->failure || !*text)
        return;
    if (fputs(text, stream) < 0 || fflush(stream) != 0)
        list->failure = errno;
    if (!list->journal)
        return;
    list->added_offsets =
        with_room_for_one_more(list->added_offsets, list->added_count, sizeof(off_t));
    list->added_offsets[list->added_count++] = list->journal_bytes;
    list->journal_bytes += (off_t)strlen(text);
}

typedef struct record_writer {
    listing *list;
    int64_t column_count;
    size_t flushed_count; /* of this run's records */
} record_writer;

static void write_record(const record_writer *writer, const piece *record) {
    listing *list = writer->list;
    char *text = read_piece(record);
    if ((off_t)strlen(text) < record->end - record->begin && record->kind != RECORD_UNRECOGNIZED)
        list->failure = EIO;
    if (list->is_table)
        write_padded_rows(text, writer->column_count, list->file.stream);
    else
        (void)fputs(text, list->file.stream);
    free(text);
}

static void flush_added_records(record_writer *writer, size_t count) {
    const listing *list = writer->list;
    for (size_t i = writer->flushed_count; i < count; writer->flushed_count = ++i)
        write_record(writer, &(piece){.file = fileno(list->journal),
                                      .begin = list->added_offsets[i],
                                      .end = i + 1 < list->added_count ? list->added_offsets[i + 1]
                                                                       : list->journal_bytes});
}

/* Returns the number of columns, which suffices for the new and the remaining rows. */
static int64_t write_header(const listing *table) {
    int64_t column_count = 0;
    for (size_t i = 0; i < table->old.count; i++) {
        const piece *record = &table->old.pieces[i];
        if (!record->is_dropped && record->column_count > column_count)
            column_count = record->column_count;
    }
    const int64_t channels = count_channels(column_count);
    char *header = format_table_header(channels > table->channels ? channels : table->channels);
    (void)fputs(header, table->file.stream);
    column_count = count_columns(header);
    free(header);
    return column_count;
}

/* New records keep their order, and take the positions of those that they supersede. */
static void write_records(listing *list) {
    record_writer writer = {.list = list, .column_count = list->is_table ? write_header(list) : 0};
    for (size_t i = 0; i < list->old.count; i++) {
        const piece *record = &list->old.pieces[i];
        if (record->is_dropped)
            flush_added_records(&writer, record->flush_count);
        else
            write_record(&writer, record);
    }
    flush_added_records(&writer, list->added_count);
}

/* Some cluster file systems keep locks local to a node. A run on another node then shows by having
 * extended or removed the journal. */
static bool is_journal_exclusive(const listing *list) {
    struct stat status;
    return !list->journal_path ||
           (is_open_as(list->journal_path, fileno(list->journal)) &&
            fstat(fileno(list->journal), &status) == 0 && status.st_size == list->journal_bytes);
}

static const char *finish_file(listing *list, seg_io_error *error) {
    if (!list->failure && !is_journal_exclusive(list))
        return CONCURRENT_RUN;
    if (!list->failure)
        write_records(list);
    if (list->failure)
        (void)snprintf(error->message, sizeof error->message, "cannot write: %s",
                       strerror(list->failure));
    return list->failure || seg_io_finish_file(&list->file, error) != SEG_OK ? error->message
                                                                             : nullptr;
}

bool close_listing(listing *list) {
    if (!list || !list->is_open)
        return true;
    seg_io_error error;
    const char *failure = finish_file(list, &error);
    if (failure)
        print_error(list->path, failure);
    else if (list->journal_path)
        unlink(list->journal_path);
    discard_listing(list);
    return !failure;
}

void discard_listing(listing *list) {
    seg_io_discard_file(&list->file);
    struct stat status;
    if (list->journal_path && is_open_as(list->journal_path, fileno(list->journal)) &&
        stat(list->journal_path, &status) == 0 && status.st_size == 0)
        unlink(list->journal_path);
    if (list->journal)
        (void)fclose(list->journal);
    free(list->journal_path);
    free(list->added_offsets);
    free_archive(&list->old);
    *list = (listing){.path = list->path};
}
