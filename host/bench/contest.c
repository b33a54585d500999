#include "bench/contest.h"

#include <string.h>

#include "bench/display.h"

// Where a key makes a nested loop hopeless, it gets only a moment.
static const double MOST_KEYED_PAIRS = 0x1p28;

// The output must fit this share of the memory, at this many bytes for each value.
enum { MEMORY_SHARE = 2, VALUE_BYTES = 9 };

static void find_hint(jb_entrant *entrant, const jb_query *query, jb_spark_settings settings) {
    jb_query copy;
    query = jb_spark_simplify(&copy, query);
    for (jb_hint hint = JB_HINT_BROADCAST; hint < JB_USER_HINTS; hint++) {
        static const jb_strategy asked[JB_USER_HINTS][2] = {
            [JB_HINT_BROADCAST] = {JB_BROADCAST_HASH, JB_NESTED_LOOP},
            [JB_HINT_MERGE] = {JB_SORT_MERGE},
            [JB_HINT_SHUFFLE_HASH] = {JB_SHUFFLE_HASH},
            [JB_HINT_REPLICATE] = {JB_CARTESIAN}};
        const jb_method *const method = &entrant->chosen;
        settings.hints[method->build] = hint;
        settings.hints[jb_other(method->build)] = JB_HINT_NONE;
        jb_spark_decision d;
        jb_spark_decide(&d, query, &settings, NULL, NULL);
        if ((asked[hint][0] == method->strategy || asked[hint][1] == method->strategy) &&
            d.first.strategy == method->strategy && d.first.build != jb_other(method->build))
            memcpy(entrant->hints, settings.hints, sizeof settings.hints);
    }
}

static void enter(jb_contest *contest, const jb_case *c, jb_strategy strategy, size_t build) {
    jb_entrant *const entrant = &contest->entrants[contest->count];
    *entrant = (jb_entrant){.of = *c};
    entrant->of.values[JB_AXIS_STRATEGY] = strategy;
    entrant->of.values[JB_AXIS_BUILD] = (double)build;
    entrant->of.values[JB_AXIS_FILTER] = build == JB_BUILD_AUTO ? JB_FILTER_AUTO : JB_FILTER_NONE;
    entrant->chosen = jb_request_of(&entrant->of).method;
    if (jb_method_obstacle(&entrant->chosen, contest->query))
        return;
    if (build != JB_BUILD_AUTO)
        find_hint(entrant, contest->query, c->spark);
    contest->count++;
}

static bool is_keyed(const jb_query *query) {
    return !jb_method_obstacle(&(jb_method){.strategy = JB_SORT_MERGE}, query);
}

static double most_pairs(const jb_contest *contest, bool named) {
    return contest->most_pairs                 ? contest->most_pairs
           : named && is_keyed(contest->query) ? MOST_KEYED_PAIRS
                                               : JB_DEFAULT_MOST_PAIRS;
}

static bool compares_too_many(const jb_contest *contest, bool named) {
    return jb_pair_count(contest->query) > most_pairs(contest, named);
}

static bool time_entrant(jb_contest *contest, size_t index, const jb_digest *expected,
                         jb_error *error) {
    jb_entrant *const entrant = &contest->entrants[index];
    jb_execution e = {.query = contest->query, .request = jb_request_of(&entrant->of)};
    JB_TRY(jb_backend_of(contest->machine, &entrant->of, &e.backend, error));
    const char *const obstacle = jb_execution_obstacle(&e);
    if (obstacle)
        return JB_FAIL(error, "%s", obstacle);
    entrant->chosen = jb_execution_method(&e);
    if (jb_strategies[entrant->chosen.strategy].compares_all &&
        compares_too_many(contest, index >= JB_NAMED_ENTRANTS))
        return true;
    jb_show_progress(index, contest->count, jb_strategies[e.request.method.strategy].name);
    jb_measurement m = {.of = &entrant->of};
    jb_measure(&m, contest->machine, &e, expected,
               &(jb_repeating){.repetitions = contest->repetitions}, error);
    jb_clear_progress();
    entrant->chosen = m.chosen;
    entrant->seconds = m.median_seconds;
    contest->wrong = m.verdict == JB_WRONG;
    jb_measurement_release(&m);
    jb_execution_release(&e);
    return !jb_failed(error) &&
           (!contest->wrong ||
            JB_FAIL(error, "%s gave a wrong result", jb_strategies[entrant->chosen.strategy].name));
}

static bool make_expected(const jb_contest *contest, jb_digest *expected, jb_error *error) {
    const jb_query *const query = contest->query;
    const jb_execution automatic = {.query = query,
                                    .request = {.any_build = true},
                                    .backend = {.pool = contest->machine->all_cores}};
    if (jb_strategies[jb_execution_method(&automatic).strategy].compares_all &&
        compares_too_many(contest, false))
        return JB_FAIL(error, "every strategy would compare too many pairs; raise --max-pairs");
    const size_t fitting = query->output == JB_OUTPUT_SUM ? SIZE_MAX
                                                          : jb_memory_room() / MEMORY_SHARE /
                                                                (VALUE_BYTES * query->column_count);
    const size_t most =
        jb_min(fitting, (size_t)(most_pairs(contest, false) / JB_PAIRS_PER_OUTPUT_ROW));
    return jb_digest_reference(expected, query, true, most, contest->machine->all_cores, error) &&
           (expected->rows <= most ||
            JB_FAIL(error, "the join gives over %zu rows; %s", most,
                    most == fitting ? "try --output sum" : "raise --max-pairs"));
}

bool jb_run_contest(jb_contest *contest, const jb_case *c, jb_error *error) {
    enter(contest, c, JB_STRATEGY_SPARK, JB_BUILD_AUTO);
    enter(contest, c, JB_STRATEGY_AUTO, JB_BUILD_AUTO);
    for (jb_strategy strategy = JB_BROADCAST_HASH; strategy <= JB_RANGE_JOIN; strategy++)
        for (size_t build = JB_BUILD_LEFT; build <= JB_BUILD_RIGHT; build++)
            enter(contest, c, strategy, build);
    jb_digest expected = {0};
    bool going = make_expected(contest, &expected, error);
    for (size_t i = 0; going && i < contest->count; i++)
        going = time_entrant(contest, i, &expected, error);
    jb_digest_release(&expected);
    return going;
}

const jb_entrant *jb_fastest(const jb_contest *contest, bool hinted) {
    const jb_entrant *fastest = NULL;
    for (const jb_entrant *e = contest->entrants; e < contest->entrants + contest->count; e++)
        if (e->seconds > 0 && (!hinted || e->hints[JB_LEFT] || e->hints[JB_RIGHT]) &&
            (!fastest || e->seconds < fastest->seconds))
            fastest = e;
    return fastest;
}
