#include "plan/execution.h"

#include "join/cpu/cpu.h"
#include "join/cpu/plugin.h"

jb_method jb_execution_method(const jb_execution *e) {
    return jb_choose_method(&e->request, e->query, jb_pool_topology(e->backend.pool),
                            e->backend.device ? &e->backend.device->info : NULL);
}

const char *jb_execution_obstacle(const jb_execution *e) {
    const jb_method method = jb_execution_method(e);
    const char *const obstacle = jb_method_obstacle(&method, e->query);
    if (jb_strategies[method.strategy].plugin)
        return jb_plugin_obstacle(&method, e->query, e->backend.device);
    return obstacle || !e->backend.device
               ? obstacle
               : jb_cl_obstacle(e->query, e->backend.device, e->backend.tuning);
}

bool jb_execution_stage(jb_execution *e, jb_error *error) {
    e->on_device = (jb_cl_session){.query = e->query,
                                   .device = e->backend.device,
                                   .tuning = e->backend.tuning,
                                   .pool = e->backend.pool,
                                   .resident = e->backend.placement == JB_PLACEMENT_DEVICE};
    return !e->backend.device || jb_cl_stage(&e->on_device, error);
}

bool jb_execution_run(jb_execution *e, jb_error *error) {
    const jb_backend *const backend = &e->backend;
    e->profile = (jb_profile){.mark = jb_now()};
    e->chosen = jb_execution_method(e);
    JB_TRY(jb_result_init(&e->result, e->query, error));
    e->result.writer = e->writer;
    if (e->request.any_filter)
        JB_TRY(jb_choose_filter(&e->chosen, e->query, backend->pool, backend->isa, backend->device,
                                error));
    if (backend->device)
        return jb_cl_join(&e->on_device, &e->chosen, &e->result, &e->profile, error);
    return jb_cpu_join(e->query, &e->chosen, backend->pool, backend->isa, &e->result, &e->profile,
                       error);
}

bool jb_execution_collect(jb_execution *e, jb_error *error) {
    return e->backend.device ? jb_cl_collect(&e->on_device, &e->result, &e->profile, error)
                             : !jb_failed(error);
}

bool jb_execution_complete(jb_execution *e, jb_error *error) {
    jb_execution_run(e, error);
    return jb_execution_collect(e, error);
}

void jb_execution_clear(jb_execution *e) {
    jb_result_release(&e->result);
}

void jb_execution_release(jb_execution *e) {
    jb_execution_clear(e);
    jb_cl_release(&e->on_device);
}
