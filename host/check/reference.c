#include "check/reference.h"

#include "check/candidates.h"
#include "check/compare.h"
#include "runtime/basics.h"

typedef struct {
    const jb_query *query;
    jb_candidates candidates;
    atomic_uchar *right_matched; // for right and full joins
    bool right_has_null_key;
    jb_view_fn *visit;
    void *context;
    atomic_bool stopped;
} reference;

// Output rows of one shape, waiting to be shown.
typedef struct {
    reference *join;
    size_t worker, count;
    bool has[2];
    uint32_t rows[2][JB_VIEW_ROWS];
} output;

static void flush(output *out) {
    reference *const join = out->join;
    const jb_view view = {.query = join->query,
                          .count = out->count,
                          .rows = {out->has[JB_LEFT] ? out->rows[JB_LEFT] : NULL,
                                   out->has[JB_RIGHT] ? out->rows[JB_RIGHT] : NULL}};
    if (out->count && !join->visit(join->context, &view, out->worker))
        join->stopped = true;
    out->count = 0;
}

static void put(output *out, jb_row_pair rows) {
    if (!jb_condition_is_true(&out->join->query->where, rows))
        return;
    out->rows[JB_LEFT][out->count] = (uint32_t)rows.of[JB_LEFT];
    out->rows[JB_RIGHT][out->count] = (uint32_t)rows.of[JB_RIGHT];
    if (++out->count == JB_VIEW_ROWS)
        flush(out);
}

static bool key_is_null(const jb_query *query, jb_side side, size_t row) {
    return jb_is_null(query->on.terms[0].operands[side].column, row);
}

static bool comes_out_alone(const reference *join, size_t left, bool matched) {
    const jb_query *const query = join->query;
    switch (query->type) {
    case JB_SEMI:
        return matched;
    case JB_LEFT_OUTER:
    case JB_FULL_OUTER:
    case JB_ANTI:
        return !matched;
    case JB_NOT_IN:
        return query->tables[JB_RIGHT]->rows == 0 ||
               !(matched || join->right_has_null_key || key_is_null(query, JB_LEFT, left));
    default:
        return false;
    }
}

static void join_left_row(reference *join, size_t left, jb_span span, output *pairs,
                          output *alone) {
    const jb_join_type type = join->query->type;
    bool matched = false;
    for (size_t at = span.begin; at < span.end; at++) {
        const uint32_t right = join->candidates.rows[at];
        const jb_row_pair rows = {{(int64_t)left, right}};
        if (!jb_condition_is_true(&join->query->on, rows))
            continue;
        matched = true;
        if (type == JB_SEMI || type == JB_ANTI || type == JB_NOT_IN)
            break;
        if (join->right_matched)
            atomic_store_explicit(&join->right_matched[right], 1, memory_order_relaxed);
        put(pairs, rows);
    }
    if (comes_out_alone(join, left, matched))
        put(alone, (jb_row_pair){{(int64_t)left, JB_NO_ROW}});
}

static void join_left_rows(void *context, size_t begin, size_t end, size_t worker) {
    reference *const join = context;
    if (join->stopped)
        return;
    output pairs = {.join = join, .worker = worker, .has = {true, true}};
    output alone = {.join = join, .worker = worker, .has = {true, false}};
    jb_span spans[JB_VIEW_ROWS];
    jb_candidates_of(&join->candidates, begin, end - begin, spans);
    for (size_t left = begin; left < end && !join->stopped; left++)
        join_left_row(join, left, spans[left - begin], &pairs, &alone);
    flush(&pairs);
    flush(&alone);
}

static void pad_right_rows(void *context, size_t begin, size_t end, size_t worker) {
    reference *const join = context;
    output alone = {.join = join, .worker = worker, .has = {false, true}};
    for (size_t right = begin; right < end; right++)
        if (!join->right_matched[right])
            put(&alone, (jb_row_pair){{JB_NO_ROW, (int64_t)right}});
    flush(&alone);
}

static bool run(reference *join, bool indexed, jb_pool *pool, jb_error *error) {
    const jb_query *const query = join->query;
    const size_t right_rows = query->tables[JB_RIGHT]->rows;
    JB_TRY(jb_candidates_init(&join->candidates, query, indexed, pool, error));
    if (query->type == JB_RIGHT_OUTER || query->type == JB_FULL_OUTER)
        JB_TRY(join->right_matched =
                   jb_allocate_zeroed(&join->candidates.arena, right_rows, error));
    for (size_t row = 0; query->type == JB_NOT_IN && row < right_rows; row++)
        join->right_has_null_key |= key_is_null(query, JB_RIGHT, row);
    jb_parallel(pool, query->tables[JB_LEFT]->rows, JB_VIEW_ROWS, join_left_rows, join);
    if (join->right_matched)
        jb_parallel(pool, right_rows, JB_VIEW_ROWS, pad_right_rows, join);
    return true;
}

bool jb_reference_join(const jb_query *query, bool indexed, jb_pool *pool, jb_view_fn *visit,
                       void *context, jb_error *error) {
    reference join = {.query = query, .visit = visit, .context = context};
    const bool ran = run(&join, indexed, pool, error);
    jb_arena_release(&join.candidates.arena);
    return ran;
}
