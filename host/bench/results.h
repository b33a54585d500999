// Result files: Google Benchmark's JSON, with our fields added. docs/results.md lists them.
#pragma once

#include "bench/sweep.h"

enum { JB_RESULT_FORMAT = 1 };

json_t *jb_results_new(json_t *machine, jb_error *error);
bool jb_results_add(json_t *results, const jb_group *group, jb_error *error);
const char *jb_first_skip_reason(const json_t *results);
bool jb_results_save(const json_t *results, const char *path, jb_error *error);
