// Which shards of a sweep a folder of result files has, and which it lacks.
#pragma once

#include <jansson.h>

#include <stdbool.h>

// Adds the shards of one file's context to `shards`, an object that has each "I/N" as a key.
bool jb_add_shards(json_t *shards, const json_t *context);

// Lists them in the context of the whole, with a warning if any is missing.
bool jb_record_shards(json_t *context, json_t *shards);

// That warning, or NULL.
const char *jb_missing_shards(const json_t *context);

enum { JB_MOST_SHARDS = 65536 };
