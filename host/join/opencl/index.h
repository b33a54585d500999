// An index of build rows has a slot for each distinct key, in a hash table or in sorted order.
#pragma once

#include "join/opencl/job.h"

typedef struct {
    size_t slots;
    jb_cl_tuples rows;
    jb_mem row_slots;    // each row's slot; none when that is its own number
    jb_mem starts, runs; // as in jb_cl_expansion; none when no key repeats, or that does not matter
} jb_cl_index;

// Where a probing kernel leaves its findings.
typedef struct {
    jb_cl_tuples probe;
    bool has_runs;
    jb_mem marks, hit_probe, hit_build, missed, cursors;
} jb_cl_matches;

#define MATCHES(m)                                                                                 \
    MEM((m).probe.carried), UINT((m).has_runs), MEM((m).marks), MEM((m).hit_probe),                \
        MEM((m).hit_build), MEM((m).missed), MEM((m).cursors)

// A strategy launches its probing kernel between these two.
jb_cl_matches jb_cl_start_matches(jb_cl_job *job, const jb_cl_index *index, jb_cl_tuples probe);
void jb_cl_emit_matches(jb_cl_job *job, const jb_cl_index *index, const jb_cl_matches *matches);

// ---- hash.c

typedef struct {
    size_t capacity;
    bool dense, repeats;
    int64_t smallest;
    jb_mem entries, row_slots;
} jb_cl_table;

#define TABLE(t) UINT((t).capacity), UINT((t).dense), LONG((t).smallest), MEM((t).entries)

// `dense_lookups` are those that dense slots would serve. With none, keys always lie in the order
// of their hashes.
jb_cl_table jb_cl_hash_table(jb_cl *cl, jb_cl_tuples rows, size_t dense_lookups);
