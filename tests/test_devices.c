// Small devices, failures, and the cache of compiled programs.
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "join/opencl/job.h"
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

static void the_pieces_of_a_nested_loop_have_room_for_all_its_intervals(void **state) {
    (void)state;
    static const jb_awkward join = {
        "",
        {200000, 20},
        {"k:i64:900"},
        "l.k <> r.k and l.k <> r.k + 1 and l.k <> r.k + 2 and l.k < r.k",
        NULL};
    jb_device device;
    const jb_backend backend = device_backend(&device, &jb_cpu_tuning, 4 << 20);
    problem p = {0};
    jb_profile profile;
    assert_true(pose(&p, &join, 1, (jb_query_text){.output = JB_OUTPUT_SUM}));
    assert_true(check_join(&p, (jb_method){.strategy = JB_NESTED_LOOP, .build = JB_RIGHT}, backend,
                           &profile));
    assert_true(profile.pieces > 1);
    release_problem(&p);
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

static void an_80_gb_gpu_holds_256m_by_128m_rows_and_their_result(void **state) {
    (void)state;
    const size_t memory = (size_t)79 << 30;
    const jb_device device = {.info = {.memory_bytes = memory, .largest_buffer = memory / 4}};
    const jb_table left = {.rows = 256 << 20}, right = {.rows = 128 << 20};
    const jb_query query = {.tables = {&left, &right}, .column_count = 2};
    const jb_cl_piece columns[] = {{.column_count = 2}, {.column_count = 2}};
    size_t rows[2], spare;
    jb_cl_fit_pieces(&query, &device, columns, JB_RIGHT, rows, &spare);
    assert_int_equal(rows[JB_LEFT], left.rows);
    assert_int_equal(rows[JB_RIGHT], right.rows);
    assert_true(spare >= left.rows * query.column_count * sizeof(int64_t));
}

static bool launched(const jb_profile *profile, const char *kernel) {
    for (size_t i = 0; profile->kernels[i].name; i++)
        if (strcmp(profile->kernels[i].name, kernel) == 0)
            return true;
    return false;
}

static void keys_are_checked_again_only_if_they_do_not_pack(void **state) {
    (void)state;
    static const struct {
        const char *left, *right;
        bool packs;
    } cases[] = {
        {"a:i64:9 b:i32?:9 c:i64:9", "a:i32:5 b:i64:4 c:i64?:3", true}, // some lie out of range
        {"a:i64:edge b:i64:edge c:i64:edge", "a:i64:2 b:i64:2 c:i64:2", true},
        {"a:i32:edge b:i32:edge c:i64:2", "a:i32:edge b:i32:edge c:i64:2", false},
        {"a:i64:3 b:i64:3 c:i64:edge", "a:i64:3 b:i64:3 c:i64:edge", false},
    };
    jb_device device;
    const jb_backend backend = device_backend(&device, &jb_cpu_tuning, SIZE_MAX);
    for (size_t i = 0; i < JB_COUNT(cases); i++) {
        const jb_awkward join = {"", {3000, 300}, {cases[i].left, cases[i].right}, "a,b,c", NULL};
        problem p = {0};
        jb_profile profile;
        assert_true(pose(&p, &join, i, (jb_query_text){.type = JB_FULL_OUTER, .with_keys = true}));
        assert_true(check_join(&p, (jb_method){.strategy = JB_BROADCAST_HASH, .build = JB_RIGHT},
                               backend, &profile));
        assert_int_equal(launched(&profile, "test_term"), !cases[i].packs);
        release_problem(&p);
    }
    jb_device_close(&device);
}

static void range_joins_miss_nothing_beyond_their_spans(void **state) {
    (void)state;
    static const char *const conditions[] = {
        "l.a < r.a and l.k between r.k - 2 and r.k + 1", "l.k > r.k + 1900",
        "l.x <= r.x and l.k < 9", "l.k = r.k and l.a >= r.a",
        "l.k <> r.k and l.a >= r.a and l.a <= r.a and l.k < r.k - 1800"};
    const jb_tuning *const tunings[] = {&jb_cpu_tuning, &jb_gpu_tuning};
    jb_device device;
    jb_backend backend = device_backend(&device, NULL, SIZE_MAX);
    for (size_t i = 0; i < JB_COUNT(conditions) * JB_NOT_IN; i++) {
        const jb_awkward join = {"",
                                 {1100, 700},
                                 {"k:i32?:2000 a:i64:edge x:f64?:edge"},
                                 conditions[i / JB_NOT_IN],
                                 NULL};
        problem p = {0};
        jb_profile profile;
        assert_true(pose(&p, &join, i, (jb_query_text){.type = i % JB_NOT_IN}));
        for (jb_side build = JB_LEFT; build <= JB_RIGHT; build++) {
            backend.tuning = tunings[(i + build) % 2];
            assert_true(check_join(&p, (jb_method){.strategy = JB_RANGE_JOIN, .build = build},
                                   backend, &profile));
            assert_true(launched(&profile, "find_spans"));
        }
        release_problem(&p);
    }
    jb_device_close(&device);
}

// A CPU device streams long columns past its cache, and every device looks for dense keys in them.
static void long_columns_come_out_whole(void **state) {
    (void)state;
    static const jb_awkward joins[] = {
        {"", {600001, 3000}, {"k:i64:4000 p:i64:any", "k:i64:1500 p:i32:any q:i64:any"}, "k", NULL},
        {"", {600001, 3000}, {"k:i32:4000 p:i32:any", "k:i32:1500 p:i32:any"}, "k", NULL},
    };
    jb_device device;
    const jb_backend backend = device_backend(&device, &jb_cpu_tuning, SIZE_MAX);
    for (size_t i = 0; i < JB_COUNT(joins); i++) {
        problem p = {0};
        assert_true(pose(&p, &joins[i], i, (jb_query_text){.type = JB_LEFT_OUTER}));
        assert_true(check_join(
            &p, (jb_method){.strategy = JB_BROADCAST_HASH + i, .build = JB_RIGHT}, backend, NULL));
        release_problem(&p);
    }
    jb_device_close(&device);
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
        cmocka_unit_test(the_pieces_of_a_nested_loop_have_room_for_all_its_intervals),
        cmocka_unit_test(a_result_stays_on_the_device_as_far_as_it_fits),
        cmocka_unit_test(an_80_gb_gpu_holds_256m_by_128m_rows_and_their_result),
        cmocka_unit_test(keys_are_checked_again_only_if_they_do_not_pack),
        cmocka_unit_test(range_joins_miss_nothing_beyond_their_spans),
        cmocka_unit_test(long_columns_come_out_whole),
        cmocka_unit_test(errors_name_the_call_the_status_and_the_device),
        cmocka_unit_test(programs_are_cached_and_a_damaged_one_is_rebuilt),
    };
    return cmocka_run_group_tests(tests, open_machine, close_machine);
}
