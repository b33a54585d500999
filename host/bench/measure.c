#include "bench/measure.h"

#include <stdlib.h>

#include "bench/gbench.h"
#include "bench/statistics.h"

// By default a case is repeated for about this long, within these counts.
static const double REPEAT_SECONDS = 0.1;
enum { FEWEST_REPETITIONS = 5, MOST_REPETITIONS = 51 };

typedef struct {
    jb_measurement *measurement;
    jb_execution *execution;
    const jb_digest *expected;
    jb_pool *pool;
    jb_error *error;
} trial;

static void run_join(void *context) {
    const trial *const t = context;
    jb_execution_run(t->execution, t->error);
}

// Validates the run that has just ended, and drops its result.
static bool check_join(const trial *t) {
    jb_execution *const e = t->execution;
    JB_TRY(jb_execution_collect(e, t->error));
    const bool right = jb_result_is_right(e->query, &e->result, t->expected, t->pool, t->error);
    if (!right && !jb_failed(t->error)) {
        t->measurement->verdict = JB_WRONG;
        fputs("\njoinbench: WRONG RESULT\n", stderr);
        jb_print_mismatch(stderr, e->query, &e->result, t->expected, t->pool, t->error);
    }
    t->measurement->output_bytes = jb_result_bytes(&e->result);
    jb_execution_clear(e);
    return right;
}

static bool record_join(void *context) {
    const trial *const t = context;
    const bool right = check_join(t);
    t->measurement->profiles[t->measurement->repetitions++] = t->execution->profile;
    return right;
}

static bool summarise(jb_measurement *m, jb_error *error) {
    const json_t *const rows = json_object_get(m->report, "benchmarks");
    if (json_array_size(rows) < m->repetitions)
        return JB_FAIL(error, "Google Benchmark gave no readable report");
    double *const seconds = jb_allocate(&m->arena, m->repetitions * sizeof *seconds, error);
    JB_TRY(seconds);
    for (size_t i = 0; i < m->repetitions; i++)
        seconds[i] = json_number_value(json_object_get(json_array_get(rows, i), "real_time")) / 1e3;
    jb_sort_numbers(seconds, m->repetitions);
    m->median_seconds = jb_quantile(seconds, m->repetitions, 0.5);
    m->spread = jb_spread(seconds, m->repetitions);
    return true;
}

// The exact filter prunes every row that could be pruned; what this one left
// is its false positives.
static bool measure_false_positives(const trial *t) {
    jb_measurement *const m = t->measurement;
    jb_execution *const e = t->execution;
    e->request = (jb_request){.method = {.strategy = m->chosen.strategy,
                                         .filter = JB_FILTER_SEMI_JOIN,
                                         .build = m->chosen.build}};
    JB_TRY(jb_execution_complete(e, t->error));
    if (e->profile.pruned_rows)
        m->false_positive_rate =
            1 - (double)m->profiles[0].pruned_rows / (double)e->profile.pruned_rows;
    return true;
}

static bool repeat(trial *t, size_t repetitions) {
    jb_measurement *const m = t->measurement;
    JB_TRY(jb_execution_stage(t->execution, t->error));
    // Drivers finish compiling a kernel when it first runs at its real size.
    if (t->execution->backend.device) {
        run_join(t);
        JB_TRY(check_join(t));
    }
    const double start = jb_now();
    run_join(t);
    m->cold_seconds = jb_now() - start;
    m->chosen = t->execution->chosen;
    JB_TRY(check_join(t));
    if (!repetitions)
        repetitions = jb_clamp((size_t)(REPEAT_SECONDS / m->cold_seconds), FEWEST_REPETITIONS,
                               MOST_REPETITIONS);
    JB_TRY(m->profiles = jb_allocate(&m->arena, repetitions * sizeof *m->profiles, t->error));
    char *const report = jb_gbench_run(&(jb_benchmark){run_join, record_join, t}, (int)repetitions);
    m->report = report ? json_loads(report, 0, NULL) : NULL;
    free(report);
    return m->verdict == JB_MEASURED && !jb_failed(t->error) && summarise(m, t->error) &&
           (m->chosen.filter != JB_FILTER_BLOOM || measure_false_positives(t));
}

bool jb_measure(jb_measurement *m, jb_machine *machine, jb_execution *execution,
                const jb_digest *expected, size_t repetitions, jb_error *error) {
    const jb_query *const query = execution->query;
    JB_TRY(machine->bare ||
           jb_copy_rate(machine, m->of, &execution->backend, &m->copy_rate, error));
    m->backend = jb_backend_name(machine, &execution->backend);
    m->tuning = execution->backend.tuning;
    m->input_rows = query->tables[JB_LEFT]->rows + query->tables[JB_RIGHT]->rows;
    m->input_bytes = jb_query_input_bytes(query);
    m->rows = expected->rows;
    repeat(&(trial){m, execution, expected, machine->all_cores, error}, repetitions);
    m->floor_seconds =
        machine->bare ? 0 : (double)(m->input_bytes + m->output_bytes) / m->copy_rate;
    return !jb_failed(error);
}

void jb_measurement_release(jb_measurement *m) {
    json_decref(m->report);
    jb_arena_release(&m->arena);
}
