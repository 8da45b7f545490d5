/* Control-group limits, read from a mock file tree in a temporary directory. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "support.h"

static const seg_cgroup_paths MOCK_PATHS = {"membership", "mount"};

static int enter_temporary_directory(void **state) {
    char *directory = strdup("cgroup-XXXXXX");
    *state = directory;
    return directory && mkdtemp(directory) ? chdir(directory) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    return remove(path);
}

static int remove_temporary_directory(void **state) {
    const int status = chdir("..") == 0 ? nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : -1;
    free(*state);
    return status;
}

static void write_file(const char *path, const char *text) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char directory[128] = "";
        memcpy(directory, path, (size_t)(slash - path));
        mkdir(directory, 0700);
    }
    FILE *file = fopen(path, "we");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void test_version_2_uses_minimum_of_ancestors(void **state) {
    write_file("membership", "0::/pod/container\n");
    write_file("mount/pod/container/cpu.max", "max 100000\n");
    write_file("mount/pod/container/memory.max", "max\n");
    assert_int_equal(seg_read_cgroup_core_limit(MOCK_PATHS), INT64_MAX);
    assert_int_equal(seg_read_cgroup_memory_limit(MOCK_PATHS), INT64_MAX);
    write_file("mount/cpu.max", "800000 100000\n");
    write_file("mount/pod/cpu.max", "125000 50000\n");
    write_file("mount/pod/memory.max", "8589934592\n");
    assert_int_equal(seg_read_cgroup_core_limit(MOCK_PATHS), 3);
    assert_int_equal(seg_read_cgroup_memory_limit(MOCK_PATHS), INT64_C(8589934592));
}

static void test_quota_below_one_core_gives_one(void **state) {
    write_file("membership", "0::/\n");
    write_file("mount/cpu.max", "10000 100000\n");
    assert_int_equal(seg_read_cgroup_core_limit(MOCK_PATHS), 1);
}

static void test_version_1_matches_whole_controller_names(void **state) {
    write_file("membership", "5:cpuset:/other\n4:memory:/job\n3:cpuacct,cpu:/job\n0::/\n");
    write_file("mount/cpu/other/cpu.cfs_quota_us", "100000\n");
    write_file("mount/cpu/other/cpu.cfs_period_us", "100000\n");
    write_file("mount/cpu/cpu.cfs_quota_us", "-1\n");
    write_file("mount/cpu/job/cpu.cfs_quota_us", "400000\n");
    write_file("mount/cpu/job/cpu.cfs_period_us", "100000\n");
    write_file("mount/memory/job/memory.limit_in_bytes", "1048576\n");
    assert_int_equal(seg_read_cgroup_core_limit(MOCK_PATHS), 4);
    assert_int_equal(seg_read_cgroup_memory_limit(MOCK_PATHS), 1048576);
}

#define TEST_IN_DIRECTORY(test)                                                                    \
    cmocka_unit_test_setup_teardown(test, enter_temporary_directory, remove_temporary_directory)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        TEST_IN_DIRECTORY(test_version_2_uses_minimum_of_ancestors),
        TEST_IN_DIRECTORY(test_quota_below_one_core_gives_one),
        TEST_IN_DIRECTORY(test_version_1_matches_whole_controller_names),
    };
    return run_on_device(argc, argv, tests, COUNT_OF(tests));
}
