#include "plan/sample.h"

#include <math.h>
#include <string.h>

#include "kernels/common/hash.h"
#include "runtime/basics.h"
#include "table/evaluate.h"

enum {
    // With this many times the root of the smaller side's rows, the samples have 25 keys in
    // common when all match, and that side's meets 12 pairs when its keys come in twos.
    ROWS_PER_ROOT = 5,
    // No more than one is taken for this many rows of the join, which keeps it to a few per cent.
    // A row that is built counts for several.
    ROWS_PER_SAMPLE = 512,
    BUILD_WEIGHT = 5,
    // Of the sampled rows, this many are also compared with the row after them.
    NEIGHBOURS = 32,
};

typedef struct {
    int64_t word, unused;
} tuple;

typedef struct {
    jb_table table; // its rows are the sample's, and then their neighbours
    size_t count;
    jb_column keys[JB_MAX_TERMS];
    tuple *tuples; // the sample's words, sorted
    size_t distinct, singles;
} side_sample;

typedef struct {
    const jb_query *query;
    const jb_terms *terms;
    jb_pool *pool;
    jb_isa isa;
    jb_condition equalities; // between the samples
    side_sample sides[2];
    jb_arena arena;
    jb_error *error;
} sampler;

// One row at random from each of `count` equal stretches, but never the last.
static void pick_rows(uint32_t *rows, size_t count, size_t all, uint32_t seed) {
    const double stretch = (double)(all - 1) / (double)jb_max(count, 1);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(stretch * (double)i) +
                  jb_scale(jb_hash32((uint32_t)i, seed), (uint32_t)stretch);
}

// Keeps the rows that would reach the strategy.
static size_t keep_active(const jb_terms *terms, jb_side side, uint32_t *rows, size_t count) {
    size_t kept = 0;
    for (size_t first = 0; first < count; first += JB_EVALUATED_ROWS) {
        const size_t some = jb_min(count - first, JB_EVALUATED_ROWS);
        const jb_row_set sets[] = {{.list = rows + first}, {.list = rows + first}};
        uint8_t holds[JB_EVALUATED_ROWS];
        memset(holds, 1, some);
        jb_evaluate(&terms->filters[side], sets, some, holds);
        jb_evaluate(&terms->drops[side], sets, some, holds);
        for (const jb_term *key = terms->keys.terms; key < terms->keys.terms + terms->keys.count;
             key++)
            for (size_t i = 0;
                 key->operands[side].column->valid && !jb_nulls_match(key) && i < some; i++)
                holds[i] &= key->operands[side].column->valid[rows[first + i]];
        for (size_t i = 0; i < some; kept += holds[i++])
            rows[kept] = rows[first + i];
    }
    return kept;
}

static bool copy_column(sampler *s, jb_column *copy, const jb_column *column, const uint32_t *rows,
                        size_t count) {
    const size_t width = jb_kind_width(column->kind);
    *copy = *column;
    copy->values = jb_allocate(&s->arena, count * width, s->error);
    copy->valid = column->valid ? jb_allocate(&s->arena, count, s->error) : NULL;
    JB_TRY(!jb_failed(s->error));
    jb_kernels_for(s->isa, width)->gather(copy->values, column->values, width, rows, count);
    for (size_t i = 0; copy->valid && i < count; i++)
        copy->valid[i] = column->valid[rows[i]];
    return true;
}

static size_t neighbours_of(const side_sample *x) {
    return jb_min(x->count, NEIGHBOURS);
}

// Copies the keys of those of `picked` rows that are active, and scales the side's rows by their
// share.
static bool take_sample(sampler *s, jb_side side, size_t picked, jb_traits *traits) {
    side_sample *const x = &s->sides[side];
    uint32_t *const rows = jb_allocate(&s->arena, (picked + NEIGHBOURS) * sizeof *rows, s->error);
    JB_TRY(rows);
    pick_rows(rows, picked, s->query->tables[side]->rows,
              side == JB_LEFT ? JB_TABLE_SEED : JB_FILTER_SEED);
    x->count = keep_active(s->terms, side, rows, picked);
    x->table = (jb_table){.rows = x->count + neighbours_of(x)};
    for (size_t i = 0; i < neighbours_of(x); i++)
        rows[x->count + i] = rows[i * x->count / neighbours_of(x)] + 1;
    if (picked)
        traits->keys = traits->rows *= fmax((double)x->count, 0.5) / (double)picked;
    for (size_t t = 0; t < s->equalities.count; t++) {
        const jb_column **const column = &s->equalities.terms[t].operands[side].column;
        JB_TRY(copy_column(s, &x->keys[t], *column, rows, x->table.rows));
        *column = &x->keys[t];
    }
    return true;
}

// Finds the range and the order, and returns the share of rows whose key is not the row before's.
static double read_order(jb_traits *traits, const side_sample *x, jb_array words) {
    traits->sorted = true;
    for (size_t i = 0; i < x->count; i++) {
        traits->sorted &= !i || jb_array_at(words, i - 1) <= jb_array_at(words, i);
        traits->range =
            jb_range_union(traits->range, (jb_range){jb_array_at(words, i), jb_array_at(words, i)});
    }
    size_t changes = 1;
    for (size_t i = 0; i < neighbours_of(x); i++) {
        const int64_t word = jb_array_at(words, i * x->count / neighbours_of(x)),
                      next = jb_array_at(words, x->count + i);
        changes += word != next;
        traits->sorted &= word <= next;
    }
    return (double)changes / (double)(neighbours_of(x) + 1);
}

