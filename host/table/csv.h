// CSV files. A column whose values are all plainly written integers is read as integers; any other
// stays text, so that every field can be written back exactly as it was.
#pragma once

#include <stdio.h>

#include "table/result.h"

typedef struct {
    bool no_header;
    char delimiter;                  // 0: a comma, or else what the first line has of ; tab |
    const char *null_text;           // read as NULL besides an unquoted empty field and \N
    const char *const *text_columns; // never read as numbers; ends with NULL
} jb_csv_options;

bool jb_csv_read(jb_table *table, const char *path, const jb_csv_options *options, jb_error *error);

// Write errors are left in the stream.
void jb_csv_write(FILE *stream, const jb_rows *rows);
