#ifndef SEG_WHOLE_FILE_H
#define SEG_WHOLE_FILE_H

#include "io/error.h"

typedef seg_status seg_stream_writer(FILE *stream, const void *what, seg_io_error *error);

/* Writes `what` in the C locale, if `path` names such a result. The file appears whole or not at
 * all. */
seg_status seg_write_result(const char *path, seg_result_file kind, seg_stream_writer *write,
                            const void *what, seg_io_error *error);

#endif
