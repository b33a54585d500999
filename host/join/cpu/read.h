// Reading a side's tuples in batches, from its columns or from a partition.
#pragma once

#include "join/cpu/job.h"

// Partitions are chains of these.
typedef struct jb_block {
    const struct jb_block *next;
    size_t count;
    const char *rows; // tuples or records
} jb_block;

// Some rows of a side: a range of an input's rows, or with no input, of a chain of blocks.
typedef struct {
    const jb_input *input;
    const jb_block *block;
    const jb_records *records; // if the blocks hold these
    size_t first, rows;        // `first` counts from the start of the input or of the block
    // Rows that skip the strategy are emitted as unmatched when they are read, so all readings of
    // an input but one must be quiet.
    bool quiet;
} jb_piece;

static inline jb_piece jb_whole(const jb_input *input) {
    return (jb_piece){.input = input, .rows = input->rows};
}

static inline jb_piece jb_quietly(jb_piece piece) {
    piece.quiet = true;
    return piece;
}

// Splits up to `rows` rows off the front of a piece.
jb_piece jb_take(jb_piece *piece, size_t rows);

typedef void jb_batch_fn(jb_worker *worker, const jb_batch *batch, void *context);

void jb_read(jb_worker *worker, jb_piece piece, jb_batch_fn *consume, void *context);
void jb_read_tuples(jb_worker *worker, const void *tuples, size_t count, jb_batch_fn *consume,
                    void *context);
// Reads a piece of an input on all threads.
void jb_read_parallel(jb_job *job, jb_piece piece, jb_batch_fn *consume, void *context);
