// CSV files. A column whose values are all plainly written integers is read as integers; any other
// stays text, so that every field can be written back exactly as it was.
#pragma once

#include "runtime/file.h"
#include "table/result.h"

typedef struct {
    bool no_header;
    char delimiter;                  // 0: a comma, or else what the first line has of ; tab |
    const char *null_text;           // read as NULL besides an unquoted empty field and \N
    const char *const *text_columns; // never read as numbers; ends with NULL
    size_t block_bytes;              // what a thread reads at a time; 0 for the usual
} jb_csv_options;

bool jb_csv_read(jb_table *table, const char *path, const jb_csv_options *options, jb_pool *pool,
                 jb_error *error);

// The line, from 1, of a place in the text of a file that has been read.
size_t jb_csv_line(const char *text, const char *place);

// Writes the header, and makes `writer` write rows after it. Their texts must lie in files that
// jb_load_file read.
bool jb_csv_start(jb_writer *writer, jb_new_file *file, const jb_rows *rows, jb_error *error);
