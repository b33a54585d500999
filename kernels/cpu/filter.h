// The register-blocked Bloom filter of common/bloom.h. Hashing, making the bit patterns and testing
// them are vector loops; only the load of each key's block is scalar.
#pragma once

#include "kernels/cpu/simd/simd.h"

#include "kernels/common/bloom.h"

// Hashes a batch into each key's block and the two halves of its pattern.
INLINE void bloom_places(uint32_t *restrict blocks, uint32_t (*restrict patterns)[2],
                         const jb_batch *batch, uint32_t block_count) {
    const uword *restrict const keys = batch->keys;
    for (size_t i = 0, count = padded_count(batch); i < count; i++) {
        const uint32_t hash = hash_word(keys[i], JB_FILTER_SEED);
        blocks[i] = jb_scale(hash, block_count);
        patterns[i][0] = jb_bloom_half(hash, 0);
        patterns[i][1] = jb_bloom_half(hash, 1);
    }
}

static void bloom_add(uint64_t *blocks, uint32_t block_count, const jb_batch *batch, bool shared) {
    _Alignas(64) uint32_t places[JB_BATCH], patterns[JB_BATCH][2];
    bloom_places(places, patterns, batch, block_count);
    for (size_t i = 0; i < batch->count; i++)
        __builtin_prefetch(blocks + places[i], 1);
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t pattern;
        memcpy(&pattern, patterns[i], sizeof pattern);
        if (shared)
            __atomic_fetch_or(blocks + places[i], pattern, __ATOMIC_RELAXED);
        else
            blocks[places[i]] |= pattern;
    }
}

static void bloom_test(const uint64_t *blocks, uint32_t block_count, const jb_batch *batch,
                       jb_mask *passed) {
    _Alignas(64) uint32_t places[JB_BATCH], patterns[JB_BATCH][2];
    _Alignas(64) uint64_t loaded[JB_BATCH];
    static const word none[64];
    const size_t count = padded_count(batch);
    const char *const ahead = batch->ahead[0];
    bloom_places(places, patterns, batch, block_count);
    for (size_t line = 0; line < count; line += LINE_WORDS) {
        __builtin_prefetch(ahead + line * sizeof(word));
        UNROLLED
        for (size_t i = 0; i < LINE_WORDS; i++)
            loaded[line + i] = blocks[places[line + i]];
    }
    *passed = (jb_mask){{0}};
    for (size_t first = 0; first < count; first += 64) {
        _Alignas(64) word missing[64];
        for (size_t i = 0; i < 64; i++) {
            uint64_t pattern;
            memcpy(&pattern, patterns[first + i], sizeof pattern);
            const uint64_t absent = pattern & ~loaded[first + i];
            missing[i] = (word)(absent | (JB_WIDTH == 32 ? absent >> 32 : 0));
        }
        passed->bits[first / 64] = equal_bits(missing, none);
    }
    jb_mask_trim(passed, batch->count);
}
