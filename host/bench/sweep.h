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
    jb_cases *cases;
    const jb_given_tables *given;
    jb_repeating repeating;
    double most_pairs;                // that a nested loop may compare
    bool oversubscribe;               // run cases that have more threads than the machine
    json_t *results;                  // from jb_results_new
    struct jb_checkpoint *checkpoint; // where they are saved as they come, if anywhere
    size_t verdicts[JB_WRONG + 1];    // counted as cases finish
    size_t unstable;
} jb_sweep;

// Prints the table as it goes, and adds to the results.
bool jb_run_sweep(jb_sweep *sweep, jb_error *error);

// Why a case cannot run here, as far as its axes tell, or NULL.
const char *jb_sweep_obstacle(const jb_sweep *sweep, const jb_case *c);

// Cases that share a query and a label, as far as they have run.
typedef struct {
    const jb_given_tables *given;
    const jb_query *query; // NULL, with `expected`, if no case got as far
    const jb_digest *expected;
    jb_measurement *measurements;
    size_t count;
} jb_group;
