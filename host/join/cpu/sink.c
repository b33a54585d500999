#include "join/cpu/sink.h"

#include <string.h>

#include "join/cpu/fetch.h"
#include "join/cpu/select.h"
#include "kernels/cpu/mask.h"

// A stream's chunks grow from the first size to the last, so that little of the
// final one is wasted.
enum { FIRST_CHUNK_ROWS = 1 << 12, LAST_CHUNK_ROWS = 1 << 18, CHUNK_GROWTH = 4 };

// Whether the side's carried words are the column's values.
static bool is_carried(const jb_job *job, const jb_column *source, jb_side side) {
    return source == job->inputs[side].payload || source->kind == JB_ROW_NUMBER;
}

static uint64_t sum_values(const jb_kernels *kernels, const void *values, const uint8_t *valid,
                           size_t count) {
    if (!valid)
        return kernels->sum(values, count);
    jb_words present;
    const jb_mask mask = jb_mask_of_bytes(valid, count, 1);
    return kernels->sum(&present, kernels->compress(&present, values, &mask, count));
}

// Adds a batch's values to one column of the chunk, or with no chunk to its sum. A side's `rows`
// are listed when a column first needs them.
static void write_column(jb_worker *worker, jb_chunk *chunk, size_t column, jb_side side,
                         const void *words, size_t count, jb_selection *rows) {
    const jb_job *const job = worker->job;
    const jb_column *const source = job->columns[column].sources[side];
    const jb_kernels *const kernels = jb_kernels_of_width(job, jb_kind_width(source->kind));
    char *const out =
        chunk ? (char *)chunk->columns[column].values + chunk->rows * kernels->width : NULL;
    uint8_t flags[JB_BATCH], *valid = NULL;
    jb_words room;
    if (!is_carried(job, source, side)) {
        if (!rows->count)
            jb_select(rows, job, side, job->inputs[side].records, words, count);
        if (source->valid)
            jb_fetch_flags(rows, source->valid,
                           valid = chunk ? chunk->columns[column].valid + chunk->rows : flags);
        if (chunk && jb_fetch_out(job, rows, source->values, kernels->width, out))
            return;
        words = jb_fetch(job, rows, source->values, kernels->width, &room);
    } else if (kernels != job->kernels) {
        job->kernels->narrow((uint32_t *)room.words, words, count);
        words = &room;
    }
    if (chunk)
        kernels->stream(out, words, count);
    else
        worker->sink.sums[column] += sum_values(kernels, words, valid, count);
}

static void write_batch(jb_worker *worker, jb_chunk *chunk, const void *const words[2],
                        size_t count) {
    const jb_job *const job = worker->job;
    jb_selection rows[2];
    rows[JB_LEFT].count = rows[JB_RIGHT].count = 0;
    for (size_t i = 0; i < job->query->column_count; i++) {
        const jb_side side = jb_source_side(&job->columns[i], words[JB_LEFT], words[JB_RIGHT]);
        if (side != JB_CONSTANT)
            write_column(worker, chunk, i, side, words[side], count, &rows[side]);
    }
    if (chunk)
        chunk->rows += count;
    worker->sink.rows += count;
}

// Makes sure that the stream has somewhere to put a batch.
static bool make_room(jb_worker *worker, size_t shape) {
    jb_job *const job = worker->job;
    jb_sink *const sink = &worker->sink;
    if (job->query->output == JB_OUTPUT_SUM) {
        if (!sink->sums)
            sink->sums = jb_allocate_zeroed(
                &job->arena, job->query->column_count * sizeof *sink->sums, job->error);
        return sink->sums;
    }
    jb_chunk **const chunk = &sink->streams[shape].chunk;
    size_t *const capacity = &sink->streams[shape].capacity;
    if (*chunk && (*chunk)->rows + JB_BATCH <= *capacity)
        return true;
    JB_TRY(!jb_failed(job->error));
    if (*chunk && job->result->writer && *capacity >= JB_WRITTEN_ROWS)
        return jb_result_drain(job->result, *chunk, job->error);
    *capacity = jb_clamp(*capacity * CHUNK_GROWTH, FIRST_CHUNK_ROWS, LAST_CHUNK_ROWS);
    *chunk = jb_result_add_chunk(job->result, job->query, shape != JB_RIGHT, shape != JB_LEFT,
                                 *capacity, job->error);
    return *chunk;
}

static void write_rows(jb_worker *worker, size_t shape, const void *const words[2], size_t count) {
    if (make_room(worker, shape))
        write_batch(worker, worker->sink.streams[shape].chunk, words, count);
}

// Writes the first `count` staged rows, and moves the rest to the front.
static void write_staged(jb_worker *worker, size_t shape, size_t count) {
    jb_sink *const sink = &worker->sink;
    const size_t width = worker->job->kernels->width;
    const void *const words[] = {shape == JB_RIGHT ? NULL : sink->staged[shape][JB_LEFT],
                                 shape == JB_LEFT ? NULL : sink->staged[shape][JB_RIGHT]};
    write_rows(worker, shape, words, count);
    const size_t rest = sink->streams[shape].staged_rows -= count;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        if (words[side])
            memcpy(sink->staged[shape][side], (const char *)words[side] + count * width,
                   rest * width);
}

void jb_sink_put(jb_worker *worker, const void *const words[2], size_t count) {
    const jb_job *const job = worker->job;
    const size_t shape = !words[JB_RIGHT] ? JB_LEFT : !words[JB_LEFT] ? JB_RIGHT : JB_SHAPE_PAIR;
    const void *kept[] = {words[JB_LEFT], words[JB_RIGHT]};
    jb_words room[2];
    if (job->terms.where.count)
        count = jb_keep_rows(job, &job->terms.where, kept, count, room);

    // Row order is free, so whole lines go straight out, and only the odd rows wait.
    const size_t direct = count >= JB_OVERRUN ? count - count % JB_LINE_ROWS : 0;
    if (direct)
        write_rows(worker, shape, kept, direct);
    if (direct == count)
        return;
    const size_t width = job->kernels->width;
    size_t *const staged_rows = &worker->sink.streams[shape].staged_rows;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        if (kept[side])
            memcpy((char *)worker->sink.staged[shape][side] + *staged_rows * width,
                   (const char *)kept[side] + direct * width, (count - direct) * width);
    if ((*staged_rows += count - direct) >= JB_BATCH)
        write_staged(worker, shape, JB_BATCH);
}

// A chunk that ends within a cache line takes no more rows.
void jb_sink_flush(jb_worker *worker) {
    jb_sink *const sink = &worker->sink;
    for (size_t shape = 0; shape < JB_SHAPES; shape++)
        if (sink->streams[shape].staged_rows) {
            write_staged(worker, shape, sink->streams[shape].staged_rows);
            sink->streams[shape].chunk = NULL;
        }
}

void jb_sink_finish(jb_worker *worker) {
    jb_sink *const sink = &worker->sink;
    jb_result *const result = worker->job->result;
    jb_sink_flush(worker);
    result->rows += sink->rows;
    for (size_t i = 0; sink->sums && i < result->column_count; i++)
        result->sums[i] += sink->sums[i];
}
