// Saving a sweep after every case, and going on with one. The file under the final name is always
// whole.
#pragma once

#include "bench/results.h"
#include "runtime/file.h"

// Starts zeroed.
typedef struct jb_checkpoint {
    const char *path;
    bool once; // a pipe takes the results only at the end
    size_t saves;
    double due; // no save starts before this time
    jb_new_file spare;
    jb_results_mark in_spare, in_place;
} jb_checkpoint;

// Finds out now, rather than after the first case, whether the file can be written.
bool jb_checkpoint_open(jb_checkpoint *checkpoint, const char *path, jb_error *error);
bool jb_checkpoint_update(jb_checkpoint *checkpoint, json_t *results, jb_error *error);
// Leaves the file as the last update did.
void jb_checkpoint_close(jb_checkpoint *checkpoint);

// Takes the results of a file in place of the sweep's own, which are still empty, and drops the
// cases that the file has. Those that it skipped are tried again.
bool jb_resume(jb_sweep *sweep, const char *path, jb_error *error);
