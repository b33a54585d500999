#include "plan/choose.h"

#include <math.h>

#include "plan/cost.h"

enum {
    // A nested loop's vectors run along the build side, which wants at least this many rows.
    SHORTEST_LOOP = 512,
    // A device's hash table, and the least ratio of probe rows to build rows for a filter there.
    TABLE_BYTES_PER_ROW = 32,
    FILTERED_SIZE_RATIO = 4,
    // On a CPU device, trying a filter costs nothing beside this many probe rows for each build
    // row.
    FREE_TRIAL_RATIO = 256,
    FREE_TRIAL_ROWS = 1 << 20,
};

// Nanoseconds on one core: a pair in a nested loop, one that faces the residual of a hash join,
// and a row that a range join sorts or looks up.
static const double LOOP_PAIR = 0.1, RESIDUAL_PAIR = 3, RANGE_ROW = 40;

// A filter that is dropped was made for nothing, so one is planned only with room for error.
static const double MOST_MATCHING = 0.8 * JB_MOST_PASSING;

static jb_side smaller_side(const jb_query *query) {
    return query->tables[JB_LEFT]->rows < query->tables[JB_RIGHT]->rows ? JB_LEFT : JB_RIGHT;
}

static double rows_of(const jb_query *query, jb_side side) {
    return (double)query->tables[side]->rows;
}

// An interval that is open at one end may leave a good part of the pairs to be compared.
static double range_cost(const jb_query *query, const jb_terms *terms, jb_side build, double pairs,
                         size_t threads) {
    const jb_bounds bounds = jb_count_bounds(&terms->residual, build);
    const double rows = rows_of(query, build) * (double)threads + rows_of(query, jb_other(build));
    return bounds.tests ? RANGE_ROW * rows * (1 + !!terms->keys.count) +
                              !bounds.closed * LOOP_PAIR * pairs / 4
                        : INFINITY;
}

// Whether the search alone tells which rows of the sorted side have a match.
static bool search_decides(const jb_terms *terms, jb_side build) {
    const jb_bounds bounds = jb_count_bounds(&terms->residual, build);
    return bounds.tests == 1 && terms->residual.count == 1 + bounds.closed && !terms->keys.count &&
           terms->residual.terms[0].domain != JB_TEXT;
}

// Where one match is enough, a probe row leaves at its first, but a sorted row may meet them all.
static jb_side side_to_sort(const jb_request *request, const jb_query *query, const jb_terms *terms,
                            double pairs, size_t threads, bool on_device) {
    if (!request->any_build)
        return request->method.build;
    if (!jb_types[query->type].emits.pairs && (on_device || !search_decides(terms, JB_LEFT)))
        return JB_RIGHT;
    return range_cost(query, terms, JB_RIGHT, pairs, threads) <=
                   range_cost(query, terms, JB_LEFT, pairs, threads)
               ? JB_RIGHT
               : JB_LEFT;
}

static void choose_unkeyed(jb_method *method, const jb_request *request, const jb_query *query,
                           const jb_terms *terms, size_t threads, bool on_device) {
    const double pairs = rows_of(query, JB_LEFT) * rows_of(query, JB_RIGHT);
    const jb_side smaller = smaller_side(query),
                  sorted = side_to_sort(request, query, terms, pairs, threads, on_device);
    if (method->strategy == JB_STRATEGY_AUTO)
        method->strategy = range_cost(query, terms, sorted, pairs, threads) < LOOP_PAIR * pairs
                               ? JB_RANGE_JOIN
                               : JB_NESTED_LOOP;
    if (!request->any_build)
        return;
    if (method->strategy == JB_RANGE_JOIN)
        method->build = sorted;
    else if (on_device && !jb_types[query->type].emits.pairs)
        method->build = JB_RIGHT;
    else if (!on_device && query->tables[smaller]->rows < SHORTEST_LOOP)
        method->build = jb_other(smaller);
}

// The host may not look at a device's input, so the device tries the filter out.
static bool is_worth_a_trial(const jb_query *query, const jb_terms *terms, jb_side build,
                             size_t l3_bytes, const jb_device_info *device) {
    const size_t build_rows = query->tables[build]->rows;
    const size_t probe_rows = query->tables[jb_other(build)]->rows;
    const bool cheap =
        device->is_cpu && probe_rows >= jb_max(build_rows * FREE_TRIAL_RATIO, FREE_TRIAL_ROWS);
    return (cheap || build_rows * TABLE_BYTES_PER_ROW > l3_bytes) && build_rows <= l3_bytes / 4 &&
           build_rows * FILTERED_SIZE_RATIO <= probe_rows && jb_keys_are_plain(&terms->keys);
}

static jb_method choose_by_rule(const jb_request *request, const jb_query *query,
                                const jb_terms *terms, jb_pool *pool,
                                const jb_device_info *device) {
    const size_t l3_bytes = jb_pool_topology(pool)->l3_bytes;
    jb_method method = request->method;
    if (request->any_build)
        method.build = smaller_side(query);
    const bool large = query->tables[method.build]->rows * TABLE_BYTES_PER_ROW > l3_bytes;
    // No GPU has been measured, and its memory serves random reads far better than a CPU's. A
    // device partitions no records, so columns that it reads by row number had better stay in
    // order.
    const bool partitions =
        !device || (device->is_cpu && !jb_fetched_bytes(query, terms, jb_other(method.build)));
    if (method.strategy == JB_STRATEGY_AUTO && terms->keys.count)
        method.strategy = large && partitions ? JB_SHUFFLE_HASH : JB_BROADCAST_HASH;
    if (!jb_strategies[method.strategy].needs_key) {
        choose_unkeyed(&method, request, query, terms, jb_pool_threads(pool), device);
    } else if (device && request->any_filter &&
               is_worth_a_trial(query, terms, method.build, l3_bytes, device)) {
        method.filter = JB_FILTER_BLOOM;
        method.filter_on_trial = true;
    }
    return method;
}

