// What is read from /proc and /sys, on copies made up for the purpose, and the memory limit.
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/system.h"
#include "tests/support.h"

static char root[32];

static int make_root(void **state) {
    (void)state;
    snprintf(root, sizeof root, "root-XXXXXX");
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_root(void **state) {
    (void)state;
    return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    jb_new_file file;
    snprintf(path, sizeof path, "%s/%s", root, folder);
    assert_ok(jb_make_folder(path, &error));
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    assert_ok(jb_new_file_open(&file, path, &error));
    fputs(text, file.stream);
    assert_ok(jb_new_file_close(&file, true, &error));
}

static void the_tightest_cgroup_counts(void **state) {
    (void)state;
    assert_int_equal(jb_available_memory(root), SIZE_MAX);
    put("proc", "meminfo", "MemTotal: 9000 kB\nMemAvailable:    1000 kB\n");
    put("proc/self", "cgroup", "0::/job/step\n");
    put("sys/fs/cgroup/job/step", "memory.max", "max\n");
    assert_int_equal(jb_available_memory(root), 1024000);
    put("sys/fs/cgroup/job", "memory.max", "500000\n");
    put("sys/fs/cgroup/job", "memory.current", "300000\n");
    put("sys/fs/cgroup/job", "memory.stat", "anon 5\ninactive_file 70000\nactive_file 30000\n");
    assert_int_equal(jb_available_memory(root), 300000);
    put("sys/fs/cgroup/job/step", "memory.max", "1000\n");
    assert_int_equal(jb_available_memory(root), 1000);
    put("sys/fs/cgroup/job/step", "memory.current", "2000\n");
    assert_int_equal(jb_available_memory(root), 0);
}

static void a_container_sees_its_old_cgroup_at_the_top(void **state) {
    (void)state;
    put("proc/self", "cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/\n");
    put("sys/fs/cgroup/memory", "memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(jb_available_memory(root), SIZE_MAX);
    put("sys/fs/cgroup/memory", "memory.limit_in_bytes", "800000\n");
    put("sys/fs/cgroup/memory", "memory.usage_in_bytes", "300000\n");
    put("sys/fs/cgroup/memory", "memory.stat", "inactive_file 1\ntotal_inactive_file 100000\n");
    assert_int_equal(jb_available_memory(root), 600000);
}

static void only_the_usable_cpus_count(void **state) {
    (void)state;
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_set_range(cpus, 1, 2);
    put("proc", "stat",
        "cpu  9 9 9 9 9 9 9 9\ncpu0 7 0 0 0 0 0 0 0\ncpu1 100 0 50 999 999 0 0 50 999 0\n"
        "cpu2 0 100 0 999 0 0 0 0\nintr 1 2\n");
    assert_float_equal(jb_busy_seconds(root, cpus), 300.0 / (double)sysconf(_SC_CLK_TCK), 1e-6);
    put("sys/devices/system/cpu/cpu0/cpufreq", "scaling_governor", "ondemand\n");
    put("sys/devices/system/cpu/cpu1/cpufreq", "scaling_governor", "performance\n");
    jb_governor governor = jb_slow_governor(root, cpus);
    assert_string_equal(governor.name, "");
    put("sys/devices/system/cpu/cpu2/cpufreq", "scaling_governor", "powersave\n");
    governor = jb_slow_governor(root, cpus);
    assert_string_equal(governor.name, "powersave");
    hwloc_bitmap_free(cpus);
}

static void arenas_share_one_limit(void **state) {
    (void)state;
    jb_arena first = {0}, second = {0};
    jb_limit_memory(3 << 20);
    assert_ok(jb_allocate(&first, 2 << 20, &error));
    assert_null(jb_allocate(&second, 3 << 19, &error));
    assert_true(error.out_of_memory);
    assert_error("at least 3.7 MB, and 3.1 MB is available");
    assert_ok(jb_allocate(&second, jb_memory_room(), &error));
    jb_arena_release(&first);
    assert_int_equal(jb_memory_room(), 2 << 20);
    jb_arena_release(&second);
    jb_limit_memory(SIZE_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tightest_cgroup_counts, make_root, remove_root),
        cmocka_unit_test_setup_teardown(a_container_sees_its_old_cgroup_at_the_top, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(only_the_usable_cpus_count, make_root, remove_root),
        cmocka_unit_test(arenas_share_one_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
