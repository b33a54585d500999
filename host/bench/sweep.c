#include "bench/sweep.h"

#include "bench/display.h"
#include "bench/results.h"

// Working memory and the reference's index, at most, for each byte of input.
enum { WORKING_BYTES_PER_INPUT_BYTE = 2 };

// Validating an output row takes about as long as a nested loop's comparing this many pairs.
enum { PAIRS_PER_OUTPUT_ROW = 16 };

// At least this many times as long is spent on measuring as on saving.
enum { MEASURING_PER_SAVING = 20 };

typedef struct {
    jb_sweep *sweep;
    jb_error *error;
    double next_checkpoint;
    const jb_case *generated_for;
    jb_table generated[2];
    // Of the current group.
    jb_group group;
    jb_query query;
    jb_digest expected;
    const char *obstacle;
    jb_arena arena;
} runner;

static const char *explain(runner *r, const char *format, double a, double b) {
    return jb_format(&r->arena, r->error, format, a, b);
}

static void release_tables(runner *r) {
    for (size_t side = 0; side < 2; side++) {
        jb_table_release(&r->generated[side]);
        r->generated[side] = (jb_table){0};
    }
    r->generated_for = NULL;
}

static bool make_tables(runner *r, const jb_case *c, jb_query_text *text) {
    const jb_machine *const machine = r->sweep->machine;
    const jb_workload workload = jb_workload_of(c);
    const double needed = (double)jb_workload_bytes(&workload) * (1 + WORKING_BYTES_PER_INPUT_BYTE);
    r->obstacle = jb_workload_obstacle(&workload);
    if (!r->obstacle && needed > (double)machine->topology.memory_bytes)
        r->obstacle = explain(r, "it needs about %.1f GB of memory, and there is %.1f GB",
                              needed / 1e9, (double)machine->topology.memory_bytes / 1e9);
    if (r->obstacle)
        return true;
    if (!r->generated_for || !jb_cases_share(r->generated_for, c, JB_TABLE_AXES)) {
        release_tables(r);
        JB_TRY(jb_generate(r->generated, &workload, machine->all_cores, r->error));
        r->generated_for = c;
    }
    text->left = &r->generated[JB_LEFT];
    text->right = &r->generated[JB_RIGHT];
    // A cross join has no condition, unless it is given one other than the default.
    return (text->type == JB_CROSS && workload.condition == JB_ON_EQUAL) ||
           (text->on = jb_workload_condition(&workload, &r->arena, r->error));
}

static bool make_query(runner *r, const jb_case *c) {
    const jb_given_tables *const given = r->sweep->given;
    jb_query_text text = {.type = jb_axis_of(c, JB_AXIS_TYPE),
                          .output = jb_axis_of(c, JB_AXIS_OUTPUT)};
    if (given) {
        text.left = &given->tables[JB_LEFT];
        text.right = &given->tables[JB_RIGHT];
        text.on = given->on;
        text.where = given->where;
    } else {
        JB_TRY(make_tables(r, c, &text));
    }
    jb_error problem = {0};
    if (r->obstacle || jb_query_init(&r->query, &text, &problem))
        return true;
    return (r->obstacle = jb_format(&r->arena, r->error, "%s", problem.message));
}

static double pair_count(const jb_query *query) {
    return (double)query->tables[JB_LEFT]->rows * (double)query->tables[JB_RIGHT]->rows;
}

// The reference runs first, so it also tells whether the output would fit.
static bool make_expected(runner *r) {
    const jb_query *const query = &r->query;
    const jb_machine *const machine = r->sweep->machine;
    size_t row_bytes = 0;
    for (size_t i = 0; query->output != JB_OUTPUT_SUM && i < query->column_count; i++) {
        const jb_output_column *const column = &query->columns[i];
        const jb_column *const source = column->sources[jb_source_side(column, true, true)];
        row_bytes += jb_kind_width(source->kind) + (source->valid != NULL);
    }
    const size_t taken = jb_query_input_bytes(query) * (1 + WORKING_BYTES_PER_INPUT_BYTE);
    const size_t memory = machine->topology.memory_bytes / 8 * 7;
    const size_t fitting = row_bytes ? (memory - jb_min(taken, memory)) / row_bytes : SIZE_MAX;
    const size_t most = jb_min(fitting, (size_t)(r->sweep->most_pairs / PAIRS_PER_OUTPUT_ROW));
    if (query->on.count || query->where.count || pair_count(query) <= (double)most)
        JB_TRY(jb_digest_reference(&r->expected, query, true, most, machine->all_cores, r->error));
    if (r->expected.sums && r->expected.rows <= most)
        r->group.expected = &r->expected;
    else
        r->obstacle =
            explain(r,
                    most == fitting ? "over %.3g rows would not fit in memory; try --output sum"
                                    : "over %.3g rows take long to validate; raise --max-pairs",
                    (double)most, 0);
    return !jb_failed(r->error);
}

