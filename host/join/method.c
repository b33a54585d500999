#include "join/method.h"

jb_strategy_info jb_strategies[] = {
    [JB_STRATEGY_AUTO] = {.name = "auto"},
    [JB_BROADCAST_HASH] = {.name = "broadcast-hash", .needs_key = true},
    [JB_SHUFFLE_HASH] = {.name = "shuffle-hash", .needs_key = true},
    [JB_SORT_MERGE] = {.name = "sort-merge", .needs_key = true},
    [JB_NESTED_LOOP] = {.name = "nested-loop", .compares_all = true},
    [JB_CARTESIAN] = {.name = "cartesian", .pairs_only = true, .compares_all = true},
    [JB_RANGE_JOIN] = {.name = "range"},
    [JB_STRATEGY_SPARK] = {.name = "spark"},
};

const char *const jb_phase_names[JB_PHASES] = {"upload",   "prepare", "filter", "partition",
                                               "sort",     "build",   "probe",  "finish",
                                               "download", "exchange"};

const char *jb_method_obstacle(const jb_method *method, const jb_query *query) {
    const jb_strategy_info *const strategy = &jb_strategies[method->strategy];
    const jb_emits *const emits = &jb_types[query->type].emits;
    jb_terms terms;
    jb_place_terms(&terms, query);
    if (strategy->needs_key && !terms.keys.count)
        return "hash and sort-merge joins need an equality between the tables";
    if (strategy->pairs_only && jb_emits_any_singles(emits))
        return "cartesian runs only inner and cross joins";
    if (method->strategy == JB_RANGE_JOIN && !jb_count_bounds(&terms.residual, method->build).tests)
        return "a range join needs one of < <= > >= between the tables";
    if (method->filter != JB_FILTER_NONE && !strategy->needs_key)
        return "a runtime filter needs a hash or sort-merge join";
    return NULL;
}
