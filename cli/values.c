#include "values.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

[[noreturn]] void point_to_help() {
    (void)fputs("Try 'segment-cli --help'.\n", stderr);
    exit(EXIT_USAGE);
}

void usage_error(const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)fputs("segment-cli: ", stderr);
    (void)vfprintf(stderr, format, values);
    (void)fputc('\n', stderr);
    va_end(values);
    point_to_help();
}

int32_t whole_number(const char *option, const char *text, int64_t low, int64_t high) {
    char *end = nullptr;
    const long long value = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || value < low || value > high)
        usage_error("--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", option,
                    low, high, text);
    return (int32_t)value;
}

double number(const char *option, const char *text) {
    char *end = nullptr;
    const double value = strtod(text, &end);
    if (end == text || *end != '\0' || !(value >= 0))
        usage_error("--%s takes a number from 0 up, such as 2 or 1.5, not '%s'", option, text);
    return value;
}

/* Reads a finite number, and returns what follows it. NULL if there is none. */
static const char *scan_number(const char *text, double *value) {
    char *end = nullptr;
    *value = strtod(text, &end);
    return end != text && isfinite(*value) ? end : nullptr;
}

int scan_list(const char *text, double *values, int most) {
    for (int count = 0; count < most; text++) {
        text = scan_number(text, &values[count++]);
        if (!text || *text != ',')
            return text && *text == '\0' ? count : 0;
    }
    return 0;
}

double signed_number(const char *option, const char *text) {
    double value = 0;
    if (scan_list(text, &value, 1) == 0)
        usage_error("--%s takes a number, such as 128 or -0.5, not '%s'", option, text);
    return value;
}

void parse_range(const char *option, const char *text, double range[2]) {
    range[0] = range[1] = NAN;
    const char *colon = *text == ':' ? text : scan_number(text, &range[0]);
    if (!colon || *colon != ':' ||
        (colon[1] == '\0' ? colon == text : scan_list(colon + 1, &range[1], 1) == 0))
        usage_error("--%s takes LOW:HIGH, such as -1000:400 or :255, not '%s'", option, text);
}

size_t parse_size(const char *option, const char *text) {
    static const char LETTERS[] = "KMGT";
    double bytes = 0;
    const char *unit = scan_number(text, &bytes);
    unit = unit ? unit + strspn(unit, " ") : "?";
    const char *letter = *unit ? strchr(LETTERS, toupper((unsigned char)*unit)) : nullptr;
    unit += letter != nullptr;
    bytes = letter ? ldexp(bytes, 10 * (int)(letter - LETTERS + 1)) : bytes;
    /* A bare "2" is more likely meant as gigabytes than as bytes. */
    if (!(bytes >= 1024 && bytes < 0x1p62) ||
        (*unit && strcasecmp(unit, "b") != 0 && strcasecmp(unit, "ib") != 0))
        usage_error("--%s takes a size such as 2G or 500M, not '%s'", option, text);
    return (size_t)bytes;
}

void parse_shard(const char *text, int32_t *shard, int32_t *shards) {
    double numbers[2] = {-1, 0};
    const char *slash = scan_number(text, &numbers[0]);
    if (!slash || *slash != '/' || scan_list(slash + 1, &numbers[1], 1) != 1 || numbers[0] < 0 ||
        numbers[0] > numbers[1] || numbers[1] < 1 || numbers[1] > INT32_MAX ||
        numbers[0] != floor(numbers[0]) || numbers[1] != floor(numbers[1]))
        usage_error("--shard takes I/N, with I from 0 to N-1 or from 1 to N, not '%s'", text);
    *shard = (int32_t)numbers[0];
    *shards = (int32_t)numbers[1];
}

int find_name(const char *const *names, const char *text) {
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], text) == 0)
            return i;
    return -1;
}

int choice(const char *option, const char *text, const char *const *names) {
    if (find_name(names, text) >= 0)
        return find_name(names, text);
    (void)fprintf(stderr, "segment-cli: --%s cannot be '%s'. The choices are:", option, text);
    for (; *names; names++)
        (void)fprintf(stderr, " %s%c", *names, names[1] ? ',' : '\n');
    point_to_help();
}

typed_seed parse_seed(const char *text) {
    typed_seed typed = {};
    const char *rest = text;
    for (bool goes_on = true; goes_on && typed.axes < 3; goes_on = *rest == ',') {
        const char *first = typed.axes > 0 ? rest + 1 : rest;
        double position = 0;
        rest = scan_number(first, &position);
        if (!rest || position != floor(position) || fabs(position) > 0x1p53)
            break;
        typed.seed.position[typed.axes++] = (int64_t)position;
        rest += strspn(rest, " ");
        if (typed.axes >= 2 &&
            (*rest == '\0' || (*rest == ':' && scan_list(rest + 1, &typed.seed.radius, 1) == 1 &&
                               typed.seed.radius >= 0)))
            return typed;
    }
    usage_error(
        "--seed takes X,Y or X,Y,Z in whole voxels and perhaps a radius, such as 40,25,9 or "
        "40,25:3.5, not '%s'",
        text);
}
