// Building and probing an index that is a hash table.
#pragma once

#include "join/cpu/index.h"

// The bytes of the table for this many distinct keys.
size_t jb_hash_table_bytes(const jb_job *job, size_t keys, jb_find need);

// On one thread. The table starts with room for `expected_keys`, and grows if there are more.
bool jb_hash_index(jb_worker *worker, jb_piece rows, size_t expected_keys, jb_find need,
                   jb_index *index);

// On all threads, from a piece of an input.
bool jb_hash_index_parallel(jb_job *job, jb_piece rows, jb_find need, jb_index *index);

void jb_hash_probe(jb_worker *worker, const jb_index *index, jb_piece rows);
