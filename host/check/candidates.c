#include "check/candidates.h"

#include <stdlib.h>

#include "check/compare.h"
#include "check/view.h"
#include "runtime/basics.h"

enum {
    MORSEL_ROWS = 1 << 14,
    FEW_ROWS = 2,     // are tried sooner than sorted or searched
    FETCHED_ROWS = 4, // of a span: most have no more
};
#define NO_BUCKET UINT32_MAX

static void find_buckets(const jb_candidates *c, jb_side side, size_t first, size_t count,
                         uint32_t *buckets) {
    const jb_condition *const on = &c->query->on;
    uint64_t hashes[JB_VIEW_ROWS] = {0};
    bool excluded[JB_VIEW_ROWS] = {0};
    for (const jb_term *term = on->terms; c->bucket_mask && term < on->terms + on->count; term++)
        if (jb_term_is_key(term))
            jb_hash_key(term, side, first, count, hashes, excluded);
    for (size_t i = 0; c->ordered_by && i < count; i++)
        excluded[i] |= jb_is_null(c->ordered_by->operands[side].column, first + i);
    for (size_t i = 0; i < count; i++)
        buckets[i] = excluded[i] ? NO_BUCKET : (uint32_t)(hashes[i] & c->bucket_mask);
}

typedef struct {
    const jb_candidates *candidates;
    uint32_t *buckets;
} hashing;

static void hash_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const hashing *const h = context;
    for (size_t row = begin; row < end; row += JB_VIEW_ROWS)
        find_buckets(h->candidates, JB_RIGHT, row, jb_min(end - row, JB_VIEW_ROWS),
                     h->buckets + row);
}

// A counting sort of the rows by bucket.
static bool fill_buckets(jb_candidates *c, size_t rows, jb_pool *pool, jb_error *error) {
    uint32_t *const ends = c->bucket_ends =
        jb_allocate_zeroed(&c->arena, (c->bucket_mask + 1) * sizeof *ends, error);
    uint32_t *const buckets = jb_allocate(&c->arena, rows * sizeof *buckets, error);
    c->rows = jb_allocate(&c->arena, rows * sizeof *c->rows, error);
    JB_TRY(ends && buckets && c->rows);
    jb_parallel(pool, rows, MORSEL_ROWS, hash_morsel, &(hashing){c, buckets});
    for (size_t row = 0; row < rows; row++)
        if (buckets[row] != NO_BUCKET)
            ends[buckets[row]]++;
    for (size_t bucket = 0, total = 0; bucket <= c->bucket_mask; bucket++) {
        const size_t size = ends[bucket];
        ends[bucket] = (uint32_t)total;
        total += size;
    }
    for (size_t row = 0; row < rows; row++)
        if (buckets[row] != NO_BUCKET)
            buckets[row] = ends[buckets[row]]++;
    for (size_t row = 0; row < rows; row++)
        if (buckets[row] != NO_BUCKET)
            c->rows[buckets[row]] = (uint32_t)row;
    return true;
}

static jb_span span_of(const jb_candidates *c, size_t bucket) {
    if (bucket == NO_BUCKET)
        return (jb_span){0, 0};
    return (jb_span){bucket ? c->bucket_ends[bucket - 1] : 0, c->bucket_ends[bucket]};
}

static int compare_rows(const void *a, const void *b, void *term) {
    return jb_compare_right_rows(term, *(const uint32_t *)a, *(const uint32_t *)b);
}

static void sort_buckets(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const jb_candidates *const c = context;
    for (size_t bucket = begin; bucket < end; bucket++) {
        const jb_span span = span_of(c, bucket);
        if (span.end - span.begin > FEW_ROWS)
            qsort_r(c->rows + span.begin, span.end - span.begin, sizeof *c->rows, compare_rows,
                    (void *)c->ordered_by);
    }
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
    c->ordered_by = indexed ? best_ordering(&query->on) : NULL;
    for (size_t i = 0; indexed && i < query->on.count; i++)
        while (jb_term_is_key(&query->on.terms[i]) && c->bucket_mask < rows)
            c->bucket_mask = 2 * c->bucket_mask + 1;
    JB_TRY(fill_buckets(c, rows, pool, error));
    if (c->ordered_by)
        jb_parallel(pool, c->bucket_mask + 1, MORSEL_ROWS, sort_buckets, c);
    return true;
}

