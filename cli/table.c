#include "table.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

enum { INPUT_COLUMN, FRAME_COLUMN, LABEL_COLUMN, VALUE_COLUMN, VOXELS_COLUMN, PARSED_COLUMNS };
enum { COLUMNS_PER_CHANNEL = 3 };

char *format_table_header(int64_t channels) {
    char *header = nullptr;
    size_t length = 0;
    FILE *stream = checked(open_memstream(&header, &length));
    seg_io_write_table_header(stream, channels, nullptr);
    return checked(fclose(stream) == 0 ? header : nullptr);
}

int64_t count_columns(const char *header) {
    int64_t count = 1;
    for (; *header; header++)
        count += *header == ',';
    return count;
}

int64_t count_channels(int64_t column_count) {
    char *header = format_table_header(0);
    const int64_t fixed_count = count_columns(header);
    free(header);
    return column_count > fixed_count ? (column_count - fixed_count - 1) / COLUMNS_PER_CHANNEL + 1
                                      : 0;
}

typedef struct table_row {
    char input[PATH_MAX];
    uint64_t numbers[PARSED_COLUMNS];
    int64_t column_count;
    bool is_terminated; /* by a line feed */
} table_row;

/* Returns false at the end of the file. A line feed within quotes is part of the input's name. */
static bool read_row(FILE *file, table_row *row) {
    memset(row->numbers, 0, sizeof row->numbers);
    size_t length = 0;
    int64_t column = 0;
    bool is_quoted = false;
    int previous = EOF;
    int byte = 0;
    for (; (byte = getc_unlocked(file)) != EOF && (is_quoted || byte != '\n'); previous = byte) {
        is_quoted ^= byte == '"';
        const bool is_text = byte == '"' ? is_quoted && previous == '"' : is_quoted || byte != '\r';
        if (byte == ',' && !is_quoted)
            column++;
        else if (column == INPUT_COLUMN && is_text && length + 1 < sizeof row->input)
            row->input[length++] = (char)byte;
        else if (column < PARSED_COLUMNS && isdigit(byte))
            row->numbers[column] = (10 * row->numbers[column] + (uint64_t)(byte - '0')) % INT64_MAX;
    }
    row->input[length] = '\0';
    row->column_count = column + 1;
    row->is_terminated = byte != EOF;
    return row->is_terminated || previous != EOF;
}

/* A frame's rows begin with label 1, unless the table has been sorted or filtered. */
static bool continues_record(const piece *record, const table_row *row) {
    return record && row->numbers[LABEL_COLUMN] != 1 &&
           (int64_t)row->numbers[FRAME_COLUMN] == record->frame &&
           strcmp(row->input, record->input) == 0;
}

static void hash_last_record(archive *old) {
    char *rows = read_piece(&old->pieces[old->count - 1]);
    append_row_hash(old, hash_of_bytes(rows, trim_rows(rows)).digits);
    free(rows);
}

bool add_table(archive *old, const char *path) {
    FILE *file = open_archive_file(old, path);
    piece *last = nullptr;
    table_row row;
    for (off_t begin = 0, end; file && read_row(file, &row); begin = end) {
        end = ftello(file);
        old->whole_bytes = row.is_terminated ? end : begin;
        const bool is_header = row.numbers[LABEL_COLUMN] == 0 && strcmp(row.input, "input") == 0;
        if (last && !continues_record(last, &row)) {
            hash_last_record(old);
            last = nullptr;
        }
        if (is_header || (row.column_count == 1 && !*row.input))
            continue;
        if (!last)
            last = append_record(old, (piece){.file = fileno(file),
                                              .begin = begin,
                                              .input = text_of("%s", row.input),
                                              .frame = (int64_t)row.numbers[FRAME_COLUMN]});
        last->end = end;
        if (row.numbers[VALUE_COLUMN] != 0)
            last->voxel_count += (int64_t)(row.numbers[VOXELS_COLUMN] % (SEG_MAX_VOXELS + 1));
        if (row.column_count > last->column_count)
            last->column_count = row.column_count;
    }
    if (last)
        hash_last_record(old);
    return file && !ferror(file);
}

size_t trim_rows(char *rows) {
    bool is_quoted = false;
    char *to = rows;
    for (const char *from = rows; *from; from++) {
        is_quoted ^= *from == '"';
        if (*from == '\r' && !is_quoted)
            continue;
        while (*from == '\n' && !is_quoted && to > rows && to[-1] == ',')
            to--;
        *to++ = *from;
    }
    *to = '\0';
    return (size_t)(to - rows);
}

void write_padded_rows(const char *rows, int64_t column_count, FILE *stream) {
    bool is_quoted = false;
    for (int64_t column = 1; *rows; rows++) {
        is_quoted ^= *rows == '"';
        column += !is_quoted && *rows == ',';
        if (!is_quoted && *rows == '\n') {
            for (; column < column_count; column++)
                (void)putc_unlocked(',', stream);
            column = 1;
        }
        if (is_quoted || *rows != '\r')
            (void)putc_unlocked(*rows, stream);
    }
}
