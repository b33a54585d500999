// Building and probing an index that is a hash table, or for dense keys a direct one.
#pragma once

#include "join/cpu/dense.h"
#include "join/cpu/index.h"

// With half of a hash table's slots filled, 4% of keys overflow a bucket of four.
enum { JB_SLOTS_PER_KEY = 2 };

// Of one table for the whole build side, with no room to spare.
size_t jb_table_bytes(const jb_job *job, jb_key_span span, jb_find need);

// At least `fewest` partitions, that leave each one's table and `row_bytes` for each row in half of
// L2, as far as that pays.
jb_partitioning jb_table_partitioning(const jb_job *job, jb_key_span span, jb_find need,
                                      size_t row_bytes, size_t fewest);

// Without a span, a hash table starts with room for `keys`, and grows if there are more. It takes
// more room than it needs while that stays within `spare_bytes`.
typedef struct {
    jb_key_span span;
    size_t keys, spare_bytes;
} jb_table_size;

// For the whole build side, whose keys it reads if they look dense.
jb_table_size jb_whole_table_size(jb_job *job, jb_find need);

// On one thread.
bool jb_hash_index(jb_worker *worker, jb_piece rows, jb_table_size size, jb_find need,
                   jb_index *index);

// Of the whole build side, on all threads. A quiet index leaves the side as it is, for another.
bool jb_hash_index_parallel(jb_job *job, bool quiet, jb_table_size size, jb_find need,
                            jb_index *index);

void jb_hash_find(const jb_job *job, const jb_index *index, const jb_batch *batch, jb_find need,
                  jb_found *found);
void jb_hash_probe(jb_worker *worker, const jb_index *index, jb_piece rows);
