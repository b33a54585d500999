// Partitioning in one pass, with no histogram: each partition has a cursor into a small block of
// tuples, and the caller hands out a new block when it runs out.
//
// Tuples are stored directly, each with a prefetch of its partition's next line. The open lines of
// all partitions stay in L2, which makes it the write-combining buffer: on Zen 3 and 5, buffers of
// our own with streaming stores gain nothing over that, and it leaves small inputs in cache.
#pragma once

#include "kernels/cpu/move.h"

INLINE void range_batch(uint32_t *restrict out, const jb_batch *batch, const jb_partitioning *how) {
    const word *const keys = batch->keys, low = (word)how->low, high = (word)how->high;
    const size_t count = padded_count(batch);
    for (size_t i = 0; i < count; i++) {
        const word clamped = keys[i] < low ? low : keys[i] > high ? high : keys[i];
        out[i] = (uint32_t)(((uword)clamped - (uword)low) >> how->shift);
    }
    for (size_t i = 0; how->of_digit && i < count; i++)
        out[i] = how->of_digit[out[i]];
}

INLINE void choose_targets(uint32_t *targets, const jb_batch *batch, const jb_partitioning *how) {
    if (how->by_range)
        range_batch(targets, batch, how);
    else
        hash_batch(targets, batch, JB_PARTITION_SEED, how->count);
}

INLINE char *claim(jb_cursor *cursors, size_t target, size_t bytes, jb_refill_fn *refill,
                   void *context) {
    jb_cursor *const cursor = &cursors[target];
    if (__builtin_expect(cursor->next == cursor->end, 0))
        refill(context, (uint32_t)target);
    char *const place = cursor->next;
    cursor->next = place + bytes;
    return place;
}

INLINE void place_tuple(char *place, const tuple *from) {
    memcpy(place, from, sizeof *from);
    __builtin_prefetch(place + 64, 1);
}

static void partition(const jb_partitioning *how, const jb_batch *batch, jb_cursor *cursors,
                      jb_refill_fn *refill, void *context) {
    _Alignas(64) uint32_t targets[JB_BATCH];
    _Alignas(64) tuple tuples[JB_BATCH];
    const size_t count = batch->count;
    choose_targets(targets, batch, how);
    zip(tuples, batch);
    size_t row = 0;
    for (; row + INDEX_GROUP <= count; row += INDEX_GROUP) {
        size_t group[INDEX_GROUP];
        char *places[INDEX_GROUP];
        load_group(group, targets + row);
        if (row % LINE_WORDS == 0)
            prefetch_ahead(batch, row);
        UNROLLED
        for (size_t i = 0; i < INDEX_GROUP; i++)
            places[i] = claim(cursors, group[i], sizeof(tuple), refill, context);
        UNROLLED
        for (size_t i = 0; i < INDEX_GROUP; i++)
            place_tuple(places[i], tuples + row + i);
    }
    for (; row < count; row++)
        place_tuple(claim(cursors, targets[row], sizeof(tuple), refill, context), tuples + row);
}

static void claim_places(const jb_partitioning *how, const jb_batch *batch, size_t stride,
                         jb_cursor *cursors, jb_refill_fn *refill, void *context, char **places) {
    _Alignas(64) uint32_t targets[JB_BATCH];
    const size_t count = batch->count;
    choose_targets(targets, batch, how);
    FOR_EACH_INDEX(i, target, targets, count, {
        if (i % LINE_WORDS == 0)
            prefetch_ahead(batch, i);
        places[i] = claim(cursors, target, stride, refill, context);
    });
}

INLINE void place_by(char *const *places, const char *records, size_t stride, size_t copied,
                     size_t count) {
    for (size_t i = 0; i < count; i++, records += stride) {
        char *const place = places[i];
        for (size_t byte = 0; byte < copied; byte += JB_RECORD_OVERRUN) {
            memcpy(place + byte, records + byte, JB_RECORD_OVERRUN);
            if (byte % 64 == 0)
                __builtin_prefetch(place + copied + 64 + byte, 1);
        }
    }
}

// What runs past a record is overwritten by its partition's next one.
static void place_records(char *const *places, const char *records, size_t stride, size_t count) {
    if (stride <= JB_RECORD_OVERRUN)
        place_by(places, records, stride, JB_RECORD_OVERRUN, count);
    else if (stride <= 2 * JB_RECORD_OVERRUN)
        place_by(places, records, stride, 2 * JB_RECORD_OVERRUN, count);
    else
        place_by(places, records, stride, stride, count);
}
