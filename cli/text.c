#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void *checked(void *allocation) {
    if (allocation)
        return allocation;
    (void)fputs("segment-cli: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

char *text_of(const char *format, ...) {
    char *text = nullptr;
    va_list values;
    va_start(values, format);
    const int length = vasprintf(&text, format, values);
    va_end(values);
    return checked(length >= 0 ? text : nullptr);
}

void *with_room_for_one_more(void *items, size_t count, size_t item_bytes) {
    const int is_full = (count & (count - 1)) == 0; /* at 0 and each power of 2 */
    return checked(is_full ? reallocarray(items, count > 0 ? 2 * count : 1, item_bytes) : items);
}
