// Generated tables. Every value is a function of the seed and its row, so the bytes are the same
// for any number of threads. docs/workloads.md defines each field.
#pragma once

#include "runtime/pool.h"
#include "table/table.h"

typedef enum { JB_KEY_INT64, JB_KEY_INT32, JB_KEY_STRING } jb_key_type;
typedef enum { JB_KEYS_SPARSE, JB_KEYS_DENSE, JB_KEYS_STRIDED } jb_key_shape;
typedef enum { JB_ON_EQUAL, JB_ON_RESIDUAL, JB_ON_BAND, JB_ON_LESS } jb_condition_shape;

enum { JB_MAX_KEY_COLUMNS = 8, JB_MAX_PAYLOADS = 64 };

typedef struct {
    size_t rows[2];
    jb_key_type key_type;
    size_t key_columns;
    jb_key_shape keys;
    bool sorted;
    double zipf[2];
    double match; // the share of left rows whose key is on the right
    size_t dups;  // right rows for each right key
    double nulls;
    size_t payloads;
    jb_condition_shape condition;
    double right_dropped; // the share of right rows that a term of the condition turns away
    uint64_t seed;
} jb_workload;

// Why there is no such workload, or NULL if there is.
const char *jb_workload_obstacle(const jb_workload *workload);

size_t jb_workload_bytes(const jb_workload *workload);

// The tables start zeroed. Release them whether or not this succeeds.
bool jb_generate(jb_table tables[2], const jb_workload *workload, jb_pool *pool, jb_error *error);

typedef struct {
    size_t first, count;
} jb_slice;

// One of `parts` nearly equal slices of some rows, from 0.
static inline jb_slice jb_slice_of(size_t rows, size_t part, size_t parts) {
    return (jb_slice){rows * part / parts, rows * (part + 1) / parts - rows * part / parts};
}

// Makes that slice of each table, and nothing of the other rows.
bool jb_generate_slice(jb_table tables[2], const jb_workload *workload, size_t part, size_t parts,
                       jb_pool *pool, jb_error *error);

// The workload's condition, as `--on` would spell it.
const char *jb_workload_condition(const jb_workload *workload, jb_arena *arena, jb_error *error);
