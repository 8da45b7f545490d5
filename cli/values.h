/* Reads the values of options. Text that is no such value is wrong usage. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include <segment/segment.h>

enum { EXIT_USAGE = 2 };

[[noreturn]] __attribute__((format(printf, 1, 2))) void usage_error(const char *format, ...);
[[noreturn]] void point_to_help();

int32_t whole_number(const char *option, const char *text, int64_t low, int64_t high);
double number(const char *option, const char *text);
double signed_number(const char *option, const char *text);

/* An end that is left out is NaN. */
void parse_range(const char *option, const char *text, double range[2]);

/* Such as "2G", "512 MiB" or "1.5gb". Each letter is 1024 times the last. */
size_t parse_size(const char *option, const char *text);

void parse_shard(const char *text, int32_t *shard, int32_t *shards);

/* `names` ends with NULL. */
int choice(const char *option, const char *text, const char *const *names);

typedef struct typed_seed {
    seg_seed seed;
    int axes; /* 2 if Z was left out */
} typed_seed;

typed_seed parse_seed(const char *text);

/* These two do not exit. The first gives -1 for another name. The second returns how many numbers
 * the commas part, or 0 for other text or more than `most`. */
int find_name(const char *const *names, const char *text);
int scan_list(const char *text, double *values, int most);

#endif
