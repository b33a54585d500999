#include "plan/cost.h"

#include <math.h>

#include "join/cpu/dense.h"
#include "join/cpu/filter.h"
#include "join/cpu/index.h"

// Nanoseconds on one core, fitted by least squares to random workloads on the machine of
// docs/performance.md. Only their ratios matter.
static const double prices[JB_WORK_KINDS] = {
    [JB_WORK_BLOOM_ADD] = 0.88,   [JB_WORK_BLOOM_TEST] = 0.42, [JB_WORK_SELECT] = 0.4,
    [JB_WORK_MOVE_ROW] = 0.16,    [JB_WORK_MOVE_BYTE] = 0.1,   [JB_WORK_MOVE_RECORD] = 1.3,
    [JB_WORK_HASH_INSERT] = 1.3,  [JB_WORK_HASH_FIND] = 0.23,  [JB_WORK_DIRECT_INSERT] = 0.64,
    [JB_WORK_DIRECT_FIND] = 0.4,  [JB_WORK_GROUP] = 4.2,       [JB_WORK_RUN] = 0.74,
    [JB_WORK_MARK] = 0.89,        [JB_WORK_SORT] = 3.3,        [JB_WORK_SORTED_INSERT] = 0.59,
    [JB_WORK_MERGE] = 0.77,       [JB_WORK_PAST_L1] = 0.12,    [JB_WORK_PAST_L2] = 0.63,
    [JB_WORK_PAST_L3] = 2.3,      [JB_WORK_READ_BYTE] = 0.011, [JB_WORK_HASH_MISS] = 0.77,
    [JB_WORK_CHECK_ORDER] = 0.12, [JB_WORK_START] = 92,
};

// A share of the rows that a Bloom filter passes for nothing.
static const double FALSE_POSITIVES = 0.03;

// The work of one method, as it is added up.
typedef struct {
    const jb_situation *in;
    const jb_traits *build, *probe;
    jb_layout layout;
    double probes, hits, pairs;
    bool runs; // the build side's keys repeat, and all their rows are needed
    double *work;
} tally;

typedef struct {
    bool direct;
    double bytes;
} table;

// Accesses at random in so many bytes.
static void add_accesses(const tally *t, double count, double bytes) {
    const jb_topology *const caches = t->in->topology;
    t->work[JB_WORK_PAST_L1] += count * fmax(1 - (double)caches->l1_bytes / fmax(bytes, 1), 0);
    t->work[JB_WORK_PAST_L2] += count * fmax(1 - (double)caches->l2_bytes / fmax(bytes, 1), 0);
    t->work[JB_WORK_PAST_L3] += count * fmax(1 - (double)jb_l3_share(caches) / fmax(bytes, 1), 0);
}

static void add_partitioning(const tally *t, double rows, double fetched) {
    t->work[JB_WORK_START]++;
    t->work[JB_WORK_MOVE_ROW] += rows;
    t->work[JB_WORK_MOVE_BYTE] +=
        rows * ((double)t->layout.width + (fetched ? fetched : (double)t->layout.width));
    t->work[JB_WORK_MOVE_RECORD] += fetched ? rows : 0;
}

static table table_of(const tally *t, jb_find need) {
    const size_t slots = jb_direct_slots(t->build->range, (size_t)t->build->rows, t->layout.width,
                                         need, t->in->topology->l2_bytes);
    return (table){
        slots, (double)(slots ? jb_direct_bytes(slots, t->layout.width, need)
                              : jb_hashed_bytes((size_t)t->build->keys, t->layout.width, need))};
}

static void add_inserts(const tally *t, table into, jb_find need, double times) {
    const double rows = t->build->rows * times;
    t->work[into.direct ? JB_WORK_DIRECT_INSERT : JB_WORK_HASH_INSERT] += rows;
    t->work[JB_WORK_GROUP] += t->runs && need != JB_FIND_HITS ? rows / (1 + into.direct) : 0;
}

