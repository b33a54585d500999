// Reading a side's columns for a batch of row numbers, wherever those columns now lie.
#pragma once

#include "join/cpu/job.h"

typedef struct {
    _Alignas(JB_CACHE_LINE) uint32_t list[JB_BATCH];
    size_t count;
    size_t stride; // of the side's records, or 0 for its own columns
    enum {
        JB_ROWS_CONSECUTIVE, // and far enough from the column's end for kernels to run past them
        JB_ROWS_CACHED,
        JB_ROWS_SCATTERED
    } order;
} jb_selection;

// Of row numbers of the table's own columns, or with `records`, of those.
void jb_select(jb_selection *rows, const jb_job *job, jb_side side, const jb_records *records,
               const void *words, size_t count);

// The column's values, in `room` unless they already lie together.
const void *jb_fetch(const jb_job *job, const jb_selection *rows, const void *values, size_t width,
                     jb_words *room);

// Streams them straight to the output instead, and tells whether that suited the rows.
bool jb_fetch_out(const jb_job *job, const jb_selection *rows, const void *values, size_t width,
                  void *out);

// Copies out its NULL flags.
void jb_fetch_flags(const jb_selection *rows, const uint8_t *flags, uint8_t *out);

// Asks for the bytes of fetched texts, where they are unlikely to be at hand.
void jb_prefetch_texts(const jb_selection *rows, const jb_column *column,
                       const int64_t *references);
