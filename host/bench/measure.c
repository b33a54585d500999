#include "bench/measure.h"

#include <math.h>
#include <stdlib.h>

#include "bench/batches.h"
#include "bench/cluster.h"
#include "bench/gbench.h"
#include "bench/statistics.h"

// By default a case is first repeated for about this long, within these counts.
static const double REPEAT_SECONDS = 0.1;
enum { FEWEST_REPETITIONS = 5, MOST_FIRST_REPETITIONS = 51 };

typedef struct {
    jb_measurement *measurement;
    jb_execution *execution;
    const jb_digest *expected;
    jb_pool *pool;
    const jb_repeating *repeating;
    jb_error *error;
} trial;

static void prepare_join(void *context) {
    const trial *const t = context;
    jb_cluster.agree(t->error); // so that all start together
    if (t->measurement->events)
        jb_counters_start(t->repeating->counters);
}

static void run_join(void *context) {
    const trial *const t = context;
    jb_cluster.run(t->execution, t->error);
}

// Validates the run that has just ended, and drops its result.
static bool check_join(const trial *t) {
    jb_execution *const e = t->execution;
    JB_TRY(jb_cluster.collect(e, t->error));
    const bool right = jb_cluster.is_right(e->query, &e->result, t->expected, t->pool, t->error);
    if (!right && !jb_failed(t->error)) {
        t->measurement->verdict = JB_WRONG;
        fputs(jb_cluster.rank ? "" : "\njoinbench: WRONG RESULT\n", stderr);
        jb_cluster.print_mismatch(stderr, e->query, &e->result, t->expected, t->pool, t->error);
    }
    double bytes = (double)jb_result_bytes(&e->result);
    jb_execution_clear(e);
    JB_TRY(jb_cluster.sum(&bytes, 1, t->error));
    t->measurement->output_bytes = (size_t)bytes;
    return right;
}

static bool record_join(void *context) {
    const trial *const t = context;
    jb_measurement *const m = t->measurement;
    if (m->events)
        jb_counters_stop(t->repeating->counters, m->events[m->repetitions]);
    const bool right = check_join(t);
    m->profiles[m->repetitions++] = t->execution->profile;
    return right;
}

// Adds to the repetitions, and summarises all that there are.
static bool run_batch(trial *t, size_t count) {
    jb_measurement *const m = t->measurement;
    char *const report =
        jb_gbench_run(&(jb_benchmark){prepare_join, run_join, record_join, t}, (int)count);
    json_t *const batch = report ? json_loads(report, 0, NULL) : NULL;
    free(report);
    const bool read = jb_add_batch(&m->report, batch, count);
    JB_TRY(m->verdict == JB_MEASURED && !jb_failed(t->error));
    double *const times = jb_allocate(&m->arena, m->repetitions * sizeof *times, t->error);
    JB_TRY(times);
    if (!read || !jb_aggregate(m->report, m->repetitions, times))
        return JB_FAIL(t->error, "Google Benchmark gave no readable report");
    m->median_seconds = jb_quantile(times, m->repetitions, 0.5) / 1e3;
    m->spread = jb_spread(times, m->repetitions);
    return true;
}

size_t jb_first_repetitions(const jb_repeating *repeating, double seconds) {
    return repeating->repetitions ? repeating->repetitions
                                  : (size_t)fmin(fmax(REPEAT_SECONDS / seconds, FEWEST_REPETITIONS),
                                                 MOST_FIRST_REPETITIONS);
}

// Half as many again, or what the time that is left allows.
static size_t more_repetitions(const trial *t, double spent_seconds) {
    const size_t done = t->measurement->repetitions;
    if (t->repeating->repetitions || !jb_is_unstable(t->measurement))
        return 0;
    const double affordable = (t->repeating->budget_seconds / spent_seconds - 1) * (double)done;
    return (size_t)fmin(fmax(affordable, 0),
                        (double)jb_min(done / 2, JB_MOST_SETTLING_REPETITIONS - done));
}

static bool run_batches(trial *t) {
    jb_measurement *const m = t->measurement;
    const size_t most =
        t->repeating->repetitions ? t->repeating->repetitions : JB_MOST_SETTLING_REPETITIONS;
    JB_TRY(m->profiles = jb_allocate(&m->arena, most * sizeof *m->profiles, t->error));
    // A device's work is not the processor's, and nor is another rank's.
    if (t->repeating->counters && !t->execution->backend.device && jb_cluster.ranks == 1)
        JB_TRY(m->events = jb_allocate(&m->arena, most * sizeof *m->events, t->error));
    const double start = jb_now();
    for (size_t count = jb_first_repetitions(t->repeating, m->cold_seconds);
         jb_cluster.share(&count, sizeof count, t->error) && count;
         count = more_repetitions(t, jb_now() - start))
        JB_TRY(run_batch(t, count));
    return !jb_failed(t->error);
}

// The exact filter prunes every row that could be pruned; what this one left
// is its false positives.
static bool measure_false_positives(const trial *t) {
    jb_measurement *const m = t->measurement;
    jb_execution *const e = t->execution;
    e->request = (jb_request){.method = {.strategy = m->chosen.strategy,
                                         .filter = JB_FILTER_SEMI_JOIN,
                                         .build = m->chosen.build}};
    jb_cluster.run(e, t->error);
    JB_TRY(jb_cluster.collect(e, t->error));
    if (e->profile.pruned_rows)
        m->false_positive_rate =
            1 - (double)m->profiles[0].pruned_rows / (double)e->profile.pruned_rows;
    return true;
}

static bool repeat(trial *t) {
    jb_measurement *const m = t->measurement;
    JB_TRY(jb_cluster.stage(t->execution, t->error) && jb_cluster.sum(&m->copy_rate, 1, t->error));
    // Drivers finish compiling a kernel when it first runs at its real size.
    if (t->execution->backend.device) {
        run_join(t);
        JB_TRY(check_join(t));
    }
    const double start = jb_now();
    run_join(t);
    m->cold_seconds = jb_now() - start;
    m->chosen = t->execution->chosen;
    m->spark = t->execution->spark;
    JB_TRY(check_join(t));
    return run_batches(t) && (m->chosen.filter != JB_FILTER_BLOOM || measure_false_positives(t));
}

bool jb_measure(jb_measurement *m, jb_machine *machine, jb_execution *execution,
                const jb_digest *expected, const jb_repeating *repeating, jb_error *error) {
    const jb_query *const query = execution->query;
    JB_TRY(machine->bare ||
           jb_copy_rate(machine, m->of, &execution->backend, &m->copy_rate, error));
    m->backend = jb_backend_name(machine, &execution->backend);
    m->tuning = execution->backend.tuning;
    m->input_rows = query->tables[JB_LEFT]->rows + query->tables[JB_RIGHT]->rows;
    m->input_bytes = jb_query_input_bytes(query);
    m->rows = expected->rows;
    repeat(&(trial){m, execution, expected, machine->all_cores, repeating, error});
    m->floor_seconds =
        machine->bare ? 0 : (double)(m->input_bytes + m->output_bytes) / m->copy_rate;
    return !jb_failed(error);
}

void jb_measurement_release(jb_measurement *m) {
    json_decref(m->report);
    jb_arena_release(&m->arena);
}
