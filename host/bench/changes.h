// What changed from an old run to a new one, case by case.
#pragma once

#include "bench/saved.h"
#include "bench/statistics.h"

typedef enum { JB_OLD, JB_NEW } jb_age;

// Of a case's time and memory, the later in this order is the case's.
typedef enum {
    JB_CHANGE_SAME,
    JB_CHANGE_IMPROVED,
    JB_CHANGE_INCONCLUSIVE,
    JB_CHANGE_REGRESSED,
    // These have no times to compare.
    JB_CHANGE_WRONG,
    JB_CHANGE_CRASHED,
    JB_CHANGE_VANISHED,
    JB_CHANGE_ADDED,
    JB_CHANGE_SKIPPED,
    JB_OUTCOMES
} jb_outcome;

typedef struct {
    const char *name, *label;
    const char *title; // the label, and what tells the case from others that have it
    jb_outcome outcome;
    const char *note;         // may be NULL
    double seconds[2];        // medians, by age; 0 if there are none
    jb_interval time, memory; // logarithms of new over old; the estimate is NaN if there is none
    size_t pairs;             // that a gate took
} jb_change;

// Starts zeroed, apart from the sources, the margin and `gated`.
typedef struct {
    const char *sources[2];
    double margin; // the logarithm of the largest ratio that is tolerated
    bool gated;
    jb_saved_run runs[2];

    const char *builds[2]; // the engine and its version
    const char *notices[2];
    size_t notice_count;
    bool alike; // one engine on one kind of machine, so that to be slower is to regress
    size_t count;
    jb_change *cases;
    jb_arena arena;
} jb_changes;

// Lists the cases of both runs. Those that both have timed are left inconclusive. There is room for
// one case more.
bool jb_match_cases(jb_changes *changes, jb_error *error);

// Matches the cases, and judges each by its repetitions.
bool jb_compare_runs(jb_changes *changes, jb_error *error);
void jb_changes_release(jb_changes *changes);

// The logarithm of the new peak memory over the old, or NaN if a run does not record it.
double jb_memory_change(const jb_saved_case *before, const jb_saved_case *after);

jb_outcome jb_judge(jb_interval change, double margin);

// Whether a case makes the exit status 1.
bool jb_change_fails(const jb_changes *changes, const jb_change *change);
size_t jb_count_failures(const jb_changes *changes);

// notices.c: sets the builds, the notices and `alike` from the runs' contexts.
bool jb_compare_contexts(jb_changes *changes, jb_error *error);
