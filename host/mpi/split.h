// Dealing a slice's rows into bins by their keys. One pass lists each block's rows bin by bin,
// which tells how much room every bin needs; a second copies them to where they are wanted.
#pragma once

#include "mpi/job.h"

// Keys fall into 2^bits slots, by a hash that no local join uses.
static inline size_t jb_slot_of(int64_t word, int bits) {
    const uint64_t folded = (uint64_t)word ^ (uint64_t)word >> 32;
    return folded * UINT64_C(0xd1b54a32d192ed03) >> (64 - bits);
}

// Fill in the first group of fields and zero the rest. Release the arena afterwards.
typedef struct {
    jb_mpi_job *job;
    jb_side side;
    size_t bins;
    const uint16_t *bin_of_slot; // without it, bin 0
    int slot_bits;
    bool keeps_unusable; // rows that can have no match go to the last bin, rather than nowhere

    size_t *counts;   // of each bin
    uint32_t *rows;   // for each block, its rows by bin
    uint32_t *starts; // for each block and one more, the rows that each bin had before it
    atomic_size_t pruned;
    jb_arena arena;
} jb_split;

bool jb_split_rows(jb_split *split);

// Where a bin's rows go. With no arrays, nowhere.
typedef struct {
    const jb_arrays *arrays;
    size_t first;
} jb_destination;

void jb_move_rows(const jb_split *split, const jb_destination *destinations);

// Makes a table for a bin alone, and a destination in it.
bool jb_table_for_bin(jb_split *split, size_t bin, jb_table *table, jb_destination *destination);
