// `spark`: the plan that Spark would start with, and the one that it would end with.
#pragma once

#include "plan/choose.h"
#include "plan/spark/shuffle.h"

typedef struct {
    jb_spark_plan first, final;
    double estimated[2]; // bytes of each side
    bool adapted;        // the sides were measured, whether or not that changed the plan
    double measured[2];
    size_t filled[2]; // partitions that have rows; 0 too if no rule had to know
    jb_passage why;
} jb_spark_decision;

// Plans a query that jb_spark_simplify has returned. Without a pool it does not look at the rows,
// and the first plan stands.
bool jb_spark_decide(jb_spark_decision *decision, const jb_query *query,
                     const jb_spark_settings *settings, jb_pool *pool, jb_error *error);

// The same, when other processes hold some of the rows and make the same call.
bool jb_spark_decide_among(const jb_spark_peers *peers, jb_spark_decision *decision,
                           const jb_query *query, const jb_spark_settings *settings, jb_pool *pool,
                           jb_error *error);

// Narrows a request for `spark` to a named strategy. A filter or build side that it names stays.
jb_request jb_spark_request(const jb_request *request, const jb_spark_plan *plan);
