#include "error.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void seg_io_say(seg_io_error *error, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    /* Messages quote files, and go to terminals. */
    for (char *letter = error->message; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = ' ';
}

void seg_io_say_errno(seg_io_error *error, const char *doing) {
    char buffer[128];
    seg_io_say(error, "%s: %s", doing, strerror_r(errno, buffer, sizeof buffer));
}

seg_status seg_io_blame(const char *path, seg_status status, seg_io_error *error) {
    if (status != SEG_OK && error) {
        const seg_io_error cause = *error;
        seg_io_say(error, "%s: %s", seg_base_name(path), cause.message);
    }
    return status;
}

const char *seg_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
