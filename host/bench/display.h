// What a person sees of a sweep: a progress bar on a terminal, and a table for each group.
#pragma once

#include "bench/sweep.h"
#include "bench/words.h"

void jb_show_heading(const json_t *machine);
void jb_show_progress(size_t done, size_t total, const char *doing);
void jb_clear_progress(void);
void jb_show_group(const jb_group *group);
// Warnings come with the totals, and on a terminal before the first case too.
void jb_show_early_warnings(const json_t *context);
void jb_show_totals(const jb_sweep *sweep);

// A line for each case: its label, flags, estimated time and estimated memory, between tabs.
void jb_show_list(const jb_sweep *sweep);

// A case's axes as flags, each after a space.
jb_description jb_case_flags(const jb_case *c, const jb_given_tables *given);
// All the flags that make `run` repeat a case.
void jb_print_flags(FILE *stream, const char *before, const jb_case *c,
                    const jb_given_tables *given);
