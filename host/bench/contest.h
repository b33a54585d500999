// Timing every strategy that can run one query, beside the choices of `spark` and `auto`.
#pragma once

#include "bench/measure.h"

typedef struct {
    jb_case of;
    jb_method chosen;
    double seconds;   // the median; 0 if it had too many pairs to run
    jb_hint hints[2]; // that make Spark run a named strategy; none if no hint does
} jb_entrant;

// Each strategy with either side building.
enum { JB_ENTRANT_SPARK, JB_ENTRANT_AUTO, JB_NAMED_ENTRANTS, JB_MOST_ENTRANTS = 2 * JB_STRATEGIES };

// Fill in the first four fields and zero the rest.
typedef struct {
    jb_machine *machine;
    const jb_query *query;
    size_t repetitions;
    double most_pairs; // that a nested loop may compare; 0 for the default

    size_t count;
    jb_entrant entrants[JB_MOST_ENTRANTS];
    bool wrong; // the contest ended at a wrong result
} jb_contest;

// The case gives the back end, and Spark's settings.
bool jb_run_contest(jb_contest *contest, const jb_case *c, jb_error *error);

// The fastest entrant that ran, of all or of those that a hint names. NULL if there is none.
const jb_entrant *jb_fastest(const jb_contest *contest, bool hinted);
