// Small devices, failures, and the cache of compiled programs.
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support.h"

static void joins_larger_than_the_device_run_in_pieces(void **state) {
    (void)state;
    static const jb_awkward join = {"", {60000, 30000}, {"k:i64?:20000 p:i64:any"}, "k", NULL};
    jb_device device;
    const jb_backend backend = device_backend(&device, &jb_cpu_tuning, 4 << 20);
    for (jb_join_type type = 0; type < JB_JOIN_TYPES; type++) {
        problem p = {0};
        jb_profile profile;
        assert_true(pose(&p, &join, type, (jb_query_text){.type = type, .output = type % 3}));
        for (size_t i = 0; i < 3; i++) {
            assert_true(check_join(
                &p, (jb_method){.strategy = JB_BROADCAST_HASH + i, .build = (type + i) % 2},
                backend, &profile));
            assert_true(profile.pieces >= 4 && profile.transferred);
            assert_true(device.held_bytes <= 4 << 20);
        }
        release_problem(&p);
    }
    jb_device_close(&device);
}

static void a_result_stays_on_the_device_as_far_as_it_fits(void **state) {
    (void)state;
    for (size_t rows = 100; rows <= 1000; rows *= 10) {
        jb_device device;
        problem p = {0};
        jb_profile profile;
        jb_backend backend = device_backend(&device, &jb_cpu_tuning, 4 << 20);
        assert_true(pose(&p, &(jb_awkward){"", {rows, rows}, {"k:i64:1 p:i64:any"}, "k", NULL}, 1,
                         (jb_query_text){0}));
        for (; backend.placement <= JB_PLACEMENT_HOST; backend.placement++) {
            assert_true(check_join(&p, (jb_method){0}, backend, &profile));
            assert_int_equal(profile.pieces, 1);
            assert_int_equal(profile.transferred,
                             rows == 1000 || backend.placement == JB_PLACEMENT_HOST);
        }
        release_problem(&p);
        jb_device_close(&device);
    }
}

static void errors_name_the_call_the_status_and_the_device(void **state) {
    (void)state;
    static const jb_embedded_file broken[] = {{"oops", "\n__kernel void k() { undeclared = 1; }"},
                                              {NULL, NULL}};
    jb_device device;
    device_backend(&device, NULL, 1 << 20);
    assert_null(jb_device_program(&device, broken, "", &error));
    assert_non_null(strstr(error.detail, "undeclared"));
    assert_non_null(strstr(error.message, device.info.name));
    assert_error("clBuildProgram gave CL_BUILD_PROGRAM_FAILURE");
    assert_null(jb_device_acquire(&device, 1 << 20, &error));
    assert_error("allows buffers of 262144 bytes");
    jb_device_close(&device);
}

// Builds a program on a newly opened device, and returns the inode of its file in the cache.
static ino_t build_cached(const char *cache, char path[PATH_MAX]) {
    static const jb_embedded_file source[] = {{"k", "__kernel void k(__global int *p) { *p = 1; }"},
                                              {NULL, NULL}};
    jb_device device;
    device_backend(&device, NULL, SIZE_MAX);
    jb_program *const program = jb_device_program(&device, source, "", &error);
    assert_ok(program && jb_program_kernel(program, "k", &error));
    jb_device_close(&device);
    glob_t found;
    struct stat status;
    snprintf(path, PATH_MAX, "%s/joinbench/*", cache);
    assert_int_equal(glob(path, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    snprintf(path, PATH_MAX, "%s", found.gl_pathv[0]);
    globfree(&found);
    assert_int_equal(stat(path, &status), 0);
    return status.st_ino;
}

static void programs_are_cached_and_a_damaged_one_is_rebuilt(void **state) {
    (void)state;
    char cache[] = "cache-XXXXXX", path[PATH_MAX];
    assert_non_null(mkdtemp(cache));
    setenv("XDG_CACHE_HOME", cache, 1);
    const ino_t first = build_cached(cache, path);
    assert_int_equal(build_cached(cache, path), first);
    assert_int_equal(truncate(path, 100), 0);
    assert_int_not_equal(build_cached(cache, path), first);
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
    rmdir(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joins_larger_than_the_device_run_in_pieces),
        cmocka_unit_test(a_result_stays_on_the_device_as_far_as_it_fits),
        cmocka_unit_test(errors_name_the_call_the_status_and_the_device),
        cmocka_unit_test(programs_are_cached_and_a_damaged_one_is_rebuilt),
    };
    return cmocka_run_group_tests(tests, open_machine, close_machine);
}
