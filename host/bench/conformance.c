#include "bench/conformance.h"

#include "check/digest.h"

// Larger joins are there for the strategies that partition, and would keep a nested loop too long.
enum { MOST_LOOP_PAIRS = 1 << 27 };

typedef struct {
    jb_machine *machine;
    const jb_awkward *join;
    jb_table tables[2];
    jb_query query;
    jb_digest expected;
    jb_error *error;
} checker;

static bool check_case(checker *k, const jb_case *c, jb_tally *tally) {
    jb_pool *const pool = k->machine->all_cores;
    jb_execution e = {.query = &k->query, .request = jb_request_of(c)};
    if (jb_case_obstacle(k->machine, c))
        return true;
    JB_TRY(jb_backend_of(k->machine, c, &e.backend, k->error));
    if (jb_execution_obstacle(&e) || (!jb_strategies[jb_execution_method(&e).strategy].needs_key &&
                                      k->join->rows[0] * k->join->rows[1] > MOST_LOOP_PAIRS))
        return true;
    if (jb_execution_stage(&e, k->error) && jb_execution_complete(&e, k->error) &&
        jb_result_is_right(e.query, &e.result, &k->expected, pool, k->error)) {
        tally->right++;
    } else if (!jb_failed(k->error)) {
        tally->wrong++;
        fprintf(stderr, "\njoinbench: WRONG RESULT on \"%s\"\n", k->join->name);
        jb_print_mismatch(stderr, e.query, &e.result, &k->expected, pool, k->error);
        fprintf(stderr, "  to repeat it: joinbench verify --seed %zu --output %s%s%s%s\n",
                jb_axis_of(c, JB_AXIS_SEED), jb_value_name(JB_AXIS_OUTPUT, e.query->output),
                jb_describe_case(c, JB_AXIS_TYPE, JB_AXIS_OUTPUT, " --%s %s").text,
                jb_describe_case(c, JB_QUERY_AXES, JB_AXES, " --%s %s").text,
                jb_strategies[jb_axis_of(c, JB_AXIS_STRATEGY)].flags);
    }
    jb_execution_release(&e);
    return !jb_failed(k->error);
}

// Cases that share a seed, a type and an output.
static bool check_group(checker *k, const jb_case *cases, size_t count, jb_tally *tallies) {
    const size_t seed = jb_axis_of(cases, JB_AXIS_SEED);
    const jb_query_text text = {.left = &k->tables[JB_LEFT],
                                .right = &k->tables[JB_RIGHT],
                                .type = jb_axis_of(cases, JB_AXIS_TYPE),
                                .on = k->join->on,
                                .where = k->join->where,
                                .output = jb_axis_of(cases, JB_AXIS_OUTPUT),
                                // Both, in turn: without keys a side may carry its payload itself.
                                .with_keys = (seed + jb_axis_of(cases, JB_AXIS_TYPE)) % 3 == 0};
    JB_TRY(jb_make_awkward(k->tables, k->join, seed, k->error));
    if (!jb_query_init(&k->query, &text, &(jb_error){0}))
        return true; // not every condition suits every type
    JB_TRY(jb_digest_reference(&k->expected, &k->query, true, UINT64_MAX, k->machine->all_cores,
                               k->error));
    for (size_t i = 0; i < count; i++)
        JB_TRY(check_case(k, &cases[i], &tallies[i]));
    return true;
}

bool jb_check_awkward(jb_machine *machine, const jb_cases *cases, const jb_awkward *join,
                      jb_tally *tallies, jb_error *error) {
    bool checked = true;
    for (size_t first = 0, end; checked && first < cases->count; first = end) {
        end = jb_group_end(cases, first);
        checker k = {.machine = machine, .join = join, .error = error};
        checked = check_group(&k, cases->cases + first, end - first, tallies + first);
        jb_digest_release(&k.expected);
        jb_query_release(&k.query);
        jb_table_release(&k.tables[JB_LEFT]);
        jb_table_release(&k.tables[JB_RIGHT]);
    }
    return checked;
}
