// What a case will cost, from its axes alone. Times are those of an ordinary server core, and may
// be out by a factor of two or three.
#pragma once

#include "bench/sweep.h"

typedef struct {
    double seconds; // with validation, and with whatever the previous case has not made already
    double table_bytes, bytes; // the second adds working memory and the output
    double pairs;              // that a nested loop compares; 0 for another strategy
    double repetitions;
} jb_estimate;

// `previous` is the case that runs before it, if any. `cores` stands for the machine.
jb_estimate jb_estimate_case(const jb_sweep *sweep, const jb_case *c, const jb_case *previous,
                             size_t cores);

// Refuses a case that plainly would not fit in memory. One that might is left to try.
bool jb_check_memory(const jb_sweep *sweep, const jb_case *c, jb_error *error);

// A sweep holds its results until it ends. This keeps the memory for them from its cases, or
// refuses a sweep whose results would not fit.
bool jb_set_results_aside(const jb_sweep *sweep, jb_error *error);
