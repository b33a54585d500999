#include "join/cpu/read.h"

#include <string.h>

#include "join/cpu/emit.h"
#include "join/cpu/fetch.h"
#include "join/cpu/filter.h"
#include "join/cpu/records.h"
#include "kernels/cpu/mask.h"

enum { MORSELS_PER_THREAD = 8, SHORTEST_MORSEL = 16 * JB_BATCH };

jb_piece jb_take(jb_piece *piece, size_t rows) {
    jb_piece front = *piece;
    front.rows = jb_min(rows, piece->rows);
    piece->rows -= front.rows;
    piece->first += front.rows;
    while (!piece->input && piece->rows && piece->first >= piece->block->count) {
        piece->first -= piece->block->count;
        piece->block = piece->block->next;
    }
    return front;
}

// A column's own memory where it has the right width and is not near its end; else a copy.
static const void *load_words(const jb_job *job, const jb_input *input, jb_array array,
                              size_t first, size_t count, jb_words *room) {
    const jb_kernels *const kernels = job->kernels;
    if (!array.values) {
        kernels->sequence(room, first, count);
        return room;
    }
    const void *const values = (const char *)array.values + first * array.width;
    if (array.width < kernels->width)
        kernels->widen(room, values, count);
    else if (first + count + JB_OVERRUN > input->rows)
        memcpy(room, values, count * array.width);
    else
        return values;
    return room;
}

typedef struct {
    jb_words words[2];
    const char *ahead[2 * JB_MOST_STREAMS + 1];
} batch_room;

// A kernel prefetches a batch of 32-bit words from each place, so wider columns need two.
static const char *const *list_streams(const jb_input *input, size_t first, const char **list) {
    size_t count = 0;
    for (const jb_array *stream = input->streams; stream < input->streams + input->stream_count;
         stream++)
        for (size_t byte = 0; byte < stream->width; byte += sizeof(int32_t))
            list[count++] = (const char *)stream->values + first * stream->width + byte * JB_BATCH;
    list[count] = NULL;
    return count ? list : NULL;
}

static jb_batch load_batch(const jb_job *job, const jb_input *input, size_t first, size_t count,
                           batch_room *whole_room) {
    jb_words *const room = whole_room->words;
    jb_batch batch = {.count = count,
                      .more_ahead = list_streams(input, first + count, whole_room->ahead)};
    const jb_array arrays[] = {input->keys, input->carried};
    if (input->encoding)
        jb_encode_batch(input->encoding, input->side, first, count, job->kernels->width, &room[0]);
    batch.keys =
        input->encoding ? &room[0] : load_words(job, input, arrays[0], first, count, &room[0]);
    batch.carried = load_words(job, input, arrays[1], first, count, &room[1]);
    for (size_t i = 0; i < 2; i++)
        batch.ahead[i] = arrays[i].values
                             ? (const char *)arrays[i].values + (first + count) * arrays[i].width
                             : (const char *)&room[i];
    return batch;
}

// The rows of a batch that go on to the strategy. The others are emitted if the type keeps them.
static jb_mask select_active(jb_worker *worker, const jb_piece *piece, const jb_batch *batch) {
    const jb_input *const input = piece->input;
    const size_t count = batch->count;
    const jb_mask kept =
        jb_mask_of_bytes(input->kept ? input->kept + piece->first : NULL, count, 1);
    jb_mask active =
        jb_mask_of_bytes(input->active ? input->active + piece->first : NULL, count, 1);
    jb_mask_and(&active, &kept);
    if (input->filter) {
        const size_t before = jb_mask_count(&active);
        const jb_mask passed = jb_apply_filter(worker->job, input->filter, batch);
        jb_mask_and(&active, &passed);
        worker->pruned_rows += piece->quiet ? 0 : before - jb_mask_count(&active);
    }
    if (!piece->quiet && worker->job->wanted.unmatched[input->side]) {
        jb_mask skipped = jb_mask_not(&active, count);
        jb_mask_and(&skipped, &kept);
        jb_emit_selected(worker, input->side, batch->carried, &skipped, count);
    }
    return active;
}

// Replaces row numbers with the words that those rows carry.
static const void *fetch_carried(const jb_job *job, const jb_input *input, const void *numbers,
                                 size_t count, jb_words room[2]) {
    jb_selection rows;
    jb_select(&rows, job, input->side, NULL, numbers, count);
    const void *const words =
        jb_fetch(job, &rows, input->carried.values, input->carried.width, &room[0]);
    if (input->carried.width == job->kernels->width)
        return words;
    job->kernels->widen(&room[1], words, count);
    return &room[1];
}

