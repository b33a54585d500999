// The syntax of CSV: RFC 4180, with any line ends. Quotes come only in pairs, so a line end closes
// a record exactly when an even number of quotes come before it. That lets threads start anywhere.
//
// The text must be followed by a line feed and 64 more readable bytes.
#pragma once

#include "table/table.h"

typedef enum { JB_UNQUOTED, JB_QUOTED, JB_QUOTES_INSIDE } jb_quoting;

typedef struct {
    const char *bytes; // within the outer quotes; those inside are still doubled
    uint32_t length;
    jb_quoting quoting;
} jb_csv_field;

typedef enum {
    JB_CSV_FINE,
    JB_CSV_STRAY_QUOTE,
    JB_CSV_OPEN_QUOTE,
    JB_CSV_LONG_FIELD,
    JB_CSV_RAGGED,
} jb_csv_fault;

// Fill in the first three lines and zero the rest.
typedef struct {
    const char *at, *end; // records that start between these are read
    const char *text_end;
    char delimiter;

    jb_csv_fault fault;   // it lies at `at`
    size_t fields;        // of a ragged record
    size_t empty_records; // those of nothing but delimiters
    const char *first_empty;
} jb_csv_scanner;

// Reads one record, and returns the number of its fields, of which it stores up to `room`.
size_t jb_csv_scan_record(jb_csv_scanner *scanner, jb_csv_field *fields, size_t room);

// Reads up to `most` records of `columns` fields, and returns their number. A blank line is no
// record, except where it is the only column's empty field.
size_t jb_csv_scan(jb_csv_scanner *scanner, jb_csv_field *fields, size_t columns, size_t most);

// The line ends in a stretch of text, by whether an odd number of its quotes come before them.
typedef struct {
    size_t line_ends[2];
    const char *after_first[2];
    bool odd_quotes;
} jb_csv_survey;

jb_csv_survey jb_csv_survey_of(const char *text, size_t size);

// Makes doubled quotes single, in place, and returns the new length. Line numbers stay as they are.
size_t jb_csv_undouble(char *bytes, size_t length);
