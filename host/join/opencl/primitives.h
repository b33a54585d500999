// The steps that the strategies are made of. Each leaves its outputs in new buffers.
#pragma once

#include "join/opencl/launch.h"

// An array of 4- or 8-byte integers; with width 0 and no buffer, the row numbers.
typedef struct {
    jb_mem values;
    size_t width;
} jb_cl_array;

// Two arrays of words.
typedef struct {
    jb_mem keys, carried;
    size_t count;
} jb_cl_tuples;

// The array itself if it has the width of a word, and else a copy that does.
jb_mem jb_cl_as_words(jb_cl *cl, jb_cl_array array, size_t count);

// Compaction: the rows whose byte is `level`, in any order. An array that is NULL is left out.
jb_cl_tuples jb_cl_select(jb_cl *cl, size_t count, jb_mem levels, uint8_t level,
                          const jb_cl_array *keys, const jb_cl_array *carried);

// The 64-bit sums of the 32-bit counts before each, and then their total.
jb_mem jb_cl_scan(jb_cl *cl, jb_mem counts, size_t count);
uint64_t jb_cl_total(jb_cl *cl, jb_mem scan, size_t count);

typedef struct {
    int64_t low, high;
    bool sorted;
} jb_cl_range;

jb_cl_range jb_cl_key_range(jb_cl *cl, jb_cl_tuples tuples);

// Both are stable, drop the tuples' buffers, and may return the same ones. Partitioning orders by
// the top `bits` of the table's hash.
jb_cl_tuples jb_cl_partition(jb_cl *cl, jb_cl_tuples tuples, size_t bits);
jb_cl_tuples jb_cl_sort(jb_cl *cl, jb_cl_tuples tuples);

// Merge path: for each of the sorted probe keys, how many of the sorted build keys are below it.
jb_mem jb_cl_merge_ranks(jb_cl *cl, jb_cl_tuples probe, jb_cl_tuples build);

// Hits on keys that repeat, ready to be expanded into pairs.
typedef struct {
    jb_cl_tuples hits;      // a slot and a probe word each
    jb_mem starts, runs;    // slot s has the words of `runs` from starts[s] to starts[s + 1]
    size_t skip;            // words passed over at the start of each run
    jb_mem offsets, begins; // of each hit's pairs, and of their words in `runs`
    uint64_t pairs;
} jb_cl_expansion;

// Fills in the last three fields, taking at most `limit` words of a run, and none for a probe row
// that is marked in `settled`, if that is given.
void jb_cl_count_pairs(jb_cl *cl, jb_cl_expansion *expansion, size_t limit, jb_mem settled);

// Some of the pairs, with the probe words as keys and the build words as carried.
jb_cl_tuples jb_cl_expand(jb_cl *cl, const jb_cl_expansion *expansion, uint64_t first,
                          size_t count);
