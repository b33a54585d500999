// The end of the pipeline: carried words become output columns, or sums.
#pragma once

#include "kernels/cpu/kernels.h"
#include "table/result.h"

typedef struct jb_job jb_job;
typedef struct jb_worker jb_worker;

// A worker has a stream of rows for each shape: a left row alone, a right row alone, and a pair.
enum { JB_SHAPE_PAIR = 2, JB_SHAPES };

// Starts zeroed up to `staged`.
typedef struct {
    struct {
        jb_chunk *chunk;
        size_t capacity, staged_rows;
    } streams[JB_SHAPES];
    uint64_t rows, *sums;
    // Rows that would not fill whole cache lines wait here until they make a batch.
    _Alignas(JB_CACHE_LINE) int64_t staged[JB_SHAPES][2][JB_BATCH + JB_OVERRUN];
} jb_sink;

// Takes up to a batch of rows, as each side's carried words; NULL for a side that is padded.
void jb_sink_put(jb_worker *worker, const void *const words[2], size_t count);
// Writes the rows that are waiting.
void jb_sink_flush(jb_worker *worker);
void jb_sink_finish(jb_worker *worker);
