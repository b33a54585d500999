// Numbers as text, and text as numbers.
#pragma once

#include "table/table.h"

enum { JB_NUMBER_TEXT = 32 };

jb_text jb_trim(jb_text text);

// Reads any spelling of a number, and tells its kind: JB_INT64 (007, +7 and 7.0 too), JB_REAL, or
// JB_TEXT for none. An integer too long for 64 bits is text, since a real would lose its digits.
jb_kind jb_read_number(jb_text text, int64_t *integer, double *real);

typedef struct {
    jb_column column; // of kind JB_TEXT if some value is no number, or would lose digits
    size_t bad_row;   // the first such
    // The column is more likely numbers, with decimal commas or a word for NULL, than text.
    bool doubtful;
} jb_numbers;

// The numbers that a text column spells. Blanks among them are NULL.
bool jb_column_numbers(jb_numbers *numbers, const jb_column *text, size_t rows, jb_arena *arena,
                       jb_error *error);

// The column's first value with a point, if every point in it could be separating thousands.
jb_text jb_point_that_may_group(const jb_column *text, size_t rows);

// A value that is not NULL, as text. Reals get the fewest digits that read back the same.
jb_text jb_spell(const jb_column *column, size_t row, char room[JB_NUMBER_TEXT]);
