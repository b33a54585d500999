#include "plan/choose.h"

enum {
    // A table of 32 bytes a key, in this share of L3, is probed faster than a side is partitioned.
    TABLE_BYTES_PER_ROW = 32,
    L3_SHARE = 4,
    // A nested loop's vectors run along the build side, which wants at least this many rows.
    SHORTEST_LOOP = 512,
};

static jb_strategy choose_strategy(const jb_query *query, jb_side build,
                                   const jb_topology *topology) {
    jb_terms terms;
    jb_place_terms(&terms, query);
    if (!terms.keys.count)
        return JB_NESTED_LOOP;
    const size_t table_bytes = query->tables[build]->rows * TABLE_BYTES_PER_ROW;
    return table_bytes <= topology->l3_bytes / L3_SHARE ? JB_BROADCAST_HASH : JB_SHUFFLE_HASH;
}

jb_method jb_choose_method(const jb_request *request, const jb_query *query,
                           const jb_topology *topology) {
    jb_method method = request->method;
    const jb_side smaller =
        query->tables[JB_LEFT]->rows < query->tables[JB_RIGHT]->rows ? JB_LEFT : JB_RIGHT;
    if (request->any_build)
        method.build = smaller;
    if (method.strategy == JB_STRATEGY_AUTO)
        method.strategy = choose_strategy(query, method.build, topology);
    if (request->any_build && !jb_strategies[method.strategy].needs_key &&
        query->tables[smaller]->rows < SHORTEST_LOOP)
        method.build = jb_other(smaller);
    return method;
}
