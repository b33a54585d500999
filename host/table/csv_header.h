// The top of a CSV file: its delimiter, and the names of its columns.
#pragma once

#include "table/csv.h"
#include "table/csv_scan.h"

// Makes the table's columns, without values, and leaves the scanner at the first row. `text` is the
// whole file. If it is the scanner that fails, the caller reports its fault.
bool jb_csv_read_header(jb_table *table, char *text, jb_csv_scanner *scanner,
                        const jb_csv_options *options, bool *all_quoted, jb_error *error);
