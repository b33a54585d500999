#include "plan/execution.h"

#include "join/cpu/cpu.h"
#include "join/cpu/plugin.h"

static bool follows_spark(const jb_execution *e) {
    return e->request.method.strategy == JB_STRATEGY_SPARK;
}

static const jb_query *query_to_run(const jb_execution *e, jb_query *copy) {
    return follows_spark(e) ? jb_spark_simplify(copy, e->query) : e->query;
}

static const jb_device_info *device_of(const jb_execution *e) {
    return e->backend.device ? &e->backend.device->info : NULL;
}

jb_method jb_execution_method(const jb_execution *e) {
    jb_query copy;
    const jb_query *const query = query_to_run(e, &copy);
    jb_request request = e->request;
    if (follows_spark(e)) {
        jb_spark_decision spark;
        jb_spark_decide(&spark, query, &request.spark, NULL, NULL);
        request = jb_spark_request(&request, &spark.first);
    }
    return jb_choose_method(&request, query, e->backend.pool, device_of(e));
}

static bool plan(jb_execution *e, jb_error *error) {
    jb_request request = e->request;
    if (follows_spark(e)) {
        JB_TRY(jb_spark_decide(&e->spark, e->query, &request.spark, e->backend.pool, error));
        request = jb_spark_request(&request, &e->spark.final);
    }
    return jb_choose(&e->chosen, NULL, &request, e->query, e->backend.pool, e->backend.isa,
                     device_of(e), error);
}

const char *jb_execution_obstacle(const jb_execution *e) {
    const jb_method method = jb_execution_method(e);
    if (jb_strategies[method.strategy].plugin)
        return jb_plugin_obstacle(&method, e->query, e->backend.device);
    jb_query copy;
    const char *const obstacle = jb_method_obstacle(&method, query_to_run(e, &copy));
    return obstacle || !e->backend.device
               ? obstacle
               : jb_cl_obstacle(e->query, e->backend.device, e->backend.tuning);
}

bool jb_execution_stage(jb_execution *e, jb_error *error) {
    e->query = query_to_run(e, &e->simplified);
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
    e->query = query_to_run(e, &e->simplified); // again, since planning is on the clock
    JB_TRY(jb_result_init(&e->result, e->query, error) && plan(e, error));
    e->result.writer = e->writer;
    if (backend->device)
        return jb_cl_join(&e->on_device, &e->chosen, &e->result, &e->profile, error);
    JB_TRY(jb_cpu_join(e->query, &e->chosen, backend->pool, backend->isa, &e->result, &e->profile,
                       error));
    if (e->profile.filter_dropped)
        e->chosen.filter = JB_FILTER_NONE;
    return true;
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
