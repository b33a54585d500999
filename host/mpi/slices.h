// A rank's slices of the tables, and the query restated for any other rows of them.
//
// The tables are generated: a key is a column of the same kind on both sides, there is no WHERE,
// and all texts have one length and lie in the order of their rows.
#pragma once

#include "mpi/ranks.h"

// Fill in the first three fields and zero the rest. Release the arena afterwards.
typedef struct {
    const jb_query *whole;
    jb_pool *pool;
    jb_error *error;

    // Columns that the query does not read have no values. One more holds the rows' numbers.
    jb_table own[2];
    jb_query query; // of those
    size_t text_bytes;
    jb_arena arena;
} jb_slices;

bool jb_slices_init(jb_slices *slices);

// Gives a query of tables like the slices to other such tables.
bool jb_restate(jb_slices *slices, jb_query *query, const jb_table tables[2]);

// A table with the columns of `like`, and room for its rows.
bool jb_table_like(const jb_slices *slices, jb_table *table, const jb_table *like, size_t rows,
                   jb_arena *arena);

// What holds a table's rows: for each column, its values or texts, and any NULL flags.
typedef struct {
    size_t count;
    struct {
        char *data;
        size_t width;
    } of[2 * JB_MAX_KEY_COLUMNS + JB_MAX_PAYLOADS + 1];
} jb_arrays;

jb_arrays jb_arrays_of(const jb_slices *slices, const jb_table *table);

// The type that emits these: any pairs, and the rows of each side that have no match.
jb_join_type jb_type_keeping(bool pairs, bool left, bool right);

// Adds to WHERE that a column of a side is NULL, or is not.
void jb_require(jb_query *query, jb_side side, const jb_column *column, jb_operator test);
