/* Headers of text, a field a line. */
#ifndef SEG_FIELDS_H
#define SEG_FIELDS_H

#include "error.h"

enum { SEG_MAX_FIELDS = 24, SEG_FIELD_BYTES = 1024, SEG_NO_FIELD = -1 };

typedef struct seg_field_syntax {
    /* A name may list others with the same meaning, as "a|b". Case and spaces do not count. */
    const char *names[SEG_MAX_FIELDS];
    char separator;
    /* The field that ends the header. SEG_NO_FIELD: an empty line does. SEG_MAX_FIELDS: the end of
     * the text does. */
    int last_field;
} seg_field_syntax;

typedef struct seg_fields {
    const seg_field_syntax *syntax;
    char values[SEG_MAX_FIELDS][SEG_FIELD_BYTES]; /* empty for one that is absent */
    int64_t end;                                  /* the offset that follows the header */
    bool is_complete;                             /* its end came before the stream's */
} seg_fields;

/* Other lines are passed over. */
seg_status seg_read_fields(FILE *stream, const seg_field_syntax *syntax, seg_fields *fields,
                           seg_io_error *error);

/* The same for the first `length` bytes of `text`. */
seg_status seg_parse_fields(const char *text, size_t length, const seg_field_syntax *syntax,
                            seg_fields *fields, seg_io_error *error);
/* The same for one section of INI text. `heading` is a name in brackets, such as "[Scan]". */
seg_status seg_parse_ini_section(const char *text, const char *heading,
                                 const seg_field_syntax *syntax, seg_fields *fields,
                                 seg_io_error *error);

/* NULL for one that is absent. */
const char *seg_field(const seg_fields *fields, int field);

/* The number that a field begins with, or `fallback` if there is none. */
double seg_get_field_number(const seg_fields *fields, int field, double fallback);

/* A field that is absent leaves the values as they are. One with another count is refused.
 * Brackets, and commas inside them, part numbers as spaces do. */
seg_status seg_field_numbers(const seg_fields *fields, int field, int count, double *values,
                             seg_io_error *error);
seg_status seg_field_integers(const seg_fields *fields, int field, int count, int64_t *values,
                              seg_io_error *error);

/* The place in `choices`, which ends with NULL and is spelt as names are, or -1. */
int seg_find_choice(const char *text, const char *const *choices);
/* The same for a field that has to be one of them. */
seg_status seg_field_choice(const seg_fields *fields, int field, const char *const *choices,
                            int *choice, seg_io_error *error);

/* Says that the field is absent, or what it holds. */
seg_status seg_bad_field(const seg_fields *fields, int field, seg_io_error *error);

typedef struct seg_number_text {
    char text[32];
} seg_number_text;
/* As few digits as read back to the same value. */
seg_number_text seg_number(double value);

#endif
