// Counter-based randomness: draws and permutations that depend on a seed and a position alone.
#pragma once

#include <Random123/philox.h>
#include <stdbool.h>
#include <stddef.h>

enum { JB_CODE_BATCH = 256 }; // rows that are drawn together

typedef struct {
    uint64_t seed, stream;
} jb_random;

// Four random words for each pair of counters.
static inline philox4x64_ctr_t jb_draw(jb_random random, uint64_t position, uint64_t attempt) {
    const philox4x64_ctr_t counter = {{position, attempt, 0, 0}};
    const philox4x64_key_t key = {{random.seed, random.stream}};
    return philox4x64(counter, key);
}

// The draws of `count` positions.
void jb_draw_all(jb_random random, uint64_t first, uint64_t attempt, size_t count,
                 philox4x64_ctr_t *draws);

static inline uint64_t jb_below(uint64_t bits, uint64_t limit) {
    return (uint64_t)((unsigned __int128)bits * limit >> 64);
}

static inline int jb_bit_length(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

// A pseudo-random permutation of the numbers from 0 to `last`.
typedef struct {
    uint64_t last, mask;
    int shift;
    philox4x64_ctr_t keys;
} jb_permutation;

jb_permutation jb_permutation_of(jb_random random, uint64_t last);

// Each round is a bijection on the bits that hold `last`.
static inline uint64_t jb_scramble(const jb_permutation *p, uint64_t value) {
    for (size_t round = 0; round < 4; round++) {
        value = (value + p->keys.v[round]) * UINT64_C(0x9fb21c651e98df25) & p->mask;
        value ^= value >> p->shift;
    }
    return value;
}

// Replaces up to JB_CODE_BATCH values by their images.
void jb_permute_all(const jb_permutation *permutation, uint64_t *values, size_t count);

enum { JB_ZIPF_CELL_BITS = 15 };

// Zipf's law on `count` ranks: rank k, from 0, has weight (k + 1)^-exponent.
typedef struct {
    uint64_t count;
    double exponent, first_area, last_area, squeeze;
    // By the top random bits: one more than the rank, where they decide it, and otherwise 0.
    uint16_t decided[1 << JB_ZIPF_CELL_BITS];
} jb_zipf;

void jb_zipf_init(jb_zipf *zipf, uint64_t count, double exponent);

#define JB_REJECTED UINT64_MAX

// Turns up to JB_CODE_BATCH words of random bits into ranks, exactly; or rarely into JB_REJECTED,
// to ask for new bits.
void jb_zipf_ranks(const jb_zipf *zipf, uint64_t *values, size_t count);
