// Noticing build keys that lie close enough together for a direct table.
#pragma once

#include "join/cpu/job.h"

// Up to this many halves of L2, a whole table is built sooner than its rows are partitioned.
enum { JB_MOST_SERIAL_REGIONS = 8 };

// A range of keys as a direct table holds it. With no slots, the keys must be hashed.
typedef struct {
    int64_t low;
    size_t slots;
} jb_key_span;

// The bytes of a table of that many slots, or for that many distinct keys, with words of `width`.
size_t jb_direct_bytes(size_t slots, size_t width, jb_find need);
size_t jb_hashed_bytes(size_t keys, size_t width, jb_find need);

// The slots for the keys of so many rows in this range; 0 if hashing them would be better.
size_t jb_direct_slots(jb_range keys, size_t rows, size_t width, jb_find need, size_t l2_bytes);

// The span of the build side's keys. It reads them all only if a sample looks dense.
jb_key_span jb_build_span(jb_job *job, jb_find need);

// Partitions into at most `most` ranges of the span.
jb_partitioning jb_split_span(jb_key_span span, size_t most);

// The part of the span that goes to one of them.
jb_key_span jb_key_span_of(const jb_partitioning *how, size_t partition);
