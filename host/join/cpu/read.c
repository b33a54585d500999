#include "join/cpu/read.h"

#include <string.h>

#include "join/cpu/emit.h"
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

// Topping up a batch of this many rows costs more, in moving the rest, than it saves.
enum { FULL_ENOUGH = JB_BATCH * 3 / 4 };

// The active rows of some batches, until they nearly fill one.
typedef struct {
    size_t count;
    _Alignas(JB_CACHE_LINE) char keys[2 * sizeof(jb_words)], carried[2 * sizeof(jb_words)];
} held_rows;

// With `deferred`, 32-bit row numbers are held in place of the carried words.
static void hold_rows(const jb_kernels *kernels, held_rows *held, const jb_batch *batch,
                      const jb_mask *active, size_t first, bool deferred) {
    char *const keys = held->keys + held->count * kernels->width;
    if (!deferred) {
        kernels->compress(keys, batch->keys, active, batch->count);
        held->count += kernels->compress(held->carried + held->count * kernels->width,
                                         batch->carried, active, batch->count);
        return;
    }
    uint32_t *const rows = (uint32_t *)held->carried + held->count;
    const size_t count = kernels->list_rows(rows, active);
    kernels->gather(keys, batch->keys, kernels->width, rows, count);
    for (size_t i = 0; i < count; i++)
        rows[i] += (uint32_t)first;
    held->count += count;
}

static const void *fetch_carried(const jb_job *job, jb_array from, const void *rows, size_t count,
                                 jb_words room[2]) {
    jb_kernels_of_width(job, from.width)->gather(&room[0], from.values, from.width, rows, count);
    if (from.width == job->kernels->width)
        return &room[0];
    job->kernels->widen(&room[1], (const int32_t *)room[0].words, count);
    return &room[1];
}

// Collects the active rows into full batches, so that the strategy's cost follows their number.
static void read_selectively(jb_worker *worker, jb_piece rest, jb_batch_fn *consume,
                             void *context) {
    const jb_job *const job = worker->job;
    // Few rows pass a runtime filter, so unless the others are emitted, only theirs are read.
    jb_input scanned = *rest.input;
    const bool deferred = scanned.filter && scanned.payload && !job->wanted.unmatched[scanned.side];
    const size_t width = job->kernels->width, carried_width = deferred ? sizeof(uint32_t) : width;
    if (deferred)
        scanned.carried = scanned.keys;
    held_rows held;
    held.count = 0;
    while (rest.rows) {
        const jb_piece piece = jb_take(&rest, JB_BATCH);
        batch_room room;
        jb_batch batch = load_batch(job, &scanned, piece.first, piece.rows, &room);
        const jb_mask active = select_active(worker, &piece, &batch);
        hold_rows(job->kernels, &held, &batch, &active, piece.first, deferred);
        while (held.count >= FULL_ENOUGH || (held.count && !rest.rows)) {
            batch.count = jb_min(held.count, JB_BATCH);
            batch.keys = held.keys;
            batch.carried = deferred ? fetch_carried(job, piece.input->carried, held.carried,
                                                     batch.count, room.words)
                                     : held.carried;
            consume(worker, &batch, context);
            held.count -= batch.count;
            memcpy(held.keys, held.keys + batch.count * width, held.count * width);
            memcpy(held.carried, held.carried + batch.count * carried_width,
                   held.count * carried_width);
        }
    }
}

static void read_columns(jb_worker *worker, jb_piece rest, jb_batch_fn *consume, void *context) {
    while (rest.rows) {
        const jb_piece piece = jb_take(&rest, JB_BATCH);
        batch_room room;
        jb_batch batch = load_batch(worker->job, piece.input, piece.first, piece.rows, &room);
        batch.continues = rest.rows >= JB_BATCH && batch.keys != &room.words[0];
        consume(worker, &batch, context);
    }
}

// Reads tuples, or with `records` those. `after` is where the ones that will be read next lie.
static void read_rows(jb_worker *worker, const jb_records *records, const char *rows, size_t count,
                      const char *after, jb_batch_fn *consume, void *context) {
    const jb_kernels *const kernels = worker->job->kernels;
    const size_t stride = records ? records->stride : 2 * kernels->width;
    for (size_t done = 0; done < count; done += JB_BATCH, rows += JB_BATCH * stride) {
        const size_t some = jb_min(count - done, JB_BATCH), width = kernels->width;
        const char *const ahead = done + some < count ? rows + JB_BATCH * stride : after;
        jb_words keys, carried;
        const jb_batch batch = {&keys, &carried, some, {ahead, ahead + some * width}, NULL, false};
        if (records) {
            // The strategy asks for two words of each row ahead, and this for the rest.
            kernels->first_words(&keys, rows, stride, some, ahead + some * 2 * width,
                                 stride - jb_min(stride, 2 * width));
            kernels->sequence(&carried, (size_t)(rows - records->base) / stride, some);
        } else {
            kernels->unzip(&keys, &carried, rows, some);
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
        const size_t count = jb_min(block->count - rest.first, rest.rows);
        // A block's rows follow its header, so the two are asked for together.
        read_rows(worker, rest.records, block->rows + rest.first * stride, count,
                  (const char *)next, consume, context);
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
