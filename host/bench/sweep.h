// Running a list of cases. Adjacent cases share their tables and their reference answer.
#pragma once

#include "bench/measure.h"

// The user's own tables, in place of generated ones.
typedef struct {
    const jb_table *tables;
    const char *on, *where;
    const char *flags; // that name all this, quoted for a shell
} jb_given_tables;

typedef struct {
    jb_machine *machine;
    const jb_cases *cases;
    const jb_given_tables *given;
    size_t repetitions;
    double most_pairs;             // that a nested loop may compare
    json_t *results;               // from jb_results_new
    const char *checkpoint;        // a file that they are saved to as they come, if any
    size_t verdicts[JB_WRONG + 1]; // counted as cases finish
} jb_sweep;

// Prints the table as it goes, and adds to the results.
bool jb_run_sweep(jb_sweep *sweep, jb_error *error);

// Cases that share a query, once they have all run.
typedef struct {
    const jb_given_tables *given;
    const jb_query *query; // NULL, with `expected`, if no case got as far
    const jb_digest *expected;
    jb_measurement *measurements;
    size_t count;
} jb_group;
