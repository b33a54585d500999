// Judging one joinbench against another, in randomised pairs of fresh processes.
#pragma once

#include "bench/changes.h"

typedef struct {
    // As `run` takes them, each ending with NULL.
    const char *const *cases;   // the axes and the suite
    const char *const *options; // for every process
    double seconds;             // after which no pair is started
    unsigned timeout;           // for one process
} jb_gate_plan;

// The sources of `changes` are the two programs. They inherit the calling thread's binding.
bool jb_gate(jb_changes *changes, const jb_gate_plan *plan, jb_error *error);
