// Partitioning a side on all threads, in one pass.
#pragma once

#include "join/cpu/read.h"

// That one pass can write to. Half as many cost a fifth less.
size_t jb_most_partitions(const jb_job *job);

// How many partitions make each about `bytes_each`, within `most`.
static inline size_t jb_partition_count(size_t bytes, size_t bytes_each, size_t most) {
    return jb_clamp(jb_divide_up(bytes, bytes_each), 1, most);
}

// Returns the partitions of a piece of an input, as tuples.
jb_piece *jb_partition(jb_job *job, jb_piece side, const jb_partitioning *how);

// Returns those of a whole side, as records if it has use for them.
jb_piece *jb_partition_side(jb_job *job, jb_side side, const jb_partitioning *how);

// All the rows of some partitions, which are of no further use.
jb_piece jb_merge_partitions(const jb_piece *partitions, size_t count);
