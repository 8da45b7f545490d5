/* The small dictionaries in which NumPy and tifffile record an array's shape. */
#ifndef SEG_SHAPE_H
#define SEG_SHAPE_H

#include "io/array.h"

/* Where the value of a quoted key begins, or NULL. */
const char *seg_value_of_key(const char *dictionary, const char *key);

/* Gives the array unlabelled axes, of which the last in "shape" is the fastest. */
bool seg_parse_shape(const char *dictionary, seg_array *array);

#endif
