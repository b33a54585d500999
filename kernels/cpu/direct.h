// A table for keys that lie close together, in which a key's distance from the smallest is its
// slot. A bitmap says which slots are taken, and the values are a plain array that is never
// cleared. It is a quarter the size of a hash table, and a lookup compares nothing.
#pragma once

#include "kernels/cpu/move.h"
#include "kernels/cpu/runs.h"

// Each key's slot. Keys outside the table get the one after its last, which is never taken.
INLINE void direct_slots(uint32_t *restrict slots, const jb_hash_table *table,
                         const jb_batch *batch) {
    const uword *const keys = batch->keys, low = (uword)table->low, outside = table->bucket_count;
    for (size_t i = 0, count = padded_count(batch); i < count; i++)
        slots[i] = (uint32_t)(keys[i] - low < outside ? keys[i] - low : outside);
}

INLINE word *direct_value(const jb_hash_table *table, size_t slot) {
    return (word *)table->buckets + slot;
}

static void direct_clear(const jb_hash_table *table, size_t first_slot, size_t slots) {
    const bool last = first_slot + slots == table->bucket_count;
    memset(table->fill + first_slot / 8, 0, last ? (slots / 32 + 1) * 4 : slots / 8);
}

static size_t direct_insert(const jb_hash_table *table, const jb_batch *batch, bool mixed,
                            uint32_t *out) {
    (void)mixed;
    _Alignas(64) uint32_t slots[JB_BATCH];
    const word *const carried = batch->carried;
    word *const values = table->buckets;
    uint32_t *const taken = (uint32_t *)table->fill;
    const size_t count = batch->count;
    size_t repeats = 0;
    direct_slots(slots, table, batch);
    FOR_EACH_INDEX(i, slot, slots, count, {
        if (i % LINE_WORDS == 0)
            prefetch_ahead(batch, i);
        const uint32_t bits = taken[slot / 32];
        repeats += bits >> slot % 32 & 1;
        taken[slot / 32] = bits | 1u << slot % 32;
    });
    if (table->has_values) {
        FOR_EACH_INDEX(i, slot, slots, count, values[slot] = carried[i]);
        memcpy(out, slots, count * sizeof *slots);
    }
    return count - repeats;
}

// Which of 64 slots are taken.
INLINE uint64_t direct_hits(const jb_hash_table *table, const uint32_t *slots) {
    const uint32_t *const taken = (const uint32_t *)table->fill;
    uint64_t hits = 0;
    UNROLLED
    for (size_t i = 0; i < 64; i += SIMD32_LANES) {
        simd32 some, bits = {0};
        memcpy(&some, slots + i, sizeof some);
        if (table->full) {
            hits |= (uint64_t)simd32_bits((simd32)(some != table->bucket_count)) << i;
            continue;
        }
        UNROLLED
        for (size_t lane = 0; lane < SIMD32_LANES; lane++)
            bits[lane] = taken[slots[i + lane] / 32];
        hits |= (uint64_t)simd32_bits(-(bits >> (some & 31) & 1)) << i;
    }
    return hits;
}

static void direct_find(const jb_hash_table *table, const jb_batch *batch, jb_find need,
                        jb_found *found) {
    const word *const from = table->buckets;
    const uint32_t *const slots = found->slots;
    word *const values = (word *)found->values.words;
    const size_t count = padded_count(batch);
    direct_slots(found->slots, table, batch);
    found->hits = (jb_mask){{0}};
    for (size_t first = 0; first < count; first += 64) {
        const uint64_t hits = found->hits.bits[first / 64] = direct_hits(table, slots + first);
        const bool sparse = __builtin_popcountll(hits) * SPARSE_SELECTION < 64;
        for (size_t line = first; line < first + 64; line += LINE_WORDS) {
            prefetch_ahead(batch, line);
            if (need == JB_FIND_HITS || sparse)
                continue;
            UNROLLED
            for (size_t i = 0; i < LINE_WORDS; i += SIMD_LANES)
                simd_store(values + line + i, gather_vector(from, sizeof(word), slots + line + i));
        }
        for (uint64_t rest = need != JB_FIND_HITS && sparse ? hits : 0; rest; rest &= rest - 1)
            values[first + (size_t)__builtin_ctzll(rest)] =
                from[slots[first + (size_t)__builtin_ctzll(rest)]];
    }
    jb_mask_trim(&found->hits, batch->count);
}

static void direct_values(const jb_hash_table *table, size_t first_slot, size_t count, void *out) {
    memcpy(out, direct_value(table, first_slot), count * sizeof(word));
}

static size_t direct_lay_out(const jb_hash_table *table, const jb_grouping *grouping,
                             size_t offset) {
    return lay_out(table, grouping, offset, direct_value);
}
