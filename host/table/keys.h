// Key encoding: any list of equalities becomes one word for each row, equal for rows that match.
//
// A single integer column is its own word, uncopied. Several parts are packed side by side when
// their ranges fit. Otherwise the word is a hash, and the keys are not `exact`.
#pragma once

#include "runtime/pool.h"
#include "table/condition.h"

typedef struct {
    const void *values;
    size_t width; // 4 or 8 bytes
} jb_array;

typedef struct {
    jb_array words[2];
    const uint8_t *usable[2]; // 0 for a row that can match nothing; no array if there is none
    bool exact;               // whether equal words prove equal keys
} jb_keys;

// Whether NULLs on the two sides can match each other under the term.
bool jb_nulls_match(const jb_term *term);

// Whether the equalities are one pair of integer columns that need no encoding.
bool jb_keys_are_plain(const jb_condition *equalities);

bool jb_encode_keys(jb_keys *keys, const jb_condition *equalities, const jb_scope *scope,
                    jb_pool *pool);
