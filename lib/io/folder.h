#ifndef SEG_FOLDER_H
#define SEG_FOLDER_H

#include "format.h"

bool seg_is_folder(const char *path);

/* Stacks the folder's files along the axes that their names count. On failure the caller frees the
 * array. */
seg_status seg_read_folder(const char *path, const seg_request *request, seg_array *array,
                           seg_io_error *error);

#endif
