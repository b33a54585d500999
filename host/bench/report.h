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

// Adds the run that was read from `path`. False if there is no memory for it.
bool jb_report_add(jb_report *report, const jb_saved_run *run, const char *path);
bool jb_report_write(const jb_report *report, FILE *stream, jb_error *error);
void jb_report_release(jb_report *report);
