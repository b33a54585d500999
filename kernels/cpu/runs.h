// Expanding matches on keys that repeat. A key's run is its length followed by its carried words,
// so one cache miss finds both. Runs are copied in whole lines and the excess is overwritten, so
// their lengths cost no mispredicted branch.
#pragma once

#include "kernels/cpu/simd/simd.h"

// Runs that are fetched ahead of the one being copied.
enum { PREFETCH_RUNS = 16 };

static void count_rows(const jb_grouping *grouping, const uint32_t *slots, size_t count) {
    uint32_t *const counts = grouping->counts;
    const size_t first = grouping->first_slot;
    FOR_EACH_INDEX(i, slot, slots, count, counts[slot - first]++);
}

INLINE size_t lay_out(const jb_hash_table *table, const jb_grouping *grouping, size_t offset,
                      word *value_of(const jb_hash_table *, size_t slot)) {
    const jb_grouping g = *grouping;
    const jb_hash_table in = *table;
    size_t longest = 0;
    for (size_t first = 0; first < g.slots; first += 64) {
        uint64_t taken = 0;
        UNROLLED
        for (size_t i = 0; i < 64; i += SIMD32_LANES)
            taken |= (uint64_t)simd32_bits((simd32)(*(simd32 *)(g.counts + first + i) != 0)) << i;
        for (; taken; taken &= taken - 1) {
            const size_t slot = first + (size_t)__builtin_ctzll(taken), length = g.counts[slot];
            longest = length > longest ? length : longest;
            g.counts[slot] = (uint32_t)offset;
            *value_of(&in, g.first_slot + slot) = (word)offset;
            ((word *)g.runs)[offset] = (word)length;
            offset += 1 + length;
        }
    }
    return longest;
}

static void place_rows(const jb_grouping *grouping, const uint32_t *slots, const jb_batch *batch) {
    _Alignas(64) uint32_t places[JB_BATCH];
    const jb_grouping g = *grouping;
    const word *const carried = batch->carried;
    const size_t count = batch->count;
    FOR_EACH_INDEX(i, slot, slots, count, places[i] = ++g.counts[slot - g.first_slot]);
    FOR_EACH_INDEX(i, place, places, count, ((word *)g.runs)[place] = carried[i]);
}

static size_t expand(void *out_words, void *out_run, const void *words, const void *offsets,
                     size_t *count, const void *runs) {
    const uword *const starts = offsets;
    const size_t available = *count;
    size_t pairs = 0, done = 0;
    for (; done < available; done++) {
        if (done + PREFETCH_RUNS < available)
            __builtin_prefetch((const word *)runs + starts[done + PREFETCH_RUNS] + 1);
        const word *const run = (const word *)runs + starts[done];
        const size_t length = (uword)run[0];
        if (length >= JB_LONG_RUN || pairs + length > JB_BATCH)
            break;
        const simd copies = simd_splat(((const word *)words)[done]);
        size_t line = 0;
        do {
            UNROLLED
            for (size_t i = 0; i < LINE_WORDS; i += SIMD_LANES) {
                simd_store((word *)out_words + pairs + line + i, copies);
                simd_store((word *)out_run + pairs + line + i, simd_load(run + 1 + line + i));
            }
        } while ((line += LINE_WORDS) < length);
        pairs += length;
    }
    *count = done;
    return pairs;
}
