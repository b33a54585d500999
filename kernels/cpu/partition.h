// Partitioning in one pass, with no histogram: each partition has a cursor into a small block of
// tuples, and the caller hands out a new block when it runs out.
//
// A batch takes two loops. The first claims every row's place and prefetches it; the second stores.
// No load then waits behind a store whose address is still unknown, and the open lines of all
// partitions stay in L2, which serves as the write-combining buffer.
#pragma once

#include "kernels/cpu/move.h"

INLINE void range_batch(uint32_t *restrict out, const jb_batch *batch, const jb_partitioning *how) {
    const word *const keys = batch->keys, low = (word)how->low, high = (word)how->high;
    const size_t count = padded_count(batch);
    for (size_t i = 0; i < count; i++) {
        const word clamped = keys[i] < low ? low : keys[i] > high ? high : keys[i];
        out[i] = (uint32_t)(((uword)clamped - (uword)low) >> how->shift);
    }
    for (size_t i = 0; i < count; i++)
        out[i] = how->of_digit[out[i]];
}

static void partition(const jb_partitioning *how, const jb_batch *batch, jb_cursor *cursors,
                      jb_refill_fn *refill, void *context) {
    _Alignas(64) uint32_t targets[JB_BATCH];
    _Alignas(64) tuple tuples[JB_BATCH];
    char *places[JB_BATCH];
    const size_t count = batch->count;
    const char *const ahead[] = {batch->ahead[0], batch->ahead[1]};
    if (how->of_digit)
        range_batch(targets, batch, how);
    else
        hash_batch(targets, batch, JB_PARTITION_SEED, how->count);
    zip(tuples, batch);
    for (size_t line = 0; line < count; line += LINE_WORDS) {
        prefetch_ahead(ahead, line);
        UNROLLED
        for (size_t step = 0; step < LINE_WORDS; step++) {
            const size_t i = line + step;
            if (i == count)
                break;
            jb_cursor *const cursor = &cursors[targets[i]];
            if (__builtin_expect(cursor->next == cursor->end, 0))
                refill(context, targets[i]);
            char *const place = cursor->next;
            cursor->next = place + sizeof(tuple);
            places[i] = place;
            __builtin_prefetch(place + 64, 1);
        }
    }
    PRAGMA(GCC unroll 4)
    for (size_t i = 0; i < count; i++)
        memcpy(places[i], &tuples[i], sizeof(tuple));
}