// Chao and Lin's estimate of the distinct keys, from those seen once and twice. It leaves each key
// once in the tuples.
static void count_keys(jb_traits *traits, side_sample *x) {
    size_t doubles = 0;
    for (size_t first = 0, end = 0; first < x->count; first = end) {
        while (end < x->count && x->tuples[end].word == x->tuples[first].word)
            end++;
        x->singles += end - first == 1;
        doubles += end - first == 2;
        x->tuples[x->distinct++] = x->tuples[first];
    }
    const double once = (double)x->singles, unseen = fmax(traits->rows / (double)x->count - 1, 0);
    traits->keys = (double)x->distinct +
                   (once ? once * once * unseen / (2 * (double)doubles * unseen + once) : 0);
    traits->cold = once / (double)x->count;
}

static bool describe_side(sampler *s, jb_side side, jb_traits *traits) {
    side_sample *const x = &s->sides[side];
    const jb_scope scope = {
        {&s->sides[JB_LEFT].table, &s->sides[JB_RIGHT].table}, &s->arena, s->error};
    jb_keys keys;
    jb_array words;
    JB_TRY(jb_plan_keys(&keys, &s->equalities, side, &scope, s->pool, s->isa) &&
           jb_encode_side(&keys, side, &words));
    traits->key_width = keys.width;
    traits->packed = keys.packed;
    const double changing = read_order(traits, x, words);
    keys.packed = 0; // hashed words are the same on both sides, whatever their ranges
    keys.width = 8;
    JB_TRY(jb_encode_side(&keys, side, &words) &&
           (x->tuples = jb_allocate(&s->arena, 2 * x->count * sizeof(tuple), s->error)));
    for (size_t i = 0; i < x->count; i++)
        x->tuples[i].word = jb_array_at(words, i);
    uint32_t counters[JB_SORT_COUNTERS];
    keys.wide->sort(x->tuples, x->tuples + x->count, x->count, counters);
    count_keys(traits, x);
    traits->keys = fmax(fmin(traits->keys, traits->rows * changing), (double)x->distinct);
    traits->cold = fmin(traits->cold, changing);
    return true;
}

// The other sample holds a known share of its side's keys, so the keys that the two have in common
// scale up to the share that match. Both counts start at one, so that with little to go on, all do.
static void estimate_matches(const sampler *s, jb_traits traits[2]) {
    const side_sample *const a = &s->sides[JB_LEFT], *const b = &s->sides[JB_RIGHT];
    double common = 0;
    for (size_t i = 0, j = 0; i < a->distinct && j < b->distinct;) {
        const int64_t x = a->tuples[i].word, y = b->tuples[j].word;
        common += x == y;
        i += x <= y;
        j += y <= x;
    }
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        const double expected =
            (double)a->distinct * (double)b->distinct / traits[jb_other(side)].keys;
        traits[side].match = fmin((common + 1) / (expected + 1), 1);
    }
}

static bool sample_sides(sampler *s, jb_traits traits[2]) {
    const jb_table *const *const tables = s->query->tables;
    const size_t fewer = jb_min(tables[JB_LEFT]->rows, tables[JB_RIGHT]->rows);
    const size_t work = tables[JB_LEFT]->rows + tables[JB_RIGHT]->rows + (BUILD_WEIGHT - 1) * fewer;
    // A residual on few keys is costly however small the tables are.
    const size_t most = jb_max(work / ROWS_PER_SAMPLE, s->terms->residual.count ? NEIGHBOURS : 0);
    if (most < NEIGHBOURS || !s->terms->keys.terms[0].operands[JB_LEFT].column->values)
        return true;
    s->equalities.count = s->terms->keys.count;
    memcpy(s->equalities.terms, s->terms->keys.terms, s->equalities.count * sizeof(jb_term));
    const size_t wanted = jb_clamp((size_t)(ROWS_PER_ROOT * sqrt((double)fewer)), NEIGHBOURS, most);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        JB_TRY(take_sample(s, side, jb_min(wanted, tables[side]->rows / 2), &traits[side]));
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        JB_TRY(!s->sides[side].count || describe_side(s, side, &traits[side]));
    return true;
}

bool jb_sample(jb_traits traits[2], const jb_query *query, const jb_terms *terms, jb_pool *pool,
               jb_isa isa, jb_error *error) {
    sampler s = {.query = query, .terms = terms, .pool = pool, .isa = isa, .error = error};
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        const double rows = (double)query->tables[side]->rows;
        traits[side] = (jb_traits){
            .rows = rows,
            .keys = fmax(rows, 1),
            .cold = 1,
            .range = JB_NO_RANGE,
            .packed = UINT64_MAX,
            .key_width = jb_kind_width(terms->keys.terms[0].operands[side].column->kind)};
    }
    const bool sampled = sample_sides(&s, traits);
    estimate_matches(&s, traits);
    jb_arena_release(&s.arena);
    return sampled;
}
