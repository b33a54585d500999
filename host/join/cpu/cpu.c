#include "join/cpu/cpu.h"

#include <string.h>

#include "join/cpu/emit.h"
#include "join/cpu/filter.h"
#include "join/cpu/job.h"
#include "join/cpu/plugin.h"

static void (*const strategies[JB_STRATEGIES])(jb_job *) = {
    [JB_BROADCAST_HASH] = jb_broadcast_hash, [JB_SHUFFLE_HASH] = jb_shuffle_hash,
    [JB_SORT_MERGE] = jb_sort_merge,         [JB_NESTED_LOOP] = jb_nested_loop,
    [JB_CARTESIAN] = jb_cartesian,           [JB_RANGE_JOIN] = jb_range_join,
};

static bool start_workers(jb_job *job) {
    JB_TRY(job->workers = jb_job_allocate(job, job->threads * sizeof *job->workers));
    for (size_t i = 0; i < job->threads; i++) {
        jb_worker *const worker = &job->workers[i];
        // The sink's buffers are left for their worker to touch first.
        memset(worker, 0, offsetof(jb_worker, sink.staged));
        worker->job = job;
    }
    return true;
}

static void finish_workers(jb_job *job) {
    double *const seconds = job->profile->seconds;
    for (size_t i = 0; i < job->threads; i++) {
        jb_worker *const worker = &job->workers[i];
        jb_sink_finish(worker);
        job->profile->pruned_rows += worker->pruned_rows;
        for (jb_phase phase = 0; phase < JB_PHASES; phase++) {
            seconds[phase] += worker->seconds[phase] / (double)job->threads;
            seconds[JB_PHASE_PROBE] -= worker->seconds[phase] / (double)job->threads;
        }
    }
}

static bool add_filter(jb_job *job) {
    const jb_runtime_filter *const filter = jb_make_filter(job, job->method->filter);
    JB_TRY(filter);
    job->profile->filter_dropped = job->method->filter_on_trial && !jb_filter_prunes(job, filter);
    job->inputs[job->probe].filter = job->profile->filter_dropped ? NULL : filter;
    return true;
}

static bool run(jb_job *job) {
    const jb_method *const method = job->method;
    if (job->query->tables[JB_LEFT]->rows + job->query->tables[JB_RIGHT]->rows > JB_MORSEL_ROWS)
        jb_pool_wake(job->pool);
    JB_TRY(start_workers(job) && jb_prepare(job));
    jb_end_phase(job->profile, JB_PHASE_PREPARE);
    JB_TRY(method->filter == JB_FILTER_NONE || add_filter(job));
    (jb_strategies[method->strategy].plugin ? jb_run_plugin : strategies[method->strategy])(job);
    jb_end_phase(job->profile, JB_PHASE_PROBE);
    jb_emit_marked_rows(job);
    finish_workers(job);
    return !jb_failed(job->error);
}

bool jb_cpu_join(const jb_query *query, const jb_method *method, jb_pool *pool, jb_isa isa,
                 jb_result *result, jb_profile *profile, jb_error *error) {
    jb_job job = {
        .query = query,
        .method = method,
        .build = method->build,
        .probe = jb_other(method->build),
        .emits = jb_types[query->type].emits,
        .narrow = jb_kernels_for(isa, 4),
        .wide = jb_kernels_for(isa, 8),
        .isa = isa,
        .pool = pool,
        .threads = jb_pool_threads(pool),
        .result = result,
        .profile = profile,
        .error = error,
    };
    const bool joined = run(&job);
    profile->working_bytes = job.arena.bytes - job.untouched_bytes;
    jb_arena_release(&job.arena);
    jb_end_phase(profile, JB_PHASE_FINISH);
    return joined;
}
