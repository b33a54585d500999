#include "tests/support.h"

#include <string.h>

jb_machine machine;
jb_error error;

const jb_tuning small_tuning = {.name = "small",
                                .group = 8,
                                .items = 4,
                                .digit_bits = 8,
                                .split_bits = 4,
                                .radix_items = 8,
                                .window = 32,
                                .partition_slots = 32,
                                .loop_items = 2,
                                .loop_stage = 64};

int open_machine(void **state) {
    (void)state;
    return !jb_machine_open(&machine, &error);
}

int close_machine(void **state) {
    (void)state;
    jb_machine_release(&machine);
    return 0;
}

void assert_error(const char *part) {
    if (!jb_failed(&error) || !strstr(error.message, part))
        fail_msg("expected an error with '%s', not '%s'", part, error.message);
    error = (jb_error){0};
}

jb_backend cpu_backend(void) {
    return (jb_backend){.pool = machine.all_cores, .isa = jb_best_isa()};
}

jb_backend device_backend(jb_device *device, const jb_tuning *tuning, size_t memory_bytes) {
    assert_true(jb_count_devices(&machine) > 0);
    jb_device_info info = machine.devices[0];
    info.memory_bytes = jb_min(info.memory_bytes, memory_bytes);
    info.largest_buffer = jb_min(info.largest_buffer, info.memory_bytes / 4);
    *device = (jb_device){0};
    assert_ok(jb_device_open(device, &info, &error));
    return (jb_backend){
        .pool = machine.all_cores, .isa = jb_best_isa(), .device = device, .tuning = tuning};
}

bool pose_query(problem *p, jb_query_text text) {
    text.left = &p->tables[JB_LEFT];
    text.right = &p->tables[JB_RIGHT];
    if (!jb_query_init(&p->query, &text, &(jb_error){0}))
        return false;
    assert_ok(
        jb_digest_reference(&p->expected, &p->query, true, UINT64_MAX, machine.all_cores, &error));
    return true;
}

bool pose(problem *p, const jb_awkward *join, uint64_t seed, jb_query_text text) {
    assert_ok(jb_make_awkward(p->tables, join, seed, &error));
    text.on = join->on;
    text.where = join->where;
    return pose_query(p, text);
}

void release_problem(problem *p) {
    jb_digest_release(&p->expected);
    jb_query_release(&p->query);
    jb_table_release(&p->tables[JB_LEFT]);
    jb_table_release(&p->tables[JB_RIGHT]);
    *p = (problem){0};
}

bool check_join(const problem *p, jb_method method, jb_backend backend, jb_profile *profile) {
    jb_execution e = {.query = &p->query, .request = {.method = method}, .backend = backend};
    if (jb_execution_obstacle(&e))
        return false;
    assert_ok(jb_execution_stage(&e, &error) && jb_execution_complete(&e, &error));
    if (!jb_result_is_right(e.query, &e.result, &p->expected, machine.all_cores, &error)) {
        jb_print_mismatch(stderr, e.query, &e.result, &p->expected, machine.all_cores, &error);
        fail_msg("%s join by %s, filter %d, build side %d, output %d", jb_types[p->query.type].name,
                 jb_strategies[method.strategy].name, method.filter, method.build, p->query.output);
    }
    if (profile)
        *profile = e.profile;
    jb_execution_release(&e);
    assert_true(!backend.device || backend.device->used_bytes == 0);
    return true;
}