// One table for all threads. A small one is built by one of them, while the others wait. Returns
// whether the rows were partitioned for it.
static bool add_shared_table(const tally *t, table shared, jb_find need, double fetched) {
    const double sized =
        shared.direct
            ? fmax(shared.bytes, (need != JB_FIND_HITS) * t->build->rows * (double)t->layout.width)
            : shared.bytes * t->build->rows / t->build->keys;
    const bool serial = sized <= JB_MOST_SERIAL_REGIONS * (double)t->in->topology->l2_bytes / 2;
    const double times = serial ? (double)t->in->threads : 1;
    add_inserts(t, shared, need, times);
    if (serial) {
        add_accesses(t, t->build->rows * t->build->cold, sized);
    } else {
        add_partitioning(t, t->build->rows, fetched);
        add_accesses(t, shared.bytes / JB_CACHE_LINE, shared.bytes);
    }
    return !serial;
}

static void add_lookups(const tally *t, table in, double count) {
    t->work[in.direct ? JB_WORK_DIRECT_FIND : JB_WORK_HASH_FIND] += count;
    t->work[JB_WORK_HASH_MISS] += in.direct ? 0 : count - t->hits;
    add_accesses(t, in.direct && t->probe->sorted ? 0 : count * t->probe->cold, in.bytes);
}

static void add_filter(tally *t, jb_filter filter, bool preserved) {
    t->work[JB_WORK_START]++;
    if (filter == JB_FILTER_BLOOM) {
        const double bytes =
            4.0 * jb_filter_blocks(t->in->topology, (size_t)t->build->rows, (size_t)t->probes);
        t->work[JB_WORK_BLOOM_ADD] += t->build->rows;
        t->work[JB_WORK_BLOOM_TEST] += t->probes;
        add_accesses(t, t->build->rows * t->build->cold + t->probes * t->probe->cold, bytes);
    } else {
        add_shared_table(t, table_of(t, JB_FIND_HITS), JB_FIND_HITS, 0);
        add_lookups(t, table_of(t, JB_FIND_HITS), t->probes);
    }
    t->probes = t->hits + (filter == JB_FILTER_BLOOM) * FALSE_POSITIVES * (t->probes - t->hits);
    t->work[JB_WORK_SELECT] += t->probes;
    // A cache line is read if any of its rows passes.
    const double passing = t->probes / fmax(t->probe->rows, 1);
    t->work[JB_WORK_READ_BYTE] *=
        preserved ? 1 : 1 - pow(1 - passing, t->probe->sorted ? 1 : JB_CACHE_LINE / 8.0);
}

// The table, the runs and the rows that are fetched all compete for the same caches.
static void add_broadcast_hash(const tally *t) {
    table shared = table_of(t, t->layout.need);
    const double fetched = t->layout.fetched[0], cold = t->probe->cold;
    const bool records = add_shared_table(t, shared, t->layout.need, fetched) && fetched;
    const bool in_order = t->probe->sorted && t->build->sorted;
    shared.bytes += t->build->rows * (fetched + (t->runs + records) * (double)t->layout.width);
    add_lookups(t, shared, t->probes);
    const double lines = records ? 1 + fetched / JB_CACHE_LINE : !in_order * fetched / 8;
    add_accesses(t, (t->runs * t->hits + t->pairs * lines) * cold, shared.bytes);
}

static void add_shuffle_hash(const tally *t) {
    const table whole = table_of(t, t->layout.need),
                part = {whole.direct, fmin(whole.bytes, (double)t->in->topology->l2_bytes / 2)};
    add_partitioning(t, t->build->rows, t->layout.fetched[0]);
    add_partitioning(t, t->probes, t->layout.fetched[1]);
    add_inserts(t, part, t->layout.need, 1);
    add_lookups(t, part, t->probes);
}

static void add_sort_merge(const tally *t) {
    const double rows[] = {t->build->rows, t->probes};
    const bool sorted[] = {t->build->sorted, t->probe->sorted};
    for (size_t i = 0; i < 2; i++) {
        if (!sorted[i])
            add_partitioning(t, rows[i], t->layout.fetched[i]);
        t->work[JB_WORK_SORT] += sorted[i] ? 0 : rows[i];
        t->work[JB_WORK_CHECK_ORDER] += sorted[i] ? (i ? t->probe : t->build)->rows : 0;
    }
    t->work[JB_WORK_START] += 2;
    t->work[JB_WORK_SORTED_INSERT] += t->build->rows * (1 + t->runs);
    t->work[JB_WORK_MERGE] += t->probes;
}

