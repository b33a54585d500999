// Partitioning a side on all threads, in one pass.
#pragma once

#include "join/cpu/read.h"

// How many partitions make each about `bytes_each`, as far as one pass can write to.
size_t jb_partition_count(const jb_job *job, size_t bytes, size_t bytes_each);

// Returns the partitions of a piece of an input, as tuples.
jb_piece *jb_partition(jb_job *job, jb_piece side, const jb_partitioning *how);

// Returns those of a whole side, as records if it has use for them.
jb_piece *jb_partition_side(jb_job *job, jb_side side, const jb_partitioning *how);

// All the rows of some partitions, which are of no further use.
jb_piece jb_merge_partitions(const jb_piece *partitions, size_t count);
