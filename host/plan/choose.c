#include "plan/choose.h"

#include "join/cpu/cpu.h"
#include "join/keys.h"

enum {
    // A table of 32 bytes a key, in this share of L3, is probed faster than a side is partitioned.
    // OpenCL partitions more slowly, so on a CPU device the table may fill all of L3.
    TABLE_BYTES_PER_ROW = 32,
    L3_SHARE = 4,
    // A nested loop's vectors run along the build side, which wants at least this many rows.
    SHORTEST_LOOP = 512,
    // A filter repays its making when the probe side is this many times the build side, and at most
    // this many of SAMPLE_ROWS probe rows match.
    FILTERED_SIZE_RATIO = 4,
    SAMPLE_ROWS = 256,
    MOST_MATCHING_SAMPLES = 64,
};

static jb_strategy choose_strategy(const jb_query *query, jb_side build,
                                   const jb_topology *topology, const jb_device_info *device) {
    jb_terms terms;
    jb_place_terms(&terms, query);
    if (!terms.keys.count)
        return JB_NESTED_LOOP;
    // No GPU has been measured, and its memory serves random reads far better than a CPU's.
    if (device && !device->is_cpu)
        return JB_BROADCAST_HASH;
    const size_t table_bytes = query->tables[build]->rows * TABLE_BYTES_PER_ROW;
    return table_bytes <= topology->l3_bytes / (device ? 1 : L3_SHARE) ? JB_BROADCAST_HASH
                                                                       : JB_SHUFFLE_HASH;
}

jb_method jb_choose_method(const jb_request *request, const jb_query *query,
                           const jb_topology *topology, const jb_device_info *device) {
    jb_method method = request->method;
    const jb_side smaller =
        query->tables[JB_LEFT]->rows < query->tables[JB_RIGHT]->rows ? JB_LEFT : JB_RIGHT;
    if (request->any_build)
        method.build = smaller;
    if (method.strategy == JB_STRATEGY_AUTO)
        method.strategy = choose_strategy(query, method.build, topology, device);
    if (!request->any_build || jb_strategies[method.strategy].needs_key)
        return method;
    // In a device's loop, only a probe row can leave at its first match.
    if (device && !jb_types[query->type].emits.pairs)
        method.build = JB_RIGHT;
    else if (!device && query->tables[smaller]->rows < SHORTEST_LOOP)
        method.build = jb_other(smaller);
    return method;
}

// How many of some evenly spaced probe keys the build side has: a semi join that builds the sample.
static bool count_sample_matches(jb_term key, const jb_method *method, const jb_query *query,
                                 jb_pool *pool, jb_isa isa, size_t *matches, jb_error *error) {
    const jb_side probe = jb_other(method->build);
    int64_t keys[SAMPLE_ROWS];
    for (size_t i = 0; i < SAMPLE_ROWS; i++)
        keys[i] =
            jb_integer_at(key.operands[probe].column, i * query->tables[probe]->rows / SAMPLE_ROWS);
    const jb_column sample = {.kind = JB_INT64, .values = keys};
    key.operands[JB_RIGHT] =
        (jb_operand){.side = JB_RIGHT, .column = key.operands[method->build].column};
    key.operands[JB_LEFT] = (jb_operand){.side = JB_LEFT, .column = &sample};
    const jb_query semi = {
        .tables = {&(jb_table){.rows = SAMPLE_ROWS}, query->tables[method->build]},
        .type = JB_SEMI,
        .on = {1, {key}},
        .output = JB_OUTPUT_SUM};
    jb_result result;
    const bool counted =
        jb_result_init(&result, &semi, error) &&
        jb_cpu_join(&semi, &(jb_method){.strategy = JB_BROADCAST_HASH, .build = JB_LEFT}, pool, isa,
                    &result, &(jb_profile){0}, error);
    *matches = result.rows;
    jb_result_release(&result);
    return counted;
}

bool jb_choose_filter(jb_method *method, const jb_query *query, jb_pool *pool, jb_isa isa,
                      bool on_device, jb_error *error) {
    const size_t build_rows = query->tables[method->build]->rows;
    const size_t cache_bytes = jb_pool_topology(pool)->l3_bytes / L3_SHARE;
    jb_terms terms;
    jb_place_terms(&terms, query);
    // The filter, at a byte for each key, must stay in a cache that the table would not.
    if (!jb_keys_are_plain(&terms.keys) || build_rows > cache_bytes ||
        build_rows * TABLE_BYTES_PER_ROW <= cache_bytes * (on_device ? L3_SHARE : 1) ||
        build_rows * FILTERED_SIZE_RATIO > query->tables[jb_other(method->build)]->rows)
        return true;
    size_t matches = 0;
    JB_TRY(on_device ||
           count_sample_matches(terms.keys.terms[0], method, query, pool, isa, &matches, error));
    if (matches <= MOST_MATCHING_SAMPLES) {
        method->filter = JB_FILTER_BLOOM;
        method->filter_on_trial = on_device;
    }
    return true;
}

// Stand-in.
bool jb_choose(jb_method *method, jb_reason *why, const jb_request *request, const jb_query *query,
               jb_pool *pool, jb_isa isa, const jb_device_info *device, jb_error *error) {
    *method = jb_choose_method(request, query, jb_pool_topology(pool), device);
    if (why)
        *why = (jb_reason){"It goes by the sizes of the tables and of the caches."};
    return !request->any_filter || query->tables[JB_LEFT]->stated_bytes ||
           jb_choose_filter(method, query, pool, isa, device, error);
}
