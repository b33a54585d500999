// The register-blocked Bloom filter of common/bloom.h. Hashing, making the bit patterns and testing
// them run in vectors; only the load of each key's block is scalar.
#pragma once

#include "kernels/cpu/simd/simd.h"

#include "kernels/common/bloom.h"

// A filter of up to this many blocks stays so near that asking for them first is wasted work.
enum { NEARBY_BLOCKS = 1 << 15 };

// Hashes 64 keys into each one's block and pattern.
INLINE void bloom_places(uint32_t *places, uint32_t *patterns, const word *keys,
                         uint32_t block_count) {
    for (size_t i = 0; i < 64; i += HASHED_ROWS) {
        simd32 hashes[HASHED_VECTORS];
        hash_rows(hashes, keys + i, JB_FILTER_SEED);
        EACH_VECTOR (v) {
            ((simd32 *)(places + i))[v] = simd_scale(hashes[v], block_count);
            hashes[v] = JB_BLOOM_STIR(hashes[v]);
        }
        EACH_VECTOR (v)
            ((simd32 *)(patterns + i))[v] = JB_BLOOM_PATTERN(hashes[v]);
    }
}

static void bloom_add(uint32_t *blocks, uint32_t block_count, const jb_batch *batch) {
    _Alignas(64) uint32_t places[JB_BATCH], patterns[JB_BATCH];
    const size_t count = batch->count;
    for (size_t i = 0; i < count; i += 64)
        bloom_places(places + i, patterns + i, (const word *)batch->keys + i, block_count);
    FOR_EACH_INDEX(i, place, places, count, {
        if (i % LINE_WORDS == 0)
            prefetch_ahead(batch, i);
        blocks[place] |= patterns[i];
    });
}

// Tests 64 rows, while asking for the blocks of the `next` 64, if any.
INLINE uint64_t bloom_bits(const uint32_t *blocks, const uint32_t *places, const uint32_t *patterns,
                           const uint32_t *next, const jb_batch *batch, size_t first) {
    uint64_t bits = 0;
    UNROLLED
    for (size_t i = 0; i < 64; i += SIMD32_LANES) {
        if (i % LINE_WORDS == 0)
            prefetch_ahead(batch, first + i);
        simd32 loaded = {0};
        UNROLLED
        for (size_t lane = 0; lane < SIMD32_LANES; lane++) {
            if (next)
                __builtin_prefetch(blocks + next[i + lane]);
            loaded[lane] = blocks[places[i + lane]];
        }
        const simd32 missing = *(const simd32 *)(patterns + i) & ~loaded;
        bits |= (uint64_t)simd32_bits((simd32)(missing == 0)) << i;
    }
    return bits;
}

// Hashing runs 64 rows ahead of testing, so that it fills the waits for memory.
static void bloom_test(const uint32_t *blocks, uint32_t block_count, const jb_batch *batch,
                       jb_mask *passed) {
    _Alignas(64) uint32_t places[JB_BATCH], patterns[JB_BATCH];
    const word *const keys = batch->keys;
    const size_t count = batch->count;
    *passed = (jb_mask){{0}};
    if (count)
        bloom_places(places, patterns, keys, block_count);
    for (size_t first = 0, next = 64; first < count; first = next, next += 64) {
        if (next < count)
            bloom_places(places + next, patterns + next, keys + next, block_count);
        passed->bits[first / 64] =
            next < count && block_count > NEARBY_BLOCKS
                ? bloom_bits(blocks, places + first, patterns + first, places + next, batch, first)
                : bloom_bits(blocks, places + first, patterns + first, NULL, batch, first);
    }
    jb_mask_trim(passed, count);
}
