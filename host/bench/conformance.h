// The conformance matrix: every case on every awkward join, against the reference.
#pragma once

#include "bench/machine.h"
#include "workloads/awkward.h"

typedef struct {
    size_t right, wrong; // joins; neither counts where the combination does not exist
} jb_tally;

// Adds to one tally for each case, and describes each wrong result on standard error. The cases'
// back ends must exist.
bool jb_check_awkward(jb_machine *machine, const jb_cases *cases, const jb_awkward *join,
                      jb_tally *tallies, jb_error *error);
