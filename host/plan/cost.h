// The cost model of equi-joins on the CPU. A method is so much of each kind of work, and each kind
// has a price. What decides is how many rows are moved, and how many accesses leave a cache.
#pragma once

#include "join/method.h"
#include "plan/sample.h"

typedef enum {
    JB_WORK_BLOOM_ADD,
    JB_WORK_BLOOM_TEST,
    JB_WORK_SELECT, // a row that passes a filter
    JB_WORK_MOVE_ROW,
    JB_WORK_MOVE_BYTE,
    JB_WORK_MOVE_RECORD,
    JB_WORK_HASH_INSERT,
    JB_WORK_HASH_FIND,
    JB_WORK_HASH_MISS,
    JB_WORK_DIRECT_INSERT,
    JB_WORK_DIRECT_FIND,
    JB_WORK_GROUP, // a build row whose key repeats
    JB_WORK_RUN,   // a lookup that leads to such rows
    JB_WORK_MARK,  // a key that may come out on its own
    JB_WORK_SORT,
    JB_WORK_SORTED_INSERT,
    JB_WORK_MERGE,
    JB_WORK_CHECK_ORDER,
    JB_WORK_PAST_L1, // an access at random
    JB_WORK_PAST_L2,
    JB_WORK_PAST_L3,
    JB_WORK_READ_BYTE, // of a probe row, apart from its key
    JB_WORK_START,     // a phase on all the threads
    JB_WORK_KINDS
} jb_work;

// What follows from building one side, whatever the strategy.
typedef struct {
    jb_find need;
    size_t width;
    double fetched[2];  // bytes read by row number, of a build row and of a probe row
    double probe_bytes; // of a probe row, apart from its key
    bool rechecks;      // pairs face a residual
    bool first_settles; // a probe row is done with its key's first build row
} jb_layout;

typedef struct {
    const jb_query *query;
    const jb_topology *topology;
    size_t threads;
    jb_traits sides[2];
    jb_layout layouts[2];
} jb_situation;

// Samples the tables. The terms are left as they were.
bool jb_assess(jb_situation *situation, const jb_query *query, jb_terms *terms, jb_pool *pool,
               jb_isa isa, jb_error *error);

typedef struct {
    double amounts[JB_WORK_KINDS];
    double table_bytes; // of one table for the whole build side
    bool direct;
    double pairs;   // with equal keys
    double seconds; // without the work that every method has, such as writing the output
} jb_cost;

jb_cost jb_cost_of(const jb_method *method, const jb_situation *situation);
