// What `compare` and `gate` share: the margin, and where the verdicts go.
#pragma once

#include "bench/changes.h"
#include "cli/cli.h"

#define JB_VERDICT_OPTIONS                                                                         \
    (JB_RANGE(JB_OPTION_MARGIN, JB_OPTION_JUNIT) | JB_ONLY(JB_OPTION_OVERWRITE))

// Reads the margin, and finds out before any work whether the summaries can be written.
bool jb_prepare_verdicts(jb_changes *changes, const jb_invocation *invocation, jb_error *error);

// Prints and writes the summaries, and sets the exit status.
bool jb_give_verdicts(const jb_changes *changes, jb_invocation *invocation, jb_error *error);
