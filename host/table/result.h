// A join's output: chunks of columns in no particular order. Padded rows have chunks of their own,
// in which the missing side's columns take no memory.
#pragma once

#include "runtime/pool.h"
#include "table/query.h"

typedef struct jb_chunk {
    struct jb_chunk *next;
    size_t rows;
    jb_column columns[];
} jb_chunk;

enum { JB_WRITTEN_ROWS = 1 << 14 };

// Where rows go to be written. Any number of threads may write at once.
typedef struct jb_writer {
    // Takes at least one row, and up to JB_WRITTEN_ROWS.
    void (*write)(const struct jb_writer *writer, const jb_chunk *chunk, size_t begin, size_t end,
                  jb_error *error);
    void *target;
    size_t column_count;
    jb_pool *pool;
} jb_writer;

// Writes a list of chunks with the writer's pool.
bool jb_write_chunks(const jb_writer *writer, const jb_chunk *chunks, jb_error *error);

// Starts zeroed.
typedef struct {
    size_t column_count;
    atomic_uint_least64_t rows;
    _Atomic(jb_chunk *) chunks;  // none with JB_OUTPUT_SUM
    atomic_uint_least64_t *sums; // one for each column, with JB_OUTPUT_SUM
    _Atomic(const char *) fault; // what a plug-in did that makes it wrong, whatever its rows
    jb_arena arena;
    // If there is one, it takes the rows as they are made, and `chunks` has only the unwritten.
    const jb_writer *writer;
    jb_arena unwritten;
} jb_result;

bool jb_result_init(jb_result *result, const jb_query *query, jb_error *error);
void jb_result_release(jb_result *result);

// Adds an empty chunk with room for `capacity` rows that have the given sides. Thread-safe.
jb_chunk *jb_result_add_chunk(jb_result *result, const jb_query *query, bool left, bool right,
                              size_t capacity, jb_error *error);

// Hands a chunk to the result's writer and empties it, on the calling thread.
bool jb_result_drain(const jb_result *result, jb_chunk *chunk, jb_error *error);

// Hands every chunk to the result's writer, if it has one, and frees them. None may be in use.
bool jb_result_flush(jb_result *result, jb_error *error);

// The bytes of the rows that it holds.
size_t jb_result_bytes(const jb_result *result);

// Rows to be written to a file: a result's or a table's.
typedef struct {
    size_t column_count;
    const jb_column *schema; // names, and the kinds to use when there are no rows
    const jb_chunk *chunks;
} jb_rows;

bool jb_rows_of_result(jb_rows *rows, jb_result *result, const jb_query *query, jb_error *error);
// Every value that the result could have: a chunk for each table, with the columns that it gives.
bool jb_rows_of_sources(jb_rows *rows, const jb_query *query, jb_arena *arena, jb_error *error);
bool jb_rows_of_table(jb_rows *rows, jb_table *table, jb_error *error);
// sums.c: the rows to hand to a user: the result's, or with JB_OUTPUT_SUM one of its count and
// sums.
bool jb_rows_of_output(jb_rows *rows, jb_result *result, const jb_query *query, jb_error *error);
