// SQL's comparisons, one pair of rows at a time. This shares no code with the joins' own.
#pragma once

#include "table/condition.h"

typedef struct {
    int64_t of[2]; // a row of each side, or JB_NO_ROW where it is padded
} jb_row_pair;

enum { JB_NO_ROW = -1 };

typedef struct {
    bool null;
    __int128 integer;
    double real;
    jb_text text;
} jb_value;

jb_value jb_operand_value(const jb_term *term, size_t operand, jb_row_pair rows);

// Negative, zero or positive, for values that are not NULL.
int jb_compare_values(jb_kind domain, const jb_value *a, const jb_value *b);

// The same for equal values.
uint64_t jb_hash_value(jb_kind domain, const jb_value *value);

bool jb_term_is_true(const jb_term *term, jb_row_pair rows);
bool jb_condition_is_true(const jb_condition *condition, jb_row_pair rows);
