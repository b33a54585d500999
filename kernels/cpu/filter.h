// The register-blocked Bloom filter of common/bloom.h. Hashing, making the bit patterns and testing
// them run in vectors; only the load of each key's block is scalar.
#pragma once

#include "kernels/cpu/simd/simd.h"

#include "kernels/common/bloom.h"

// Hashing runs this many rows ahead of testing, and so fills the waits for memory.
enum { HASHED_AHEAD = 64 };

typedef struct {
    _Alignas(64) uint32_t places[JB_BATCH], patterns[JB_BATCH];
} bloom_bits;

// Hashes a vector of keys, from `row` on, into each one's block and pattern.
INLINE void bloom_hash(bloom_bits *out, const word *keys, size_t row, uint32_t block_count) {
    const simd32 folded = simd_fold(keys + row, JB_FILTER_SEED);
    const simd32 hashes = JB_MIX(folded, JB_FILTER_SEED), stirred = JB_BLOOM_STIR(hashes);
    *(simd32 *)(out->places + row) = simd_scale(hashes, block_count);
    *(simd32 *)(out->patterns + row) = JB_BLOOM_PATTERN(stirred);
}

static void bloom_add(uint32_t *blocks, uint32_t block_count, const jb_batch *batch) {
    bloom_bits hashed;
    const size_t count = batch->count;
    for (size_t row = 0; row < count; row += SIMD32_LANES)
        bloom_hash(&hashed, batch->keys, row, block_count);
    FOR_EACH_INDEX(i, place, hashed.places, count, {
        if (i % LINE_WORDS == 0)
            prefetch_ahead(batch, i);
        blocks[place] |= hashed.patterns[i];
    });
}

INLINE unsigned bloom_passes(const uint32_t *blocks, const bloom_bits *hashed, size_t row) {
    simd32 loaded = {0};
    UNROLLED
    for (size_t lane = 0; lane < SIMD32_LANES; lane++)
        loaded[lane] = blocks[hashed->places[row + lane]];
    return simd32_bits((simd32)((*(const simd32 *)(hashed->patterns + row) & ~loaded) == 0));
}

static void bloom_test(const uint32_t *blocks, uint32_t block_count, const jb_batch *batch,
                       jb_mask *passed) {
    bloom_bits hashed;
    const word *const keys = batch->keys;
    const size_t count = padded_count(batch);
    *passed = (jb_mask){{0}};
    for (size_t row = 0; count && row < HASHED_AHEAD; row += SIMD32_LANES)
        bloom_hash(&hashed, keys, row, block_count);
    for (size_t line = 0; line < count; line += JB_LINE_ROWS) {
        unsigned bits = 0;
        UNROLLED
        for (size_t i = 0; i < JB_LINE_ROWS; i += SIMD32_LANES) {
            if (i % LINE_WORDS == 0)
                prefetch_ahead(batch, line + i);
            if (line + HASHED_AHEAD < count)
                bloom_hash(&hashed, keys, line + i + HASHED_AHEAD, block_count);
            bits |= bloom_passes(blocks, &hashed, line + i) << i;
        }
        set_line_bits(passed, line, bits);
    }
    jb_mask_trim(passed, batch->count);
}
