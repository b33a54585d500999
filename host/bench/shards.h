// What the result files of a sweep lack: whole shards, or the last cases of a run.
#pragma once

#include <jansson.h>

#include <stdbool.h>

// Adds the shards of one file's context to `shards`, an object that has each "I/N" as a key.
bool jb_add_shards(json_t *shards, const json_t *context);

// Lists them in the context of the whole, with a warning if any is missing.
bool jb_record_shards(json_t *context, json_t *shards);

// Adds or removes the warning that a run's file has until its last case is done.
bool jb_mark_unfinished(json_t *context, bool unfinished);

// Gives the context of the whole the warnings of one piece: all of that kind, and others on new
// subjects.
bool jb_pass_on_warnings(json_t *context, const json_t *piece);

// Whether a warning is of missing shards or of an unfinished run.
bool jb_warns_of_absence(const json_t *warning);

enum { JB_MOST_SHARDS = 65536 };
