// Key encoding: any list of equalities becomes one word for each row, equal for rows that match.
//
// A single integer column is its own word, uncopied. Otherwise parts are packed side by side, as
// many as fit with their ranges on the build side, and a hash of the others is added. Once those
// others have been checked again, equal words prove the packed ones equal.
#pragma once

#include "kernels/cpu/kernels.h"
#include "runtime/pool.h"
#include "table/condition.h"

typedef struct {
    const void *values;
    size_t width; // 4 or 8 bytes
} jb_array;

static inline int64_t jb_array_at(jb_array array, size_t index) {
    return array.width == 4 ? ((const int32_t *)array.values)[index]
                            : ((const int64_t *)array.values)[index];
}

typedef struct {
    const jb_condition *equalities;
    bool plain;
    uint64_t packed; // a bit for each equality that needs no second check
    jb_packing parts[JB_MAX_TERMS];
    size_t width;             // bytes that a word needs
    const uint8_t *usable[2]; // 0 for a row that can match nothing; no array if there is none

    jb_scope scope;
    jb_pool *pool;
    const jb_kernels *narrow, *wide;
} jb_keys;

// Whether NULLs on the two sides can match each other under the term.
bool jb_nulls_match(const jb_term *term);

// Whether the equalities are one pair of integer columns that need no encoding.
bool jb_keys_are_plain(const jb_condition *equalities);

// Chooses the layout, from the build side's values. The equalities must outlive the keys.
bool jb_plan_keys(jb_keys *keys, const jb_condition *equalities, jb_side build,
                  const jb_scope *scope, jb_pool *pool, jb_isa isa);

// The words of up to a batch of rows, `width` bytes each, which is at least what they need.
void jb_encode_batch(const jb_keys *keys, jb_side side, size_t first, size_t count, size_t width,
                     jb_words *words);

// The words of all a side's rows.
bool jb_encode_side(const jb_keys *keys, jb_side side, jb_array *words);
