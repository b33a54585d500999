// SQL's comparisons, one pair of rows at a time. This shares no code with the joins' own.
#pragma once

#include "table/condition.h"

typedef struct {
    int64_t of[2]; // a row of each side, or JB_NO_ROW where it is padded
} jb_row_pair;

enum { JB_NO_ROW = -1 };

// Negative, zero or positive, for two rows of the term's right operand that are not NULL.
int jb_compare_right_rows(const jb_term *term, uint32_t a, uint32_t b);

// Mixes a key's values in `count` rows into `hashes`, alike for equal values. Sets `unmatchable`
// for the rows that it equals nothing in.
void jb_hash_key(const jb_term *key, jb_side side, size_t first, size_t count, uint64_t *hashes,
                 bool *unmatchable);

bool jb_term_is_true(const jb_term *term, jb_row_pair rows);

static inline bool jb_condition_is_true(const jb_condition *condition, jb_row_pair rows) {
    for (size_t i = 0; i < condition->count; i++)
        JB_TRY(jb_term_is_true(&condition->terms[i], rows));
    return true;
}
