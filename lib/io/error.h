#ifndef SEG_IO_ERROR_H
#define SEG_IO_ERROR_H

#include <segment/io.h>

/* Sets the message, as one line. `error` may be NULL. */
__attribute__((format(printf, 2, 3))) void seg_io_say(seg_io_error *error, const char *format, ...);
void seg_io_say_errno(seg_io_error *error, const char *doing);

/* Macros, so that static analysis sees the status. */
#define seg_io_fail(error, ...) (seg_io_say(error, __VA_ARGS__), SEG_ERROR_FILE)
#define seg_io_refuse(error, ...) (seg_io_say(error, __VA_ARGS__), SEG_ERROR_ARGUMENT)
#define seg_io_fail_with_errno(error, doing) (seg_io_say_errno(error, doing), SEG_ERROR_FILE)
#define seg_io_out_of_memory(error) (seg_io_say(error, "out of memory"), SEG_ERROR_MEMORY)

/* Puts the name of a second file before the message, if `status` is a failure. */
seg_status seg_io_blame(const char *path, seg_status status, seg_io_error *error);

/* What follows the last slash. */
const char *seg_base_name(const char *path);

#endif
