// Suites: JSON files that name cases by the flags of `run`.
#pragma once

#include "bench/case.h"
#include "runtime/file.h"

// The files of workloads/suites, by name.
extern const jb_embedded_file jb_suites[];

// Adds the cases of a built-in suite or a suite file. Axes given in `flags` replace the suite's.
// `repetitions` is set if the suite gives it.
bool jb_add_suite(jb_cases *cases, const char *name, const jb_grid *flags, double *repetitions,
                  jb_error *error);

enum { JB_MAX_REPETITIONS = 10000 };
