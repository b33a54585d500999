// The statistics that Spark's shuffle of each side would report: a pass over the side applies its
// filter, hashes the keys as Spark does, and adds up the bytes that go to each partition.
//
// A side is read at most once, and only if a question needs it. After a failure the answers are 0.
#pragma once

#include "plan/spark/select.h"
#include "runtime/pool.h"

typedef struct {
    double bytes;       // of the rows
    size_t filled;      // partitions that have any
    double *partitions; // the bytes written to each, ascending
} jb_shuffle;

// For tables of which this process holds only the first `rows`, and others the rest.
typedef struct {
    size_t rows[2];
    bool (*sum)(double *values, size_t count, jb_error *error);
    bool (*merge_bits)(void *words, size_t count, jb_error *error); // of 32 bits
} jb_spark_peers;

// Fill in the first six fields and zero the rest. Release the arena afterwards.
typedef struct {
    const jb_spark_inputs *inputs;
    const jb_spark_plan *plan; // for its runtime filter
    size_t partition_count;
    jb_pool *pool;
    jb_error *error;
    const jb_spark_peers *peers; // if any

    jb_shuffle sides[2];
    _Atomic uint32_t *bloom;
    size_t bloom_blocks;
    jb_arena arena;
} jb_shuffles;

// The size that Spark plans again with.
double jb_shuffled_bytes(jb_shuffles *shuffles, jb_side side);

// No partition is larger.
double jb_partition_bound(jb_shuffles *shuffles, jb_side side);

size_t jb_filled_partitions(jb_shuffles *shuffles, jb_side side);

// The bytes of the partition that has `rank` smaller ones before it.
double jb_partition_bytes(jb_shuffles *shuffles, jb_side side, size_t rank);
