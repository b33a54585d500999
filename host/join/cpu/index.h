// An index of build rows has one slot for each distinct key, in a hash table or in sorted order.
// This is what every equi-join does with it once a batch of keys has been looked up.
#pragma once

#include "join/cpu/read.h"

// Starts zeroed, and may be built again over the same storage.
typedef struct {
    jb_hash_table table;   // when it has buckets
    jb_sorted_keys sorted; // otherwise
    size_t slots;
    // A slot's value is its row's carried word or, if any key repeats, the offset of its run here.
    void *runs;
    size_t longest_run;
    uint8_t *marks; // for each slot, when build rows are wanted on their own
    bool shared;    // several threads probe it
    struct {
        jb_buffer keys, values, runs, marks, row_slots;
    } storage;
} jb_index;

// What is needed from a lookup. With JB_FIND_HITS an index keeps only its distinct keys.
jb_find jb_need_for(const jb_emits *wanted, jb_side build);

static inline jb_find jb_index_need(const jb_job *job) {
    return jb_need_for(&job->wanted, job->build);
}

// Emits what a batch of probe rows has found, and marks the slots.
void jb_match(jb_worker *worker, const jb_index *index, const jb_batch *batch,
              const jb_found *found);

// After all probing: the build rows that the marks of a range of slots call for. The range starts
// at a multiple of JB_BATCH.
void jb_emit_marked_slots(jb_worker *worker, const jb_index *index, size_t begin, size_t end);
