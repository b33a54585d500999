// What may be written, and where. Every command asks before it joins or measures anything.
#pragma once

#include "cli/cli.h"
#include "table/npy.h"

// The files that are read of a table's folder.
#define JB_COLUMN_FILES "*" JB_NPY_SUFFIX

typedef struct {
    jb_option option;          // that names the output
    const char *formats;       // what is written, for a message: "CSV"
    const char *suffixes;      // of those formats: ".md .markdown"
    const char *operand_files; // what is read of a folder; NULL if an operand is a suite
    bool replaces_operand;     // may do so, with --overwrite
} jb_output_kind;

// Refuses an output that is a file which the command reads, or is named like another format.
bool jb_check_output(const jb_invocation *invocation, const jb_output_kind *kind, jb_error *error);

// Whether the option is `-`.
bool jb_is_standard_output(const jb_invocation *invocation, jb_option option);
// The file that the option names: NULL if it is `-`, or was not given.
const char *jb_output_path(const jb_invocation *invocation, jb_option option);

// Refuses a file that holds something, unless --overwrite was given.
bool jb_check_overwrite(const jb_invocation *invocation, jb_option option, jb_error *error);
