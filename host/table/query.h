// What a join means: its tables, type, conditions and output columns. How it runs is elsewhere.
#pragma once

#include "table/condition.h"

typedef enum {
    JB_INNER,
    JB_CROSS,
    JB_LEFT_OUTER,
    JB_RIGHT_OUTER,
    JB_FULL_OUTER,
    JB_SEMI,
    JB_ANTI,
    JB_NOT_IN,
    JB_JOIN_TYPES
} jb_join_type;

typedef enum {
    JB_OUTPUT_ROWS,  // the columns, materialised
    JB_OUTPUT_PAIRS, // row numbers, from 0
    JB_OUTPUT_SUM,   // the row count and each integer column's sum modulo 2^64; nothing is stored
} jb_output;

// An output column reads the first of its sources whose side has a row, and is NULL without one.
typedef struct {
    const char *name;
    const jb_column *sources[2];
} jb_output_column;

typedef struct {
    const jb_table *tables[2];
    jb_join_type type;
    jb_condition on, where;
    jb_output output;
    size_t column_count;
    jb_output_column *columns;
    jb_arena arena;
} jb_query;

typedef struct {
    const jb_table *left, *right;
    jb_join_type type;
    const char *on, *where; // either may be NULL
    jb_output output;
    bool with_keys; // whether rows include the key columns, as `join` does and benchmarks do not
} jb_query_text;

// The tables must outlive the query. Release it whether or not this succeeds.
bool jb_query_init(jb_query *query, const jb_query_text *text, jb_error *error);
void jb_query_release(jb_query *query);

// The side that an output column reads in rows that have these sides; JB_CONSTANT for neither.
static inline jb_side jb_source_side(const jb_output_column *column, bool left, bool right) {
    return left && column->sources[JB_LEFT]     ? JB_LEFT
           : right && column->sources[JB_RIGHT] ? JB_RIGHT
                                                : JB_CONSTANT;
}

// The bytes of the columns that the query reads.
size_t jb_query_input_bytes(const jb_query *query);
