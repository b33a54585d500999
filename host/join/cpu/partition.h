// Partitioning a side on all threads, in one pass.
#pragma once

#include "join/cpu/read.h"

// How many partitions make each about `bytes_each`, as far as one pass can write to.
size_t jb_partition_count(const jb_job *job, size_t bytes, size_t bytes_each);

// Returns the partitions of a piece of an input.
jb_piece *jb_partition(jb_job *job, jb_piece side, const jb_partitioning *how);
