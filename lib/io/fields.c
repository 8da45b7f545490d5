#include "fields.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Far above a diffusion scan's table of gradients, or an ImageJ stack's calibration. */
enum { MOST_HEADER_BYTES = 16 << 20, MOST_NUMBERS = 64 };

static bool is_one_of(const char *text, const char *names) {
    for (const char *letter = text;; names++) {
        letter += strspn(letter, " \t");
        names += strspn(names, " ");
        const bool is_whole = *names == '|' || *names == '\0';
        if (is_whole && *letter == '\0')
            return true;
        if (!is_whole && tolower((unsigned char)*letter) == tolower((unsigned char)*names)) {
            letter++;
            continue;
        }
        names = strchr(names, '|');
        letter = text;
        if (!names)
            return false;
    }
}

int seg_find_choice(const char *text, const char *const *choices) {
    for (int i = 0; text && choices[i]; i++)
        if (is_one_of(text, choices[i]))
            return i;
    return -1;
}

/* Cuts a long line short, and drops the spaces at its end. Returns whether it had a line end. */
static bool read_line(FILE *stream, char line[SEG_FIELD_BYTES], int64_t *offset) {
    int length = 0;
    int letter = EOF;
    while (*offset < MOST_HEADER_BYTES && (letter = getc_unlocked(stream)) != EOF) {
        ++*offset;
        if (letter == '\n')
            break;
        if (length < SEG_FIELD_BYTES - 1)
            line[length++] = (char)letter;
    }
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
    return letter == '\n';
}

/* Returns the field, or SEG_NO_FIELD. */
static int take_line(char *line, seg_fields *fields) {
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    char *value = strchr(line, fields->syntax->separator);
    if (!value || value[1] == '=') /* NRRD's := is for notes */
        return SEG_NO_FIELD;
    *value++ = '\0';
    value += strspn(value, " \t");
    const int field = seg_find_choice(line + strspn(line, BYTE_ORDER_MARK), fields->syntax->names);
    if (field != SEG_NO_FIELD)
        memcpy(fields->values[field], value, strlen(value) + 1);
    return field;
}

seg_status seg_read_fields(FILE *stream, const seg_field_syntax *syntax, seg_fields *fields,
                           seg_io_error *error) {
    *fields = (seg_fields){.syntax = syntax};
    for (bool has_more = true; has_more && !fields->is_complete;) {
        char line[SEG_FIELD_BYTES];
        has_more = read_line(stream, line, &fields->end);
        const bool is_empty = has_more && *line == '\0';
        const int field = take_line(line, fields);
        fields->is_complete =
            syntax->last_field == SEG_NO_FIELD ? is_empty : field == syntax->last_field;
    }
    if (ferror(stream))
        return seg_io_fail_with_errno(error, "cannot read");
    return fields->end < MOST_HEADER_BYTES ? SEG_OK
                                           : seg_io_fail(error, "its header is longer than 16 MB");
}

seg_status seg_parse_fields(const char *text, size_t length, const seg_field_syntax *syntax,
                            seg_fields *fields, seg_io_error *error) {
    FILE *stream = fmemopen((void *)text, length, "r");
    if (!stream)
        return seg_io_out_of_memory(error);
    const seg_status status = seg_read_fields(stream, syntax, fields, error);
    (void)fclose(stream);
    return status;
}

seg_status seg_parse_ini_section(const char *text, const char *heading,
                                 const seg_field_syntax *syntax, seg_fields *fields,
                                 seg_io_error *error) {
    const char *begin = strstr(text, heading);
    begin = begin ? begin : "";
    const char *end = strstr(begin, "\n[");
    return seg_parse_fields(begin, end ? (size_t)(end - begin) : strlen(begin), syntax, fields,
                            error);
}

const char *seg_field(const seg_fields *fields, int field) {
    return fields->values[field][0] ? fields->values[field] : nullptr;
}

double seg_get_field_number(const seg_fields *fields, int field, double fallback) {
    char *end = nullptr;
    const double value = strtod(fields->values[field], &end);
    return end != fields->values[field] ? value : fallback;
}

seg_status seg_bad_field(const seg_fields *fields, int field, seg_io_error *error) {
    const char *name = fields->syntax->names[field];
    const int length = (int)strcspn(name, "|");
    if (!seg_field(fields, field))
        return seg_io_fail(error, "its header is truncated, or lacks '%.*s'", length, name);
    return seg_io_fail(error, "its header's '%.*s' is invalid or not supported: %.100s", length,
                       name, fields->values[field]);
}

seg_status seg_field_numbers(const seg_fields *fields, int field, int count, double *values,
                             seg_io_error *error) {
    const char *text = seg_field(fields, field);
    int found = 0;
    for (bool in_brackets = false; text && *text;) {
        if (strchr(in_brackets ? " \t,)" : " \t(", *text)) {
            in_brackets ^= *text == '(' || *text == ')';
            text++;
        } else if (strncmp(text, "none", 4) == 0) {
            text += 4;
        } else {
            char *end = nullptr;
            const double value = strtod(text, &end);
            if (end == text || found == count)
                return seg_bad_field(fields, field, error);
            values[found++] = value;
            text = end;
        }
    }
    return !text || found == count ? SEG_OK : seg_bad_field(fields, field, error);
}

seg_status seg_field_integers(const seg_fields *fields, int field, int count, int64_t *values,
                              seg_io_error *error) {
    double numbers[MOST_NUMBERS] = {};
    const seg_status status = seg_field_numbers(fields, field, count, numbers, error);
    for (int i = 0; status == SEG_OK && seg_field(fields, field) && i < count; i++) {
        if (!(fabs(numbers[i]) < 0x1p53) || numbers[i] != floor(numbers[i]))
            return seg_bad_field(fields, field, error);
        values[i] = (int64_t)numbers[i];
    }
    return status;
}

seg_status seg_field_choice(const seg_fields *fields, int field, const char *const *choices,
                            int *choice, seg_io_error *error) {
    *choice = seg_find_choice(seg_field(fields, field), choices);
    return *choice >= 0 ? SEG_OK : seg_bad_field(fields, field, error);
}

seg_number_text seg_number(double value) {
    seg_number_text number;
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(number.text, sizeof number.text, "%.*g", digits, value + 0.0); /* no -0 */
        if (strtod(number.text, nullptr) == value)
            break;
    }
    return number;
}
