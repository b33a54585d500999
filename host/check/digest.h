// Validation. A join's result and the reference's are each reduced to a row count, column sums and
// a 128-bit digest: the sum of a hash of each whole row, which no order of rows changes and any
// lost, doubled or altered row does.
#pragma once

#include <stdio.h>

#include "check/view.h"
#include "runtime/pool.h"

// Starts zeroed.
typedef struct {
    uint64_t rows, hash[2];
    uint64_t *sums; // for each column; 0 for one that is not of integers
    jb_arena arena;
} jb_digest;

void jb_digest_release(jb_digest *digest);

// Gives up once there are more than `most_rows` rows, which `rows` then shows.
bool jb_digest_reference(jb_digest *digest, const jb_query *query, bool indexed, uint64_t most_rows,
                         jb_pool *pool, jb_error *error);
bool jb_digest_result(jb_digest *digest, const jb_query *query, const jb_result *result,
                      jb_pool *pool, jb_error *error);
bool jb_digests_agree(const jb_query *query, const jb_digest *a, const jb_digest *b);

// Whether the result has the expected digest. Failing to tell sets the error.
bool jb_result_is_right(const jb_query *query, const jb_result *result, const jb_digest *expected,
                        jb_pool *pool, jb_error *error);

// The two hashes of each row of a view. Integer columns are added to `sums`, if it is given.
void jb_hash_rows(const jb_view *view, uint64_t hashes[2][JB_VIEW_ROWS], uint64_t *sums);
void jb_visit_chunk(const jb_query *query, const jb_chunk *chunk, size_t worker, jb_view_fn *visit,
                    void *context);

// mismatch.c: describes how a wrong result differs, with a few of the rows in question.
bool jb_print_mismatch(FILE *stream, const jb_query *query, const jb_result *result,
                       const jb_digest *expected, jb_pool *pool, jb_error *error);
