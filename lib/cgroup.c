#include "cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns the limit that the group in `directory` sets, or a value below 1 if it sets none. */
typedef int64_t limit_reader(const char *directory, bool is_version_1);

/* Parses field 0 or 1 of the file's first line. Returns 0 for "max" and for a missing file. */
static int64_t read_integer(const char *directory, const char *file_name, int field_index) {
    char path[PATH_MAX];
    const bool fits = snprintf(path, sizeof path, "%s/%s", directory, file_name) < PATH_MAX;
    FILE *file = fits ? fopen(path, "re") : nullptr;
    if (!file)
        return 0;
    char line[64];
    const char *field = fgets(line, sizeof line, file);
    (void)fclose(file);
    if (field && field_index > 0)
        field = strchr(field, ' ');
    return field ? strtoll(field, nullptr, 10) : 0;
}

static int64_t read_memory_limit(const char *directory, bool is_version_1) {
    return read_integer(directory, is_version_1 ? "memory.limit_in_bytes" : "memory.max", 0);
}

static int64_t read_core_limit(const char *directory, bool is_version_1) {
    const int64_t quota = read_integer(directory, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
    if (quota < 1)
        return 0;
    const int64_t period = is_version_1 ? read_integer(directory, "cpu.cfs_period_us", 0)
                                        : read_integer(directory, "cpu.max", 1);
    return period > 0 ? (quota - 1) / period + 1 : 0;
}

static bool contains_controller(char *comma_separated_list, const char *controller) {
    for (const char *name; (name = strsep(&comma_separated_list, ","));)
        if (strcmp(name, controller) == 0)
            return true;
    return false;
}

/* `line` is "0::/group" in version 2, and such as "4:cpu,cpuacct:/group" in version 1. Slurm and
 * Kubernetes set their limits on an ancestor of the process's group, so all ancestors count. */
static int64_t find_minimum_in_hierarchy(const char *mount_directory, char *line,
                                         const char *controller, limit_reader *read_limit) {
    int64_t minimum = INT64_MAX;
    char *group = line;
    strsep(&group, ":");
    char *controllers = strsep(&group, ":");
    const bool is_version_1 = group && controllers[0] != '\0';
    if (!group || (is_version_1 && !contains_controller(controllers, controller)))
        return minimum;
    for (char *end = strchr(group, '\n'); end; end = strrchr(group, '/')) {
        char directory[PATH_MAX];
        *end = '\0';
        if (strcmp(group, "/") == 0 ||
            snprintf(directory, sizeof directory, "%s/%s%s", mount_directory,
                     is_version_1 ? controller : "", group) >= PATH_MAX)
            continue;
        const int64_t limit = read_limit(directory, is_version_1);
        minimum = limit > 0 && limit < minimum ? limit : minimum;
    }
    return minimum;
}

static int64_t find_minimum_limit(seg_cgroup_paths paths, const char *controller,
                                  limit_reader *read_limit) {
    int64_t minimum = INT64_MAX;
    FILE *membership = fopen(paths.membership_file, "re");
    if (!membership)
        return minimum;
    for (char line[PATH_MAX]; fgets(line, sizeof line, membership);) {
        const int64_t limit =
            find_minimum_in_hierarchy(paths.mount_directory, line, controller, read_limit);
        minimum = limit < minimum ? limit : minimum;
    }
    (void)fclose(membership);
    return minimum;
}

int64_t seg_read_cgroup_memory_limit(seg_cgroup_paths paths) {
    return find_minimum_limit(paths, "memory", read_memory_limit);
}

int64_t seg_read_cgroup_core_limit(seg_cgroup_paths paths) {
    return find_minimum_limit(paths, "cpu", read_core_limit);
}
