// Merging sorted probe keys with the distinct sorted keys of the other side. A step takes a few
// vectors of probe keys and counts, for each, the keys below it in a window of the other side:
// that count is its place. Nothing branches on a single comparison.
#pragma once

#include "kernels/cpu/move.h"

enum {
    MERGE_VECTORS = SIMD_LANES < 8 ? 4 : 16 / SIMD_LANES,
    MERGE_ROWS = MERGE_VECTORS * SIMD_LANES,
    MERGE_WINDOW = MERGE_ROWS / 2,
};

static void distinct(jb_sorted_keys *out, const void *data, size_t count) {
    const tuple *const tuples = data;
    word *const keys = out->keys, *const values = out->values;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        keys[kept] = tuples[i].key;
        values[kept] = tuples[i].carried;
        kept += i == 0 || tuples[i].key != tuples[i - 1].key;
    }
    for (size_t i = 0; i < JB_OVERRUN; i++)
        keys[kept + i] = WORD_MAX;
    out->count = kept;
}

static size_t sorted_runs(const jb_sorted_keys *keys, const void *data, size_t count, void *runs) {
    const tuple *const tuples = data;
    uword *const out = runs, *const offsets = keys->values;
    for (size_t i = 0, run = 0; i < count; i++) {
        run += i > 0 && tuples[i].key != tuples[i - 1].key;
        out[i + run + 1] = (uword)tuples[i].carried;
        offsets[run] = (uword)(i + run + 2); // for now, where the run ends
    }
    size_t longest = 0;
    for (size_t run = 0, start = 0; run < keys->count; run++) {
        const size_t end = offsets[run], length = end - start - 1;
        longest = length > longest ? length : longest;
        out[start] = (uword)length;
        offsets[run] = (uword)start;
        start = end;
    }
    return longest;
}

// Writes the place of MERGE_ROWS probe keys, of which `last` is the largest that counts.
INLINE void merge_step(word *places, const word *probes, word last, const word *keys, size_t at) {
    while (keys[at + MERGE_WINDOW - 1] < probes[0])
        at += MERGE_WINDOW;
    simd counts[MERGE_VECTORS];
    UNROLLED
    for (size_t v = 0; v < MERGE_VECTORS; v++)
        counts[v] = simd_splat((word)at);
    do {
        UNROLLED
        for (size_t i = 0; i < MERGE_WINDOW; i++) {
            UNROLLED
            for (size_t v = 0; v < MERGE_VECTORS; v++)
                counts[v] -= simd_load(probes + v * SIMD_LANES) > keys[at + i];
        }
        at += MERGE_WINDOW;
    } while (keys[at - 1] < last);
    UNROLLED
    for (size_t v = 0; v < MERGE_VECTORS; v++)
        simd_store(places + v * SIMD_LANES, counts[v]);
}

static size_t merge(const jb_sorted_keys *sorted, size_t cursor, const jb_batch *batch,
                    jb_found *found) {
    const word *const keys = sorted->keys, *const values = sorted->values;
    const word *const probes = batch->keys;
    const size_t count = batch->count;
    _Alignas(64) word places[JB_BATCH], met[JB_BATCH + JB_OVERRUN];
    for (size_t first = 0; first < count; first += MERGE_ROWS) {
        const size_t last = (first + MERGE_ROWS < count ? first + MERGE_ROWS : count) - 1;
        prefetch_ahead(batch, first);
        prefetch_ahead(batch, first + MERGE_ROWS / 2);
        merge_step(places + first, probes + first, probes[last], keys, cursor);
        cursor = (size_t)places[last];
    }
    // Rows placed past the last key meet the padding, which a probe key may equal.
    size_t inside = count;
    while (inside > 0 && (size_t)places[inside - 1] == sorted->count)
        inside--;
    narrow(found->slots, places, inside);
    gather(met, keys, sizeof(word), found->slots, inside);
    gather(&found->values, values, sizeof(word), found->slots, inside);
    repeat(met + inside, keys, JB_OVERRUN);
    for (size_t first = 0; first < JB_BATCH; first += 64)
        found->hits.bits[first / 64] = first < inside ? equal_bits(met + first, probes + first) : 0;
    jb_mask_trim(&found->hits, inside);
    return cursor;
}