static jb_layout lay_out(const jb_situation *in, jb_terms *terms, jb_side build) {
    const jb_query *const query = in->query;
    const size_t residual_count = terms->residual.count;
    jb_recheck_keys(terms, in->sides[build].packed);
    jb_layout layout = {.rechecks = terms->residual.count,
                        .width =
                            jb_max(in->sides[JB_LEFT].key_width, in->sides[JB_RIGHT].key_width)};
    const jb_duties duties = jb_duties_of(query, terms, (bool[]){true, true}, false);
    const jb_emits *const emits = &jb_types[query->type].emits;
    layout.first_settles = !residual_count && !emits->pairs && !jb_emits_singles(emits, build);
    layout.need = jb_need_for(&duties.wanted, build);
    for (size_t i = 0; i < 2; i++) {
        const jb_side side = i ? jb_other(build) : build;
        const jb_column *const payload = duties.cargo[side].payload;
        layout.fetched[i] = (double)jb_fetched_bytes(query, terms, side);
        const size_t carried = payload ? jb_kind_width(payload->kind) : 0;
        layout.width = jb_max(layout.width, carried);
        layout.probe_bytes = layout.fetched[i] + (double)carried;
    }
    terms->residual.count = residual_count;
    return layout;
}

bool jb_assess(jb_situation *situation, const jb_query *query, jb_terms *terms, jb_pool *pool,
               jb_isa isa, jb_error *error) {
    *situation = (jb_situation){
        .query = query, .topology = jb_pool_topology(pool), .threads = jb_pool_threads(pool)};
    JB_TRY(jb_sample(situation->sides, query, terms, pool, isa, error));
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        situation->layouts[side] = lay_out(situation, terms, side);
    return true;
}

static tally start_tally(const jb_situation *in, jb_side build, double *work) {
    tally t = {.in = in,
               .build = &in->sides[build],
               .probe = &in->sides[jb_other(build)],
               .layout = in->layouts[build],
               .work = work};
    const jb_emits *const emits = &jb_types[in->query->type].emits;
    const bool paired = emits->pairs || t.layout.rechecks, marked = t.layout.need == JB_FIND_SLOTS;
    t.probes = t.probe->rows;
    t.hits = t.probes * t.probe->match;
    t.runs = t.layout.need != JB_FIND_HITS && t.build->keys < 0.9 * t.build->rows;
    const double run = t.layout.first_settles ? 1 : t.build->rows / t.build->keys;
    t.pairs = paired * t.hits * run + marked * t.build->rows / 2;
    work[JB_WORK_RUN] = t.runs && paired ? t.hits : 0;
    // Behind a residual it is the pairs that tell which build rows have a match.
    work[JB_WORK_MARK] = marked                           ? t.build->keys + t.hits / 2
                         : jb_emits_singles(emits, build) ? t.pairs
                                                          : 0;
    work[JB_WORK_READ_BYTE] = t.probes * t.layout.probe_bytes;
    return t;
}

jb_cost jb_cost_of(const jb_method *method, const jb_situation *situation) {
    jb_cost cost = {0};
    tally t = start_tally(situation, method->build, cost.amounts);
    if (method->filter != JB_FILTER_NONE)
        add_filter(&t, method->filter,
                   jb_types[situation->query->type].emits.unmatched[jb_other(method->build)]);
    (method->strategy == JB_BROADCAST_HASH ? add_broadcast_hash
     : method->strategy == JB_SHUFFLE_HASH ? add_shuffle_hash
                                           : add_sort_merge)(&t);
    const table whole = table_of(&t, t.layout.need);
    cost.pairs = t.pairs;
    cost.direct = whole.direct;
    cost.table_bytes = whole.bytes;
    for (jb_work work = 0; work < JB_WORK_KINDS; work++)
        cost.seconds += 1e-9 * prices[work] * cost.amounts[work] /
                        (work == JB_WORK_START ? 1 : (double)situation->threads);
    return cost;
}
