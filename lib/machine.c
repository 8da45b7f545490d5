#include <segment/segment.h>

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cgroup.h"

static const seg_cgroup_paths SYSTEM_CGROUPS = {"/proc/self/cgroup", "/sys/fs/cgroup"};

int seg_usable_cores() {
    cpu_set_t cores;
    /* The call fails only where there are more cores than the set holds. */
    const int core_count =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : SEG_MAX_THREADS;
    const int64_t quota = seg_read_cgroup_core_limit(SYSTEM_CGROUPS);
    return quota < core_count ? (int)quota : core_count;
}

int64_t seg_usable_memory() {
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur < (rlim_t)bytes)
        bytes = (int64_t)limit.rlim_cur;
    const int64_t group_bytes = seg_read_cgroup_memory_limit(SYSTEM_CGROUPS);
    return group_bytes < bytes ? group_bytes : bytes;
}
