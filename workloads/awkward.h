// Small joins of the kinds that break engines: keys at the edges of their range, NULLs everywhere,
// hot keys, empty sides, odd sizes and every form of condition. `verify` and the tests run them.
#pragma once

#include "table/table.h"

typedef struct {
    const char *name;
    size_t rows[2];
    // Each side's columns, separated by spaces, as NAME:KIND:VALUES. KIND is i32, i64, f64 or str,
    // with ? after it for one NULL in five. VALUES is `edge` for the kind's special values, `any`,
    // `sorted`, `strided`, `clustered` or `hot`, or how many different values there are.
    const char *columns[2];
    const char *on, *where;
} jb_awkward;

extern const jb_awkward jb_awkward_joins[];
extern const size_t jb_awkward_count;

// The tables start zeroed. Release them whether or not this succeeds.
bool jb_make_awkward(jb_table tables[2], const jb_awkward *join, uint64_t seed, jb_error *error);
