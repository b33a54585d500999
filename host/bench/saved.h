// Reading result files back.
#pragma once

#include "bench/fields.h"
#include "runtime/memory.h"

typedef struct {
    const char *name;
    const char *label;  // NULL if it has none
    const json_t *axes; // its `case` object
    bool wrong;
    const json_t *typical; // the row of the repetition with the median time, or of a wrong result
    // The rest is empty for a wrong result.
    size_t repetitions;
    double *seconds;   // sorted
    double peak_bytes; // the most of any, since a late worker may allocate nothing; or NaN
} jb_saved_case;

// Starts zeroed.
typedef struct {
    json_t *root; // with `context`, `benchmarks` and `skipped`
    size_t count;
    jb_saved_case *cases;
    json_t *places, *skips; // by name: an index of `cases`, and a row of `skipped`
    jb_arena arena;
} jb_saved_run;

// The files that are read of a folder.
#define JB_RESULT_FILES "[!.]*.json"

// Reads a result file, or a folder of them as the pieces of one sweep, with the first piece's
// context and warnings in it of missing and unfinished shards. Release the run whether or not this
// succeeds.
bool jb_saved_load(jb_saved_run *run, const char *path, jb_error *error);
// The same for results that are in memory, which the run then shares.
bool jb_saved_view(jb_saved_run *run, json_t *results, jb_error *error);
void jb_saved_release(jb_saved_run *run);

// NULL if the run has no case of that name.
const jb_saved_case *jb_saved_find(const jb_saved_run *run, const char *name);

// A field of the case's typical row, or NULL if it was not measured.
json_t *jb_saved_figure(const jb_saved_case *c, const char *field);

// Why the run has no time for a case, or NULL if it does not say.
const char *jb_skip_reason(const jb_saved_run *run, const char *name);
