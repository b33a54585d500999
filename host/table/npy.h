// Folders of NumPy files: NAME.npy is a column, and a boolean NAME.valid.npy beside it marks the
// rows that are not NULL. Columns are in the order of their names.
#pragma once

#include "table/result.h"

bool jb_npy_read(jb_table *table, const char *folder, jb_pool *pool, jb_error *error);

// Makes `writer`, which has only its pool yet, write to a folder that is new or empty. The columns
// get types that hold all of `sources`; one that was read from a NumPy file keeps its type.
// `padded` says whether rows may have NULLs that the sources do not.
bool jb_npy_start(jb_writer *writer, const char *folder, const jb_rows *sources, bool padded,
                  jb_error *error);
// Puts the files in place if `keep` is true, and removes them otherwise. It must follow every
// start.
bool jb_npy_finish(jb_writer *writer, bool keep, jb_error *error);

// Both of those, for a table, whose rows keep their order.
bool jb_npy_write(const char *folder, jb_table *table, jb_pool *pool, jb_error *error);

#define JB_NPY_MAGIC "\x93NUMPY"
#define JB_NPY_SUFFIX ".npy"
#define JB_NPY_VALID_SUFFIX ".valid.npy"
// Lies in a folder until all its columns are written, so that some never pass for all.
#define JB_NPY_UNFINISHED "UNFINISHED"
