// Notes on standard error about tables that can be joined, but perhaps not as their user means.
#pragma once

#include "cli/cli.h"

// tables.c: the pool of the case at hand, or before there is one, that of all cores.
jb_pool *jb_pool_for_tables(const jb_invocation *invocation);

// Notes rows of nothing but delimiters, keys that share no value, and keys in two encodings.
void jb_note_query(const jb_invocation *invocation, const jb_query *query);

// The same for the invocation's condition. One that does not fit the tables gets no notes.
void jb_note_tables(const jb_invocation *invocation, const jb_table tables[2]);
