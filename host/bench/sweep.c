// A case takes four steps: make its tables and query, find the expected answer, measure, record.
#include "bench/sweep.h"

#include "bench/checkpoint.h"
#include "bench/cluster.h"
#include "bench/display.h"
#include "bench/estimate.h"
#include "bench/inputs.h"
#include "bench/results.h"
#include "bench/schedule.h"

typedef struct {
    jb_sweep *sweep;
    jb_inputs inputs;
    jb_group group;
    jb_error problem; // of the current case
} runner;

const char *jb_sweep_obstacle(const jb_sweep *sweep, const jb_case *c) {
    const jb_workload workload = jb_workload_of(c);
    if (!sweep->oversubscribe &&
        jb_axis_of(c, JB_AXIS_THREADS) > sweep->machine->topology.hardware_threads)
        return "the machine has fewer threads; --threads runs more";
    const char *const obstacle = jb_case_obstacle(sweep->machine, c);
    return obstacle || sweep->given ? obstacle : jb_workload_obstacle(&workload);
}

static const char *obstacle_to(runner *r, jb_measurement *m, const jb_execution *execution) {
    const char *const obstacle = jb_execution_obstacle(execution);
    const double pairs = jb_pair_count(execution->query), most = r->sweep->most_pairs;
    if (obstacle || !jb_strategies[jb_execution_method(execution).strategy].compares_all ||
        pairs <= most)
        return obstacle;
    return jb_format(&m->arena, &r->problem,
                     "it would compare %.3g pairs; raise --max-pairs from %.3g", pairs, most);
}

static void measure(runner *r, jb_measurement *m, jb_execution *execution) {
    const jb_sweep *const sweep = r->sweep;
    jb_measure(m, sweep->machine, execution, &r->inputs.expected, &sweep->repeating, &r->problem);
    jb_execution_release(execution);
    if (execution->backend.device)
        jb_device_trim(execution->backend.device);
    if (m->verdict != JB_WRONG || jb_cluster.rank)
        return;
    fputs("  to repeat it: ", stderr);
    if (jb_cluster.description)
        fprintf(stderr, "mpirun -n %zu ", jb_cluster.ranks);
    jb_print_flags(stderr, jb_cluster.description ? "joinbench-mpi run " : "joinbench run ", m->of,
                   sweep->given);
    putc('\n', stderr);
}

// Goes only as far as the first step that fails or gives a reason to skip the case.
static void try_case(runner *r, jb_measurement *m) {
    const jb_sweep *const sweep = r->sweep;
    jb_inputs *const in = &r->inputs;
    jb_error *const error = &r->problem;
    jb_execution execution = {.query = &in->query, .request = jb_request_of(m->of)};
    jb_keep_inputs_for(in, m->of);
    if ((m->reason = jb_sweep_obstacle(sweep, m->of)) || !jb_check_memory(sweep, m->of, error) ||
        !jb_make_tables(in, m->of, error) || !jb_make_query(in, m->of, error) ||
        (m->reason = in->obstacle))
        return;
    r->group.query = &in->query;
    if (!jb_backend_of(sweep->machine, m->of, &execution.backend, error) ||
        (m->reason = obstacle_to(r, m, &execution)) || jb_failed(error) ||
        !jb_make_expected(in, error) || (m->reason = in->obstacle))
        return;
    r->group.expected = &in->expected;
    measure(r, m, &execution);
}

// Running out of memory, at any step, costs the sweep only that case.
static bool run_case(runner *r, jb_measurement *m, jb_error *error) {
    r->problem = (jb_error){0};
    try_case(r, m);
    // So does one rank's reason to skip it, which the others learn of in the same way.
    if (m->reason && jb_cluster.ranks > 1)
        jb_set_memory_error(&r->problem, "%s", m->reason);
    if (!jb_cluster.agree(&r->problem) && !r->problem.out_of_memory) {
        jb_pass_error(error, &r->problem);
        return false;
    }
    JB_TRY(jb_cluster.agree(error));
    if (jb_failed(&r->problem) && m->verdict != JB_WRONG) {
        jb_arena_release(&m->arena);
        JB_TRY(m->reason = jb_format(&m->arena, error, "%s", r->problem.message));
    }
    if (m->reason)
        m->verdict = JB_SKIPPED;
    return true;
}

// A skipped case is saved with the next, since nothing is lost with it.
static bool record(runner *r, const jb_measurement *m, jb_error *error) {
    jb_sweep *const sweep = r->sweep;
    sweep->verdicts[m->verdict]++;
    sweep->unstable += jb_is_unstable(m);
    return jb_results_add(sweep->results, m, &r->group, error) &&
           (!sweep->checkpoint || m->verdict == JB_SKIPPED ||
            jb_checkpoint_update(sweep->checkpoint, sweep->results, error));
}

// The cases that finished before a failure are still shown.
static bool run_group(runner *r, size_t first, size_t count, jb_error *error) {
    const jb_sweep *const sweep = r->sweep;
    jb_group *const group = &r->group;
    jb_arena arena = {0};
    *group = (jb_group){.given = sweep->given};
    JB_TRY(group->measurements = jb_allocate_zeroed(&arena, count * sizeof(jb_measurement), error));
    for (bool going = true; going && group->count < count;) {
        jb_measurement *const m = &group->measurements[group->count];
        m->of = &sweep->cases->cases[first + group->count];
        m->threads = sweep->machine->topology.cores;
        jb_show_progress(first + group->count, sweep->cases->count,
                         jb_case_flags(m->of, sweep->given).text + 1);
        going = run_case(r, m, error) && record(r, m, error);
        group->count += going;
    }
    jb_clear_progress();
    if (group->count)
        jb_show_group(group);
    for (size_t i = 0; i < count; i++)
        jb_measurement_release(&group->measurements[i]);
    jb_arena_release(&arena);
    return group->count == count;
}

// Which cases are left depends on the result file and on the cores, so rank 0's list holds.
static bool share_cases(jb_sweep *sweep, jb_error *error) {
    jb_cases *const cases = sweep->cases;
    JB_TRY(jb_cluster.share(&cases->count, sizeof cases->count, error));
    const size_t bytes = cases->count * sizeof(jb_case);
    if (jb_cluster.rank)
        cases->cases = jb_allocate(&cases->arena, bytes, error);
    JB_TRY(jb_cluster.share(cases->cases, bytes, error));
    for (size_t i = 0; jb_cluster.rank && i < cases->count; i++)
        cases->cases[i].label = NULL;
    return jb_cluster.share(sweep->verdicts, sizeof sweep->verdicts, error);
}

bool jb_run_sweep(jb_sweep *sweep, jb_error *error) {
    const jb_cases *const cases = sweep->cases;
    runner r = {.sweep = sweep, .inputs = {.sweep = sweep}};
    bool going = share_cases(sweep, error);
    for (size_t first = 0, end = 0; going && first < cases->count; first = end) {
        while (end < cases->count && jb_same_group(&cases->cases[first], &cases->cases[end]))
            end++;
        going = run_group(&r, first, end - first, error);
    }
    jb_keep_inputs_for(&r.inputs, NULL);
    return going;
}