jb_method jb_choose_method(const jb_request *request, const jb_query *query, jb_pool *pool,
                           const jb_device_info *device) {
    jb_terms terms;
    jb_place_terms(&terms, query);
    return choose_by_rule(request, query, &terms, pool, device);
}

typedef struct {
    jb_method method;
    jb_cost cost;
} candidate;

// The cheapest method that the request allows, of any strategy but `excluded`.
static candidate cheapest(const jb_request *request, const jb_situation *situation,
                          jb_strategy excluded) {
    candidate best = {.cost.seconds = INFINITY};
    jb_method method = request->method;
    for (method.strategy = JB_BROADCAST_HASH; method.strategy <= JB_SORT_MERGE; method.strategy++)
        for (method.filter = 0; method.filter < JB_FILTERS; method.filter++)
            for (size_t side = 2; side-- > 0;) {
                method.build = (jb_side)side;
                const bool futile = method.filter != JB_FILTER_NONE &&
                                    situation->sides[jb_other(method.build)].match > MOST_MATCHING;
                if (method.strategy == excluded ||
                    (request->any_filter ? futile : method.filter != request->method.filter) ||
                    (!request->any_build && method.build != request->method.build))
                    continue;
                const jb_cost cost = jb_cost_of(&method, situation);
                if (cost.seconds < best.cost.seconds)
                    best = (candidate){method, cost};
            }
    return best;
}

static void explain_costs(jb_passage *why, const candidate *best, const jb_request *request,
                          const jb_situation *situation) {
    const jb_side build = best->method.build, probe = jb_other(build);
    const jb_traits *const built = &situation->sides[build], *const probed =
                                                                 &situation->sides[probe];
    const candidate next = cheapest(request, situation, best->method.strategy);
    jb_say(why,
           "The %s side has about %.0f rows to build, with %.0f %s keys. One table of them takes "
           "%s, and L2 has %s. ",
           jb_side_name(build), built->rows, built->keys, best->cost.direct ? "dense" : "sparse",
           jb_spell_size(best->cost.table_bytes).text,
           jb_spell_size((double)situation->topology->l2_bytes).text);
    if (built->sorted && probed->sorted)
        jb_say(why, "Both sides are sorted. ");
    else if (probed->cold < 0.5)
        jb_say(why, "%.0f%% of the probe rows have keys that stay in cache. ",
               100 * (1 - probed->cold));
    jb_say(why, "About %.0f%% of the probe rows match, %s. ", 100 * probed->match,
           best->method.filter != JB_FILTER_NONE ? "so a filter pays"
                                                 : "and a filter would not pay");
    jb_say(
        why,
        "The next best strategy, %s, is estimated to take %.1f times as long to find the matches.",
        jb_strategies[next.method.strategy].name,
        best->cost.seconds > 0 ? next.cost.seconds / best->cost.seconds : 1);
}

// Few keys with an inequality beside them leave the residual most of the work.
static bool choose_range(jb_method *method, const jb_request *request, const jb_query *query,
                         const jb_terms *terms, double pairs, size_t threads) {
    const jb_side sorted = side_to_sort(request, query, terms, pairs, threads, false);
    const bool cheaper = request->method.filter == JB_FILTER_NONE &&
                         range_cost(query, terms, sorted, pairs, threads) < RESIDUAL_PAIR * pairs;
    if (cheaper)
        *method = (jb_method){.strategy = JB_RANGE_JOIN, .build = sorted};
    return cheaper;
}

static void explain_rule(jb_passage *why, const jb_method *method) {
    if (method->strategy == JB_RANGE_JOIN)
        jb_say(why,
               "An inequality lets each row search the sorted %s side, which costs less than "
               "comparing the pairs.",
               jb_side_name(method->build));
    else if (method->strategy == JB_NESTED_LOOP)
        jb_say(why, "There is no equality, and sorting for a range join would not pay, so every "
                    "pair is compared.");
    else
        jb_say(why,
               "A device builds the smaller side. It partitions only if it is a CPU, the table "
               "exceeds L3, and the other side has one column to carry.%s",
               method->filter_on_trial
                   ? " It tries a Bloom filter on some rows, and drops it if many pass."
                   : "");
}

bool jb_choose(jb_method *method, jb_passage *why, const jb_request *request, const jb_query *query,
               jb_pool *pool, jb_isa isa, const jb_device_info *device, jb_error *error) {
    jb_terms terms;
    jb_place_terms(&terms, query);
    *method = choose_by_rule(request, query, &terms, pool, device);
    if (device || request->method.strategy != JB_STRATEGY_AUTO ||
        !jb_strategies[method->strategy].needs_key) {
        if (why)
            explain_rule(why, method);
        return true;
    }
    jb_situation situation;
    JB_TRY(jb_assess(&situation, query, &terms, pool, isa, error));
    const candidate best = cheapest(request, &situation, JB_STRATEGY_AUTO);
    *method = best.method;
    method->filter_on_trial = request->any_filter;
    const bool ranged =
        choose_range(method, request, query, &terms, best.cost.pairs, situation.threads);
    if (why && ranged)
        explain_rule(why, method);
    else if (why)
        explain_costs(why, &best, request, &situation);
    return true;
}
