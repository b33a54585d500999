// What a sample of each side's rows tells of their keys.
#pragma once

#include "join/keys.h"
#include "join/terms.h"

typedef struct {
    double rows;    // that reach the strategy: no NULL key, and past the one-sided terms
    double keys;    // distinct ones among them
    double cold;    // the share of rows whose key is neither frequent nor the row before's
    double match;   // the share whose key the other side has
    jb_range range; // of the key words; JB_NO_RANGE if unknown
    bool sorted;
    size_t key_width;
    uint64_t packed; // as in jb_keys, if this side builds
} jb_traits;

// A side that is too small to repay a sample, or whose columns have no values, is taken to have
// keys that are distinct, sparse and shuffled.
bool jb_sample(jb_traits traits[2], const jb_query *query, const jb_terms *terms, jb_pool *pool,
               jb_isa isa, jb_error *error);
