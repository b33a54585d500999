// Folders of NumPy files: NAME.npy is a column, and a boolean NAME.valid.npy beside it marks the
// rows that are not NULL. Columns are in the order of their names.
#pragma once

#include "table/result.h"

bool jb_npy_read(jb_table *table, const char *folder, jb_error *error);

// The folder must be new or empty. A column keeps the NumPy type that it was read as.
bool jb_npy_write(const char *folder, const jb_rows *rows, jb_error *error);

#define JB_NPY_MAGIC "\x93NUMPY"
#define JB_NPY_SUFFIX ".npy"
#define JB_NPY_VALID_SUFFIX ".valid.npy"
// Lies in a folder until all its columns are written, so that some never pass for all.
#define JB_NPY_UNFINISHED "UNFINISHED"
