// Splitting both sides into the same ascending ranges of keys, of about equal size.
#pragma once

#include "join/cpu/read.h"

// Returns each side's `*count` partitions. A side that is already in order is not moved: its
// partitions are ranges of its input.
bool jb_partition_by_range(jb_job *job, const jb_piece *partitions[2], size_t *count);
