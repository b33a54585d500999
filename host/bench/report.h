// One offline HTML page from saved runs. This side reduces each case to its quartiles and a few
// fields; the scripts in page/ do the rest, so that the page can be filtered.
#pragma once

#include <stdio.h>

#include "bench/saved.h"

// Starts zeroed.
typedef struct {
    json_t *runs;
    size_t cases, wrong, skipped;
} jb_report;

// Adds a result file, or a folder of the pieces of one sweep.
bool jb_report_add(jb_report *report, const char *path, jb_error *error);
bool jb_report_write(const jb_report *report, FILE *stream, jb_error *error);
void jb_report_release(jb_report *report);
