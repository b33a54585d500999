// Results as a flat table, with one record for each case.
#pragma once

#include "bench/saved.h"

// Starts zeroed.
typedef struct {
    json_t *columns; // each name, in order, and whether it is an axis
    json_t *records; // objects, which lack the columns that do not apply to them
} jb_records;

// Release them whether or not this succeeds.
bool jb_make_records(jb_records *records, const jb_saved_run *run, jb_error *error);
void jb_records_release(jb_records *records);