// Along a bucket's rows, an inequality on their ordered column changes its truth at most once.
// This searches all the spans for that place in step, so that their cache misses overlap. The first
// step goes at most `reach` rows into a span, and each further one twice as far.
static void narrow_spans(const jb_candidates *c, const jb_term *term, size_t reach, size_t first,
                         size_t count, jb_span *spans) {
    const bool true_last = is_true_last(term);
    size_t bounds[JB_VIEW_ROWS][2];
    uint32_t searching[JB_VIEW_ROWS], places[JB_VIEW_ROWS], rows[JB_VIEW_ROWS];
    for (size_t i = 0; i < count; i++)
        bounds[i][0] = spans[i].begin, bounds[i][1] = spans[i].end;
    for (size_t open = 1; open; reach = jb_min(2 * reach, JB_MAX_ROWS)) {
        open = 0;
        for (uint32_t i = 0; i < count; i++) {
            const size_t width = bounds[i][1] - bounds[i][0];
            searching[open] = i;
            places[open] = (uint32_t)(bounds[i][0] + jb_min(width / 2, reach));
            open += width > FEW_ROWS;
        }
        for (size_t j = 0; j < open; j++)
            rows[j] = c->rows[places[j]];
        jb_fetch_rows(term->operands[JB_RIGHT].column, rows, open);
        for (size_t j = 0; j < open; j++) {
            const jb_row_pair pair = {{(int64_t)(first + searching[j]), rows[j]}};
            const bool past = jb_term_is_true(term, pair) == true_last;
            bounds[searching[j]][past] = places[j] + !past;
        }
    }
    for (size_t i = 0; i < count; i++)
        spans[i] = true_last ? (jb_span){bounds[i][0], spans[i].end}
                             : (jb_span){spans[i].begin, bounds[i][1]};
}

static bool follows_order(const jb_candidates *c, const jb_term *term) {
    return c->ordered_by && is_ordering(term) && term->domain == c->ordered_by->domain &&
           term->operands[JB_RIGHT].column == c->ordered_by->operands[JB_RIGHT].column;
}

static void fetch_candidates(const jb_candidates *c, const jb_span *spans, size_t count) {
    uint32_t rows[FETCHED_ROWS * JB_VIEW_ROWS];
    size_t listed = 0;
    for (const jb_span *span = spans; span < spans + count; span++) {
        for (size_t i = 0; i < FETCHED_ROWS; i++)
            rows[listed + i] = (uint32_t)(span->begin + i);
        listed += jb_min(span->end - span->begin, FETCHED_ROWS);
    }
    for (size_t i = 0; i < listed; i++)
        rows[i] = c->rows[rows[i]];
    for (size_t t = 0; t < c->query->on.count; t++) {
        const jb_operand *const operands = c->query->on.terms[t].operands;
        const jb_operand *const operand = &operands[operands[1].side == JB_RIGHT];
        if (operand->side == JB_RIGHT)
            jb_fetch_rows(operand->column, rows, listed);
    }
}

// Each step has its own loop, so that the rows' cache misses overlap.
void jb_candidates_of(const jb_candidates *c, size_t first, size_t count, jb_span *spans) {
    const jb_condition *const on = &c->query->on;
    uint32_t buckets[JB_VIEW_ROWS];
    find_buckets(c, JB_LEFT, first, count, buckets);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(c->bucket_ends + (buckets[i] & c->bucket_mask));
    for (size_t i = 0; i < count; i++)
        spans[i] = span_of(c, buckets[i]);
    size_t reach = JB_MAX_ROWS;
    for (const jb_term *term = on->terms; term < on->terms + on->count; term++)
        if (follows_order(c, term) && is_true_last(term)) {
            narrow_spans(c, term, JB_MAX_ROWS, first, count, spans);
            reach = FETCHED_ROWS; // a band's end is likely to be near its start
        }
    for (const jb_term *term = on->terms; term < on->terms + on->count; term++)
        if (follows_order(c, term) && !is_true_last(term))
            narrow_spans(c, term, reach, first, count, spans);
    fetch_candidates(c, spans, count);
}
