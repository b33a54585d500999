// The right rows that the reference tries against a left row. Without an index that is all of them;
// an index only leaves out rows that cannot match.
#pragma once

#include "runtime/pool.h"
#include "table/query.h"

// Starts zeroed.
typedef struct {
    const jb_query *query;
    // The rows lie in buckets by the hash of all their keys; without an equality, in one.
    size_t bucket_mask;
    uint32_t *bucket_ends, *rows;
    const jb_term *ordered_by; // the inequality, if any, whose right operand orders each bucket
    jb_arena arena;
} jb_candidates;

typedef struct {
    size_t begin, end; // in `rows`
} jb_span;

bool jb_candidates_init(jb_candidates *candidates, const jb_query *query, bool indexed,
                        jb_pool *pool, jb_error *error);

// The candidates of up to JB_VIEW_ROWS left rows.
void jb_candidates_of(const jb_candidates *candidates, size_t first, size_t count, jb_span *spans);
