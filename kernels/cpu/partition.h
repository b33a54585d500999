// Partitioning in one pass, with no histogram: each partition has a cursor into a small block of
// tuples, and the caller hands out a new block when it runs out.
//
// Tuples are stored directly, each with a prefetch of its partition's next line. The open lines of
// all partitions stay in L2, which makes it the write-combining buffer: on Zen 3 that is faster
// than buffers of our own with streaming stores, and it leaves small inputs in cache.
#pragma once

#include "kernels/cpu/simd/simd.h"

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

INLINE char *claim(jb_cursor *cursors, size_t target, jb_refill_fn *refill, void *context) {
    jb_cursor *const cursor = &cursors[target];
    if (__builtin_expect(cursor->next == cursor->end, 0))
        refill(context, (uint32_t)target);
    char *const place = cursor->next;
    cursor->next = place + sizeof(tuple);
    return place;
}

INLINE void place_tuple(char *place, word key, word carried) {
    typedef word pair __attribute__((vector_size(sizeof(tuple))));
    *(pair *)place = (pair){key, carried};
    __builtin_prefetch(place + 64, 1);
}

static void partition(const jb_partitioning *how, const jb_batch *batch, jb_cursor *cursors,
                      jb_refill_fn *refill, void *context) {
    _Alignas(64) uint32_t targets[JB_BATCH];
    const word *const keys = batch->keys, *const carried = batch->carried;
    const size_t count = batch->count;
    if (how->of_digit)
        range_batch(targets, batch, how);
    else
        hash_batch(targets, batch, JB_PARTITION_SEED, how->count);
    size_t row = 0;
    for (; row + INDEX_GROUP <= count; row += INDEX_GROUP) {
        size_t group[INDEX_GROUP];
        char *places[INDEX_GROUP];
        load_group(group, targets + row);
        prefetch_ahead(batch->ahead, row);
        UNROLLED
        for (size_t i = 0; i < INDEX_GROUP; i++)
            places[i] = claim(cursors, group[i], refill, context);
        UNROLLED
        for (size_t i = 0; i < INDEX_GROUP; i++)
            place_tuple(places[i], keys[row + i], carried[row + i]);
    }
    for (; row < count; row++)
        place_tuple(claim(cursors, targets[row], refill, context), keys[row], carried[row]);
}
