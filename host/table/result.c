#include "table/result.h"

#include <string.h>

#include "runtime/basics.h"

bool jb_result_init(jb_result *result, const jb_query *query, jb_error *error) {
    *result = (jb_result){.column_count = query->column_count};
    result->sums =
        jb_allocate_zeroed(&result->arena, query->column_count * sizeof *result->sums, error);
    return result->sums;
}

void jb_result_release(jb_result *result) {
    jb_arena_release(&result->arena);
    jb_arena_release(&result->unwritten);
    *result = (jb_result){0};
}

// An output column with no rows yet, of the kind that it has when it reads `side`.
static jb_column describe(const jb_output_column *output, jb_side side) {
    const jb_column *const source =
        output->sources[side == JB_CONSTANT ? jb_source_side(output, true, true) : side];
    return (jb_column){.name = output->name,
                       .kind = source->kind == JB_ROW_NUMBER ? JB_INT32 : source->kind,
                       .heap = source->heap,
                       .npy_type = source->npy_type,
                       .untyped = source->untyped};
}

static jb_chunk *new_chunk(jb_arena *arena, size_t columns, jb_error *error) {
    return jb_allocate_zeroed(arena, sizeof(jb_chunk) + columns * sizeof(jb_column), error);
}

jb_chunk *jb_result_add_chunk(jb_result *result, const jb_query *query, bool left, bool right,
                              size_t capacity, jb_error *error) {
    jb_arena *const arena = result->writer ? &result->unwritten : &result->arena;
    jb_chunk *const chunk = new_chunk(arena, query->column_count, error);
    if (!chunk)
        return NULL;
    for (size_t i = 0; i < query->column_count; i++) {
        const jb_side side = jb_source_side(&query->columns[i], left, right);
        jb_column *const column = &chunk->columns[i];
        *column = describe(&query->columns[i], side);
        if (side == JB_CONSTANT)
            continue;
        column->values = jb_allocate(arena, capacity * jb_kind_width(column->kind), error);
        if (query->columns[i].sources[side]->valid)
            column->valid = jb_allocate(arena, capacity, error);
    }
    if (jb_failed(error))
        return NULL;
    chunk->next = atomic_exchange(&result->chunks, chunk);
    return chunk;
}

typedef struct {
    const jb_writer *writer;
    const jb_chunk *chunk;
    jb_error *error;
} writing;

static void write_range(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const writing *const w = context;
    if (!jb_failed(w->error))
        w->writer->write(w->writer, w->chunk, begin, end, w->error);
}

bool jb_write_chunks(const jb_writer *writer, const jb_chunk *chunks, jb_error *error) {
    for (writing w = {writer, chunks, error}; w.chunk; w.chunk = w.chunk->next)
        jb_parallel(writer->pool, w.chunk->rows, JB_WRITTEN_ROWS, write_range, &w);
    return !jb_failed(error);
}

bool jb_result_drain(const jb_result *result, jb_chunk *chunk, jb_error *error) {
    writing w = {result->writer, chunk, error};
    for (size_t row = 0; row < chunk->rows; row += JB_WRITTEN_ROWS)
        write_range(&w, row, jb_min(row + JB_WRITTEN_ROWS, chunk->rows), 0);
    chunk->rows = 0;
    return !jb_failed(error);
}

bool jb_result_flush(jb_result *result, jb_error *error) {
    if (result->writer) {
        jb_write_chunks(result->writer, atomic_exchange(&result->chunks, NULL), error);
        jb_arena_release(&result->unwritten);
    }
    return !jb_failed(error);
}

size_t jb_result_bytes(const jb_result *result) {
    size_t bytes = 0;
    for (const jb_chunk *chunk = result->chunks; chunk; chunk = chunk->next)
        for (size_t i = 0; i < result->column_count; i++)
            bytes += jb_column_bytes(&chunk->columns[i], chunk->rows);
    return bytes;
}

static bool describe_rows(jb_rows *rows, const jb_query *query, jb_arena *arena, jb_error *error) {
    jb_chunk *const empty = new_chunk(arena, query->column_count, error);
    JB_TRY(empty);
    for (size_t i = 0; i < query->column_count; i++)
        empty->columns[i] = describe(&query->columns[i], JB_CONSTANT);
    *rows = (jb_rows){query->column_count, empty->columns, NULL};
    return true;
}

bool jb_rows_of_result(jb_rows *rows, jb_result *result, const jb_query *query, jb_error *error) {
    JB_TRY(describe_rows(rows, query, &result->arena, error));
    rows->chunks = result->chunks;
    return true;
}

bool jb_rows_of_sources(jb_rows *rows, const jb_query *query, jb_arena *arena, jb_error *error) {
    JB_TRY(describe_rows(rows, query, arena, error));
    jb_chunk *chunks = NULL;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        jb_chunk *const chunk = new_chunk(arena, query->column_count, error);
        JB_TRY(chunk);
        chunk->rows = query->tables[side]->rows;
        for (size_t i = 0; i < query->column_count; i++)
            if (query->columns[i].sources[side])
                chunk->columns[i] = *query->columns[i].sources[side];
        chunk->next = chunks;
        rows->chunks = chunks = chunk;
    }
    return true;
}

bool jb_rows_of_table(jb_rows *rows, jb_table *table, jb_error *error) {
    jb_chunk *const chunk = new_chunk(&table->arena, table->column_count, error);
    JB_TRY(chunk);
    chunk->rows = table->rows;
    memcpy(chunk->columns, table->columns, table->column_count * sizeof(jb_column));
    *rows = (jb_rows){table->column_count, table->columns, chunk};
    return true;
}
