// A few joins, small enough for Oclgrind, that between them launch every OpenCL kernel: with the
// GPU's tuning, and with tiles so small that work-groups meet each other.
#include <string.h>

#include "tests/support.h"

extern const jb_embedded_file jb_opencl_sources[];

static const struct {
    jb_awkward join;
    jb_join_type type;
    jb_output output;
    jb_method method;
} joins[] = {
    {{"", {300, 200}, {"k:i64?:150 p:i64:any"}, "k", NULL},
     JB_FULL_OUTER,
     JB_OUTPUT_ROWS,
     {.strategy = JB_BROADCAST_HASH, .filter = JB_FILTER_BLOOM}},
    {{"", {300, 200}, {"k:i32:150 p:i32?:any"}, "k", NULL},
     JB_LEFT_OUTER,
     JB_OUTPUT_SUM,
     {.strategy = JB_SHUFFLE_HASH, .filter = JB_FILTER_SEMI_JOIN}},
    {{"", {100, 90}, {"k:i64:edge p:i32:any"}, "k", NULL},
     JB_INNER,
     JB_OUTPUT_PAIRS,
     {.strategy = JB_SHUFFLE_HASH}},
    {{"", {200, 300}, {"k:i64:150 p:i32:any"}, "k", NULL},
     JB_FULL_OUTER,
     JB_OUTPUT_ROWS,
     {.strategy = JB_SORT_MERGE}},
    {{"",
      {150, 100},
      {"k:i32:9 a:i64:3 x:f64?:edge"},
      "l.k = r.k and l.a = r.a and l.x < r.x",
      "l.a > 0"},
     JB_SEMI,
     JB_OUTPUT_ROWS,
     {.strategy = JB_BROADCAST_HASH, .build = JB_LEFT}},
    {{"", {70, 100}, {"k:i32?:90 a:i64:3"}, "l.k between r.k - 2 and r.k and l.a <> r.a", NULL},
     JB_RIGHT_OUTER,
     JB_OUTPUT_ROWS,
     {.strategy = JB_RANGE_JOIN}},
    {{"", {20, 30}, {"k:i32:9"}, NULL, NULL}, JB_CROSS, JB_OUTPUT_ROWS, {.strategy = JB_CARTESIAN}},
};

static void every_kernel_runs(void **state) {
    char launched[4096] = "";
    jb_device device;
    const jb_backend backend = device_backend(&device, *state, SIZE_MAX);
    device.info.has_wide_atomics &= *state != &small_tuning;
    for (size_t i = 0; i < JB_COUNT(joins); i++) {
        problem p = {0};
        jb_profile profile;
        assert_true(pose(&p, &joins[i].join, i,
                         (jb_query_text){.type = joins[i].type, .output = joins[i].output}));
        assert_true(check_join(&p, joins[i].method, backend, &profile));
        for (size_t j = 0; profile.kernels[j].name; j++)
            snprintf(strchr(launched, '\0'), sizeof launched - strlen(launched), " %s(",
                     profile.kernels[j].name);
        release_problem(&p);
    }
    jb_device_close(&device);
    size_t defined = 0;
    for (const jb_embedded_file *file = jb_opencl_sources; file->name; file++)
        for (const char *at = file->text; (at = strstr(at, "\nKERNEL ")); at++, defined++) {
            char name[64];
            at += strlen("\nKERNEL");
            snprintf(name, sizeof name, "%.*s", (int)strcspn(at, "(") + 1, at);
            if (!strstr(launched, name))
                fail_msg("no join launched%s)", name);
        }
    assert_true(defined > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_kernel_runs, (void *)&jb_gpu_tuning),
        cmocka_unit_test_prestate(every_kernel_runs, (void *)&small_tuning),
    };
    return cmocka_run_group_tests(tests, open_machine, close_machine);
}
