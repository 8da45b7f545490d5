/* The limits that Linux control groups, version 1 or 2, put on this process. */
#ifndef SEG_CGROUP_H
#define SEG_CGROUP_H

#include <stdint.h>

typedef struct seg_cgroup_paths {
    const char *membership_file; /* as /proc/self/cgroup */
    const char *mount_directory; /* as /sys/fs/cgroup */
} seg_cgroup_paths;

/* Both return INT64_MAX if no group sets a limit. */
int64_t seg_read_cgroup_memory_limit(seg_cgroup_paths paths);

/* The CPU quota in cores, rounded up. */
int64_t seg_read_cgroup_core_limit(seg_cgroup_paths paths);

#endif
