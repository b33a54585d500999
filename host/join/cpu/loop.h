// What the strategies with no key share: the build side as columns of words for interval tests,
// and a probe row's pass over a block of them.
#pragma once

#include "join/cpu/intervals.h"
#include "join/cpu/read.h"

enum { JB_LARGEST_BLOCK_ROWS = 4096 };

// Starts zeroed, apart from the job.
typedef struct {
    jb_job *job;
    jb_tests tests;
    // The build side's active rows. A loop's "keys" are row numbers.
    atomic_size_t rows;
    uint32_t *row_numbers;
    char *carried;
    jb_mask *present;  // for each batch: the rows with no NULL in a test
    size_t block_rows; // that fit in L1
} jb_loop;

// Collects the build side's rows, and stores their words.
bool jb_lay_out_loop(jb_loop *loop);

// Stores the words again, for rows that have been put in another order.
void jb_store_loop_words(jb_loop *loop);

// Some build rows from a multiple of JB_BATCH on, with a bit for each that is of interest.
typedef struct {
    size_t first, rows, batches;
    jb_mask masks[JB_LARGEST_BLOCK_ROWS / JB_BATCH];
} jb_loop_block;

// The block of rows from `first` on, which stops at `end` if not before.
void jb_open_block(jb_loop_block *block, const jb_loop *loop, size_t first, size_t end);

// Pairs one probe row with the rows of a block that lie in its intervals; false if there is none.
bool jb_pair_row(jb_worker *worker, const jb_loop *loop, const jb_loop_block *block,
                 const jb_intervals *intervals, size_t row, const void *probe_word);
