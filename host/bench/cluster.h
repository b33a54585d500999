// The processes that run a sweep together: this one alone, unless joinbench-mpi puts its ranks and
// its functions here. Every rank runs the same code, and makes the same calls in the same order.
//
// A query's tables have the rows of all the ranks, but their columns hold only this rank's slice.
#pragma once

#include <jansson.h>

#include "check/digest.h"
#include "plan/execution.h"

typedef struct {
    size_t rank, ranks;
    size_t ranks_here;   // on this machine
    json_t *description; // for a result file; NULL outside joinbench-mpi

    // Waits for all. If any has failed then all do, with its error. A rank that fails makes none of
    // the calls below, or only such as start with this one, until it has come here; and once all
    // know of the failure, calls with it return at once.
    bool (*agree)(jb_error *error);
    // These two start by agreeing. The first gives every rank the data of rank 0.
    bool (*share)(void *data, size_t bytes, jb_error *error);
    bool (*sum)(double *values, size_t count, jb_error *error);

    // As in execution.h. After `collect`, the profile is that of all the ranks.
    bool (*stage)(jb_execution *execution, jb_error *error);
    bool (*run)(jb_execution *execution, jb_error *error);
    bool (*collect)(jb_execution *execution, jb_error *error);

    // As in digest.h, for the results of all the ranks together.
    bool (*expect)(jb_digest *digest, const jb_query *query, uint64_t most_rows, jb_pool *pool,
                   jb_error *error);
    bool (*is_right)(const jb_query *query, const jb_result *result, const jb_digest *expected,
                     jb_pool *pool, jb_error *error);
    bool (*print_mismatch)(FILE *stream, const jb_query *query, const jb_result *result,
                           const jb_digest *expected, jb_pool *pool, jb_error *error);
} jb_processes;

extern jb_processes jb_cluster;
