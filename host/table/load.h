// The files of tables, read by all of a pool's threads.
#pragma once

#include "runtime/memory.h"
#include "runtime/pool.h"

enum { JB_FILE_PADDING = 128 };

// The bytes of a file or pipe, with JB_FILE_PADDING zeros after them, so that text can be looked at
// a vector at a time.
char *jb_load_file(jb_arena *arena, const char *path, jb_pool *pool, size_t *size, jb_error *error);
