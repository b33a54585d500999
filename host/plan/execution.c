#include "plan/execution.h"

#include "join/cpu/cpu.h"

jb_method jb_execution_method(const jb_execution *e) {
    return jb_choose_method(&e->request, e->query, jb_pool_topology(e->backend.pool));
}

const char *jb_execution_obstacle(const jb_execution *e) {
    const jb_method method = jb_execution_method(e);
    return jb_method_obstacle(&method, e->query);
}

bool jb_execution_run(jb_execution *e, jb_error *error) {
    e->profile = (jb_profile){.mark = jb_now()};
    e->chosen = jb_execution_method(e);
    if (e->request.any_filter)
        JB_TRY(jb_choose_filter(&e->chosen, e->query, e->backend.pool, e->backend.isa, error));
    return jb_result_init(&e->result, e->query, error) &&
           jb_cpu_join(e->query, &e->chosen, e->backend.pool, e->backend.isa, &e->result,
                       &e->profile, error);
}

void jb_execution_clear(jb_execution *e) {
    jb_result_release(&e->result);
}

void jb_execution_release(jb_execution *e) {
    jb_execution_clear(e);
}
