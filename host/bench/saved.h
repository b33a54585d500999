// Reading result files back.
#pragma once

#include <jansson.h>

#include "runtime/memory.h"

typedef struct {
    const char *name;
    const char *label;  // NULL if it has none
    const json_t *axes; // its `case` object
    bool wrong;
    // The rest is empty for a wrong result.
    size_t repetitions;
    double *seconds;       // sorted
    const json_t *typical; // the row of the repetition with the median time
} jb_saved_case;

// Starts zeroed.
typedef struct {
    json_t *root; // with `context`, `benchmarks` and `skipped`
    size_t count;
    jb_saved_case *cases;
    jb_arena arena;
} jb_saved_run;

// Reads a result file, or a folder of them as the pieces of one sweep, with the first piece's
// context. Release the run whether or not this succeeds.
bool jb_saved_load(jb_saved_run *run, const char *path, jb_error *error);
void jb_saved_release(jb_saved_run *run);

// NULL if the run has no case of that name.
const jb_saved_case *jb_saved_find(const jb_saved_run *run, const char *name);
