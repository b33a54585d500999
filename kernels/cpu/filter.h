// The register-blocked Bloom filter of common/bloom.h. Hashing, making the bit patterns and testing
// them run in vectors; only the load of each key's block is scalar.
#pragma once

#include "kernels/cpu/simd/simd.h"

#include "kernels/common/bloom.h"

// A filter of up to this many blocks stays so near that asking for them first is wasted work.
enum { NEARBY_BLOCKS = 1 << 15 };

// Hashes a batch into each key's block and pattern, and asks for the blocks.
INLINE void bloom_places(uint32_t *places, uint32_t *patterns, const jb_batch *batch,
                         const uint32_t *blocks, uint32_t block_count) {
    const word *const keys = batch->keys;
    for (size_t line = 0, count = padded_count(batch); line < count; line += JB_LINE_ROWS) {
        UNROLLED
        for (size_t step = 0; step < JB_LINE_ROWS; step += SIMD32_LANES) {
            const simd32 hashes = simd_hash(keys + line + step, JB_FILTER_SEED);
            const simd32 stirred = JB_BLOOM_STIR(hashes);
            *(simd32 *)(places + line + step) = simd_scale(hashes, block_count);
            *(simd32 *)(patterns + line + step) = JB_BLOOM_PATTERN(stirred);
        }
        if (!line || block_count <= NEARBY_BLOCKS)
            continue;
        UNROLLED
        for (size_t i = 0; i < JB_LINE_ROWS; i++)
            __builtin_prefetch(blocks + places[line - JB_LINE_ROWS + i]);
    }
}

static void bloom_add(uint32_t *blocks, uint32_t block_count, const jb_batch *batch) {
    _Alignas(64) uint32_t places[JB_BATCH], patterns[JB_BATCH];
    const size_t count = batch->count;
    bloom_places(places, patterns, batch, blocks, block_count);
    FOR_EACH_INDEX(i, place, places, count, blocks[place] |= patterns[i]);
}

static void bloom_test(const uint32_t *blocks, uint32_t block_count, const jb_batch *batch,
                       jb_mask *passed) {
    _Alignas(64) uint32_t places[JB_BATCH], patterns[JB_BATCH];
    bloom_places(places, patterns, batch, blocks, block_count);
    *passed = (jb_mask){{0}};
    for (size_t first = 0; first < batch->count; first += 64) {
        uint64_t bits = 0;
        UNROLLED
        for (size_t i = 0; i < 64; i += SIMD32_LANES) {
            if (i % LINE_WORDS == 0)
                prefetch_ahead(batch, first + i);
            simd32 loaded = {0};
            UNROLLED
            for (size_t lane = 0; lane < SIMD32_LANES; lane++)
                loaded[lane] = blocks[places[first + i + lane]];
            const simd32 missing = *(const simd32 *)(patterns + first + i) & ~loaded;
            bits |= (uint64_t)simd32_bits((simd32)(missing == 0)) << i;
        }
        passed->bits[first / 64] = bits;
    }
    jb_mask_trim(passed, batch->count);
}
