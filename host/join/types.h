// The join types, as data. Strategies and back ends read this; none of them names a type.
#pragma once

#include "table/query.h"

typedef struct {
    bool pairs;        // each matching pair
    bool matched[2];   // once, each row of that side which has a match
    bool unmatched[2]; // each row of that side which has none
} jb_emits;

typedef struct {
    const char *name;
    const char *aliases; // Spark's other spellings, without underscores, separated by spaces
    jb_emits emits;
    bool null_aware; // a NULL key is unknown, rather than unmatched
} jb_type_info;

extern const jb_type_info jb_types[JB_JOIN_TYPES];

// Whether rows of the side come out on their own.
static inline bool jb_emits_singles(const jb_emits *emits, jb_side side) {
    return emits->matched[side] || emits->unmatched[side];
}

// Whether rows of either side do.
static inline bool jb_emits_any_singles(const jb_emits *emits) {
    return jb_emits_singles(emits, JB_LEFT) || jb_emits_singles(emits, JB_RIGHT);
}
