// What cases share: their tables, their query and its expected answer. Each step does nothing if
// the last case has left what this one needs.
#pragma once

#include "bench/sweep.h"

// Starts zeroed, apart from the sweep.
typedef struct {
    const jb_sweep *sweep;
    const jb_case *tables_for, *query_for;
    jb_table generated[2]; // this rank's slices
    jb_table whole[2];     // their columns, and the rows of all the ranks
    jb_query query;
    jb_digest expected;
    bool has_expected;
    const char *obstacle; // set by a step that finds that no case of this query can run
    jb_arena arena;       // of the query
} jb_inputs;

// Releases what the case does not share with the last one; with no case, everything.
void jb_keep_inputs_for(jb_inputs *inputs, const jb_case *c);

bool jb_make_tables(jb_inputs *inputs, const jb_case *c, jb_error *error);
bool jb_make_query(jb_inputs *inputs, const jb_case *c, jb_error *error);
bool jb_make_expected(jb_inputs *inputs, jb_error *error);
