// The man page and bash completion, made from the commands and their options.
#pragma once

#include "cli/cli.h"

enum { JB_MOST_ENTRIES = JB_OPTIONS + JB_AXES + 2 };

// options.c: a command's options and axes as popt takes them. The last entry has no name.
bool jb_list_options(struct poptOption *entries, const jb_command *command, jb_arena *arena,
                     jb_error *error);
// The names of an entry's values; NULL past the last, and if they have none.
const char *jb_entry_value(const struct poptOption *entry, size_t value);

bool jb_print_man_page(const jb_command *const *commands, size_t count, jb_arena *arena,
                       jb_error *error);
bool jb_print_completion(const jb_command *const *commands, size_t count, jb_arena *arena,
                         jb_error *error);
