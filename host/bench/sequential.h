// Deciding, pair by pair, whether one quantity of one case has changed. Screening clears it or
// makes it a suspect. A suspect is judged on fresh pairs alone, so the luck that singled it out
// counts for nothing. docs/regressions.md has the reasoning.
#pragma once

#include "bench/changes.h"

enum { JB_MOST_SCREENING_PAIRS = 48, JB_MOST_CONFIRMING_PAIRS = 90 };

// Starts zeroed.
typedef struct {
    bool suspect, decided;
    size_t count; // in this stage
    double changes[JB_MOST_CONFIRMING_PAIRS];
    jb_interval interval; // the latest, or the one that decided
    jb_outcome outcome;
} jb_trial;

// Adds a pair's logarithm of new over old, unless the trial is decided. The chance of a false
// regression is shared between `trials` such trials.
bool jb_trial_add(jb_trial *trial, double change, double margin, size_t trials, jb_error *error);
