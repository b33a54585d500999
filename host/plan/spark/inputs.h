// A query as Spark's optimiser leaves it for the planner: what is filtered before the join, which
// columns are left, and how large it takes each side to be.
#pragma once

#include "join/terms.h"

// Estimates go by the types of the columns; a shuffle writes Spark's binary rows.
typedef struct {
    jb_condition filter; // what is pushed below the join, with all that Spark infers
    bool selective;      // the filter compares values, and does not just test for NULL
    double bytes;        // estimated, of the columns that the join needs, before the filter
    double scan_bytes;   // the same of all columns
    size_t row_bytes;    // in a shuffle, apart from the texts
    bool has_texts;      // among the columns that the join needs
} jb_spark_input;

typedef struct {
    const jb_query *query;
    jb_terms terms;
    jb_spark_input sides[2];
} jb_spark_inputs;

// Spark drops the padding of an outer join where WHERE would reject it. Returns `query`, or `copy`
// holding the same query with the simpler type.
const jb_query *jb_spark_simplify(jb_query *copy, const jb_query *query);

// The query must be simplified.
void jb_spark_read_inputs(jb_spark_inputs *inputs, const jb_query *query);

// Whether the column is still wanted once the side's filter has run.
bool jb_spark_needs(const jb_spark_inputs *inputs, const jb_column *column, jb_side side);