// Collects the active rows into full batches, so that the strategy's cost follows their number.
static void read_selectively(jb_worker *worker, jb_piece rest, jb_batch_fn *consume,
                             void *context) {
    const jb_job *const job = worker->job;
    const size_t width = job->kernels->width;
    _Alignas(JB_CACHE_LINE) char keys[2 * sizeof(jb_words)], carried[sizeof keys];
    // Few rows pass a runtime filter, so unless the others are emitted, only theirs are read.
    jb_input scanned = *rest.input;
    const bool deferred = scanned.filter && scanned.payload && !job->wanted.unmatched[scanned.side];
    if (deferred)
        scanned.carried = (jb_array){0};
    size_t held = 0;
    while (rest.rows) {
        const jb_piece piece = jb_take(&rest, JB_BATCH);
        batch_room room;
        const jb_batch batch = load_batch(job, &scanned, piece.first, piece.rows, &room);
        const jb_mask active = select_active(worker, &piece, &batch);
        job->kernels->compress(keys + held * width, batch.keys, &active, batch.count);
        held += job->kernels->compress(carried + held * width, batch.carried, &active, batch.count);
        while (held >= JB_BATCH || (held && !rest.rows)) {
            const size_t count = jb_min(held, JB_BATCH);
            const void *const words =
                deferred ? fetch_carried(job, piece.input, carried, count, room.words) : carried;
            consume(
                worker,
                &(jb_batch){keys, words, count, {batch.ahead[0], batch.ahead[1]}, batch.more_ahead},
                context);
            held -= count;
            memcpy(keys, keys + count * width, held * width);
            memcpy(carried, carried + count * width, held * width);
        }
    }
}

static void read_columns(jb_worker *worker, jb_piece rest, jb_batch_fn *consume, void *context) {
    while (rest.rows) {
        const jb_piece piece = jb_take(&rest, JB_BATCH);
        batch_room room;
        const jb_batch batch = load_batch(worker->job, piece.input, piece.first, piece.rows, &room);
        consume(worker, &batch, context);
    }
}

// Reads tuples, or with `records` those. `after` is where the ones that will be read next lie.
static void read_rows(jb_worker *worker, const jb_records *records, const char *rows, size_t count,
                      const char *after, jb_batch_fn *consume, void *context) {
    const jb_kernels *const kernels = worker->job->kernels;
    const size_t stride = records ? records->stride : 2 * kernels->width;
    for (size_t done = 0; done < count; done += JB_BATCH, rows += JB_BATCH * stride) {
        jb_words keys, carried;
        jb_batch batch = {
            &keys, &carried, jb_min(count - done, JB_BATCH), {(char *)&keys, (char *)&keys}, NULL};
        const char *const ahead = done + batch.count < count ? rows + JB_BATCH * stride : after;
        if (records) {
            kernels->first_words(&keys, rows, stride, batch.count, ahead);
            kernels->sequence(&carried, (size_t)(rows - records->base) / stride, batch.count);
        } else {
            kernels->unzip(&keys, &carried, rows, batch.count);
            batch.ahead[0] = ahead;
            batch.ahead[1] = ahead + batch.count * kernels->width;
        }
        consume(worker, &batch, context);
    }
}

void jb_read_tuples(jb_worker *worker, const void *tuples, size_t count, jb_batch_fn *consume,
                    void *context) {
    read_rows(worker, NULL, tuples, count, tuples, consume, context);
}

static void read_blocks(jb_worker *worker, jb_piece rest, jb_batch_fn *consume, void *context) {
    const size_t stride = rest.records ? rest.records->stride : 2 * worker->job->kernels->width;
    while (rest.rows) {
        const jb_block *const block = rest.block, *const next = block->next ? block->next : block;
        __builtin_prefetch(next);
        const size_t count = jb_min(block->count - rest.first, rest.rows);
        // A block's rows follow its header, which need not be waited for.
        read_rows(worker, rest.records, block->rows + rest.first * stride, count,
                  (const char *)(next + 1), consume, context);
        rest = (jb_piece){.block = next, .records = rest.records, .rows = rest.rows - count};
    }
}

void jb_read(jb_worker *worker, jb_piece piece, jb_batch_fn *consume, void *context) {
    if (!piece.input)
        read_blocks(worker, piece, consume, context);
    else if (piece.input->active || piece.input->kept || piece.input->filter)
        read_selectively(worker, piece, consume, context);
    else
        read_columns(worker, piece, consume, context);
}

typedef struct {
    jb_job *job;
    jb_piece piece;
    jb_batch_fn *consume;
    void *context;
} reading;

static void read_morsel(void *context, size_t begin, size_t end, size_t worker) {
    const reading *const r = context;
    jb_piece morsel = r->piece;
    morsel.first += begin;
    morsel.rows = end - begin;
    if (!jb_failed(r->job->error))
        jb_read(&r->job->workers[worker], morsel, r->consume, r->context);
}

void jb_read_parallel(jb_job *job, jb_piece piece, jb_batch_fn *consume, void *context) {
    // Short pieces are cut finer, so that the threads end together.
    const size_t rows =
        jb_clamp(jb_round_up(piece.rows / (MORSELS_PER_THREAD * job->threads), JB_BATCH),
                 SHORTEST_MORSEL, JB_MORSEL_ROWS);
    jb_parallel(job->pool, piece.rows, rows, read_morsel, &(reading){job, piece, consume, context});
}
