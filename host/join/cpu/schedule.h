// Sharing indexes and probe rows out among the threads.
#pragma once

#include "join/cpu/index.h"

typedef void jb_probe_fn(jb_worker *worker, const jb_index *index, jb_piece rows);

// An index with the rows that probe it.
typedef struct {
    jb_index index;
    jb_piece probe;
} jb_pairing;

// How many of its probe rows a thread takes at a time.
size_t jb_morsel_rows(const jb_job *job, const jb_pairing *pairing);

// All threads probe the indexes in morsels, and then emit their marked rows.
void jb_probe_shared(jb_job *job, jb_pairing *pairings, size_t count, jb_probe_fn *probe);

typedef struct jb_partitioned {
    size_t count;
    const jb_piece *build, *probe;
    bool (*make_index)(jb_worker *worker, const struct jb_partitioned *all, size_t partition,
                       jb_index *index);
    jb_probe_fn *probe_index;
    jb_phase index_phase;
    const jb_partitioning *how; // if `make_index` needs it
} jb_partitioned;

// Joins each pair of partitions on one thread, in its cache. A pair that would hold that thread up,
// through its probe rows or through long runs of equal keys, is probed by all.
void jb_join_partitions(jb_job *job, const jb_partitioned *partitions);
