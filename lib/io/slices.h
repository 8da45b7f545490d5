/* Which files of a folder are its slices, and in what order. */
#ifndef SEG_SLICES_H
#define SEG_SLICES_H

#include "foreign.h"
#include "format.h"

typedef struct seg_slices {
    char **paths;
    int count;
    const seg_foreign *foreign; /* a format that was passed over, or NULL */
} seg_slices;

/* In natural order. The list is freed after a failure too. */
seg_status seg_list_slices(const char *folder, seg_slices *slices, seg_io_error *error);
void seg_free_slices(seg_slices *slices);

const char *seg_slice_name(const seg_slices *slices, int index);
/* -1 if there is none of that name. */
int seg_find_slice(const seg_slices *slices, const char *name);

/* The natural order: 2 before 10, whatever the case and the zero padding. */
int seg_compare_names(const char *a, const char *b);

/* Adds the axes that the names count. Fails unless they count evenly, or differ in one letter
 * alone. */
seg_status seg_add_numbered_axes(const seg_slices *slices, seg_array *array, seg_io_error *error);

#endif
