// Notes on standard error about inputs that can be used, but may not be what their user means.
#pragma once

#include "bench/saved.h"
#include "cli/cli.h"

// tables.c: the pool of the case at hand, or before there is one, that of all cores.
jb_pool *jb_pool_for_tables(const jb_invocation *invocation);

// Notes rows of nothing but delimiters, keys that share no value, and keys in two encodings.
void jb_note_query(const jb_invocation *invocation, const jb_query *query);

// The same for the invocation's condition. One that does not fit the tables gets no notes.
void jb_note_tables(const jb_invocation *invocation, const jb_table tables[2]);

// As jb_saved_load, with a note of any shards that are missing or unfinished.
bool jb_load_results(jb_saved_run *run, const char *path, jb_error *error);
