// Validating the results of all the ranks together. These are the functions of cluster.h.
#pragma once

#include "mpi/ranks.h"

bool jb_mpi_expect(jb_digest *digest, const jb_query *query, uint64_t most_rows, jb_pool *pool,
                   jb_error *error);
bool jb_mpi_is_right(const jb_query *query, const jb_result *result, const jb_digest *expected,
                     jb_pool *pool, jb_error *error);
bool jb_mpi_print_mismatch(FILE *stream, const jb_query *query, const jb_result *result,
                           const jb_digest *expected, jb_pool *pool, jb_error *error);
