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

// Blocks are only copied while their loads are in flight, so that little waits on each.
INLINE void bloom_fetch(uint32_t *met, const uint32_t *blocks, const uint32_t *places) {
    UNROLLED
    for (size_t i = 0; i < JB_LINE_ROWS; i++) {
        uint32_t block = blocks[places[i]];
        __asm__("" : "+r"(block)); // keeps the compiler from assembling a vector
        met[i] = block;
    }
}

static void bloom_test(const uint32_t *blocks, uint32_t block_count, const jb_batch *batch,
                       jb_mask *passed) {
    bloom_bits hashed;
    _Alignas(64) uint32_t met[JB_BATCH];
    const word *const keys = batch->keys;
    const size_t count = padded_count(batch);
    for (size_t row = 0; count && row < HASHED_AHEAD; row += SIMD32_LANES)
        bloom_hash(&hashed, keys, row, block_count);
    for (size_t line = 0; line < count; line += JB_LINE_ROWS) {
        prefetch_lines(batch, line);
        for (size_t i = 0; line + HASHED_AHEAD < count && i < JB_LINE_ROWS; i += SIMD32_LANES)
            bloom_hash(&hashed, keys, line + HASHED_AHEAD + i, block_count);
        bloom_fetch(met + line, blocks, hashed.places + line);
    }
    *passed = (jb_mask){{0}};
    for (size_t line = 0; line < count; line += JB_LINE_ROWS) {
        unsigned bits = 0;
        UNROLLED
        for (size_t i = line; i < line + JB_LINE_ROWS; i += SIMD32_LANES) {
            const simd32 lacking = *(simd32 *)(hashed.patterns + i) & ~*(simd32 *)(met + i);
            bits |= simd32_bits((simd32)(lacking == 0)) << (i - line);
        }
        set_line_bits(passed, line, bits);
    }
    jb_mask_trim(passed, batch->count);
}