static const char *obstacle_to(runner *r, const jb_execution *execution) {
    const char *const obstacle = jb_execution_obstacle(execution);
    if (obstacle || jb_strategies[jb_execution_method(execution).strategy].needs_key ||
        pair_count(&r->query) <= r->sweep->most_pairs)
        return obstacle;
    return explain(r, "it would compare %.3g pairs; raise --max-pairs from %.3g",
                   pair_count(&r->query), r->sweep->most_pairs);
}

// Does only as much of the group's preparation as this case turns out to need.
static bool run_case(runner *r, jb_measurement *m) {
    jb_sweep *const sweep = r->sweep;
    if ((m->reason = jb_case_obstacle(sweep->machine, m->of)))
        return true;
    if (!r->group.query && !r->obstacle)
        JB_TRY(make_query(r, m->of));
    if ((m->reason = r->obstacle))
        return true;
    r->group.query = &r->query;
    jb_execution execution = {.query = &r->query, .request = jb_request_of(m->of)};
    JB_TRY(jb_backend_of(sweep->machine, m->of, &execution.backend, r->error));
    if ((m->reason = obstacle_to(r, &execution)))
        return true;
    if (!r->group.expected)
        JB_TRY(make_expected(r));
    if ((m->reason = r->obstacle))
        return true;
    const bool measured =
        jb_measure(m, sweep->machine, &execution, &r->expected, sweep->repetitions, r->error);
    jb_execution_release(&execution);
    if (execution.backend.device)
        jb_device_trim(execution.backend.device);
    if (m->verdict == JB_WRONG)
        jb_print_flags(stderr, "  to repeat it: joinbench run ", m->of, sweep->given);
    return measured;
}

// Saving rewrites the whole file, so as that grows it is done less often.
static bool save_checkpoint(runner *r) {
    const jb_sweep *const sweep = r->sweep;
    const double start = jb_now();
    if (!sweep->checkpoint || !sweep->verdicts[JB_MEASURED] || start < r->next_checkpoint)
        return true;
    JB_TRY(jb_results_save(sweep->results, sweep->checkpoint, r->error));
    r->next_checkpoint = start + MEASURING_PER_SAVING * (jb_now() - start);
    return true;
}

static bool run_group(runner *r, size_t first, size_t count) {
    jb_sweep *const sweep = r->sweep;
    jb_group *const group = &r->group;
    JB_TRY(group->measurements =
               jb_allocate_zeroed(&r->arena, count * sizeof(jb_measurement), r->error));
    // The cases that finished before a failure are still reported.
    for (; group->count < count; group->count++) {
        jb_measurement *const m = &group->measurements[group->count];
        m->of = &sweep->cases->cases[first + group->count];
        m->threads = sweep->machine->topology.cores;
        jb_show_progress(first + group->count, sweep->cases->count,
                         jb_case_flags(m->of, sweep->given).text + 1);
        if (!run_case(r, m)) {
            jb_measurement_release(m);
            break;
        }
        if (m->reason)
            m->verdict = JB_SKIPPED;
        sweep->verdicts[m->verdict]++;
    }
    jb_clear_progress();
    const bool going = jb_results_add(sweep->results, group, r->error) && save_checkpoint(r);
    if (group->count)
        jb_show_group(group);
    return going && !jb_failed(r->error);
}

static void release_group(runner *r) {
    for (size_t i = 0; i < r->group.count; i++)
        jb_measurement_release(&r->group.measurements[i]);
    jb_digest_release(&r->expected);
    jb_query_release(&r->query);
    jb_arena_release(&r->arena);
    r->obstacle = NULL;
}

bool jb_run_sweep(jb_sweep *sweep, jb_error *error) {
    runner r = {.sweep = sweep, .error = error};
    bool going = true;
    for (size_t first = 0, end; going && first < sweep->cases->count; first = end) {
        end = jb_group_end(sweep->cases, first);
        r.group = (jb_group){.given = sweep->given};
        going = run_group(&r, first, end - first);
        release_group(&r);
    }
    release_tables(&r);
    return going;
}
