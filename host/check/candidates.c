#include "check/candidates.h"

#include <stdlib.h>

#include "check/compare.h"
#include "check/view.h"

enum { MORSEL_ROWS = 1 << 14 };
#define NO_BUCKET UINT32_MAX

static uint32_t bucket_of(const jb_candidates *c, jb_side side, size_t row) {
    const jb_condition *const on = &c->query->on;
    uint64_t hash = 0;
    for (const jb_term *term = on->terms; term < on->terms + on->count; term++) {
        if (!jb_term_is_key(term))
            continue;
        const jb_value value =
            jb_operand_value(term, side, (jb_row_pair){{(int64_t)row, (int64_t)row}});
        if (value.null && term->op == JB_EQUAL)
            return NO_BUCKET;
        hash = jb_check_mix(hash + jb_hash_value(term->domain, &value));
    }
    return (uint32_t)(hash & c->bucket_mask);
}

typedef struct {
    const jb_candidates *candidates;
    uint32_t *buckets;
} hashing;

static void hash_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const hashing *const h = context;
    for (size_t row = begin; row < end; row++)
        h->buckets[row] = bucket_of(h->candidates, JB_RIGHT, row);
}

// A counting sort of the rows by bucket.
static bool index_by_hash(jb_candidates *c, size_t rows, jb_pool *pool, jb_error *error) {
    while (c->bucket_mask < rows)
        c->bucket_mask = 2 * c->bucket_mask + 1;
    uint32_t *const ends = c->bucket_ends =
        jb_allocate_zeroed(&c->arena, (c->bucket_mask + 1) * sizeof *ends, error);
    uint32_t *const buckets = jb_allocate(&c->arena, rows * sizeof *buckets, error);
    JB_TRY(ends && buckets);
    jb_parallel(pool, rows, MORSEL_ROWS, hash_morsel, &(hashing){c, buckets});
    for (size_t row = 0; row < rows; row++)
        if (buckets[row] != NO_BUCKET)
            ends[buckets[row]]++;
    for (size_t bucket = 0; bucket <= c->bucket_mask; bucket++) {
        const size_t size = ends[bucket];
        ends[bucket] = (uint32_t)c->count;
        c->count += size;
    }
    for (size_t row = 0; row < rows; row++)
        if (buckets[row] != NO_BUCKET)
            buckets[row] = ends[buckets[row]]++;
    for (size_t row = 0; row < rows; row++)
        if (buckets[row] != NO_BUCKET)
            c->rows[buckets[row]] = (uint32_t)row;
    return true;
}

static jb_value right_value(const jb_term *term, uint32_t row) {
    return jb_operand_value(term, JB_RIGHT, (jb_row_pair){{JB_NO_ROW, row}});
}

static int compare_rows(const void *a, const void *b, void *context) {
    const jb_term *const term = context;
    const jb_value x = right_value(term, *(const uint32_t *)a);
    const jb_value y = right_value(term, *(const uint32_t *)b);
    return jb_compare_values(term->domain, &x, &y);
}

static bool is_ordering(const jb_term *term) {
    return jb_term_spans(term) && term->op >= JB_LESS && term->op <= JB_GREATER_EQUAL;
}

static bool is_true_last(const jb_term *term) {
    return term->op == JB_LESS || term->op == JB_LESS_EQUAL;
}

// An inequality to order the rows by: if there is one, on a column that is bounded from both sides.
static const jb_term *best_ordering(const jb_condition *on) {
    const jb_term *first = NULL;
    for (const jb_term *a = on->terms; a < on->terms + on->count; a++) {
        for (const jb_term *b = on->terms; is_ordering(a) && b < a; b++)
            if (is_ordering(b) && is_true_last(a) != is_true_last(b) &&
                a->operands[JB_RIGHT].column == b->operands[JB_RIGHT].column)
                return a;
        first = !first && is_ordering(a) ? a : first;
    }
    return first;
}

bool jb_candidates_init(jb_candidates *c, const jb_query *query, bool indexed, jb_pool *pool,
                        jb_error *error) {
    const size_t rows = query->tables[JB_RIGHT]->rows;
    c->query = query;
    JB_TRY(c->rows = jb_allocate(&c->arena, rows * sizeof *c->rows, error));
    for (size_t i = 0; indexed && i < query->on.count; i++)
        if (jb_term_is_key(&query->on.terms[i]))
            return index_by_hash(c, rows, pool, error);
    c->ordered_by = indexed ? best_ordering(&query->on) : NULL;
    for (uint32_t row = 0; row < rows; row++)
        if (!c->ordered_by || !right_value(c->ordered_by, row).null)
            c->rows[c->count++] = row;
    if (c->ordered_by) {
        jb_term plain = *c->ordered_by;
        plain.operands[JB_RIGHT].real_offset = 0; // adding it could round two values together
        qsort_r(c->rows, c->count, sizeof *c->rows, compare_rows, &plain);
    }
    return true;
}

// Along the ordered rows, an inequality on their column changes its truth at most once.
static jb_span narrow_span(const jb_candidates *c, const jb_term *term, size_t left, jb_span span) {
    if (!is_ordering(term) || term->domain != c->ordered_by->domain ||
        term->operands[JB_RIGHT].column != c->ordered_by->operands[JB_RIGHT].column)
        return span;
    const bool true_last = is_true_last(term);
    size_t low = span.begin, high = span.end;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (jb_term_is_true(term, (jb_row_pair){{(int64_t)left, c->rows[middle]}}) == true_last)
            high = middle;
        else
            low = middle + 1;
    }
    return true_last ? (jb_span){low, span.end} : (jb_span){span.begin, low};
}

void jb_candidates_of(const jb_candidates *c, size_t first, size_t count, jb_span *spans) {
    const jb_condition *const on = &c->query->on;
    if (!c->bucket_ends) {
        for (size_t i = 0; i < count; i++) {
            spans[i] = (jb_span){0, c->count};
            for (size_t t = 0; c->ordered_by && t < on->count; t++)
                spans[i] = narrow_span(c, &on->terms[t], first + i, spans[i]);
        }
        return;
    }
    // Each step has its own loop, so that the rows' cache misses overlap.
    uint32_t buckets[JB_VIEW_ROWS];
    for (size_t i = 0; i < count; i++)
        buckets[i] = bucket_of(c, JB_LEFT, first + i);
    for (size_t i = 0; i < count; i++)
        spans[i] = buckets[i] == NO_BUCKET
                       ? (jb_span){0, 0}
                       : (jb_span){buckets[i] ? c->bucket_ends[buckets[i] - 1] : 0,
                                   c->bucket_ends[buckets[i]]};
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(c->rows + spans[i].begin);
    for (size_t t = 0; t < on->count; t++) {
        const jb_operand *const operand = &on->terms[t].operands[1];
        const size_t width = jb_kind_width(operand->column->kind);
        for (size_t i = 0; operand->side == JB_RIGHT && i < count; i++)
            for (size_t at = spans[i].begin; at < spans[i].end && at < spans[i].begin + 4; at++)
                __builtin_prefetch((const char *)operand->column->values + c->rows[at] * width);
    }
}
