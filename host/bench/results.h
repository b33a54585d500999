// Result files: Google Benchmark's JSON, with our fields added. docs/results.md lists them.
#pragma once

#include "bench/sweep.h"

enum { JB_RESULT_FORMAT = 1 };

json_t *jb_results_new(json_t *machine, jb_error *error);
bool jb_results_add(json_t *results, const jb_group *group, jb_error *error);
const char *jb_first_skip_reason(const json_t *results);
void jb_results_write(FILE *stream, const json_t *results);
