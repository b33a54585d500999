// Result files: Google Benchmark's JSON, with our fields added. docs/results.md lists them.
#pragma once

#include "bench/sweep.h"

enum { JB_RESULT_FORMAT = 1 };

json_t *jb_results_new(json_t *machine, jb_error *error);
// Adds one of the group's cases.
bool jb_results_add(json_t *results, const jb_measurement *m, const jb_group *group,
                    jb_error *error);
json_t *jb_case_name(const jb_case *c, const jb_given_tables *given);
const char *jb_first_skip_reason(const json_t *results);

// Where the rows of `benchmarks` end in a file.
typedef struct {
    size_t rows;
    long offset;
} jb_results_mark;

// Writes all the results, given a zeroed mark. Given the mark of an earlier writing to this file,
// it brings the file up to date, apart from its context.
jb_results_mark jb_results_write(FILE *stream, const json_t *results, jb_results_mark from);
