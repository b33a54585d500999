// Counter-based randomness: draws and permutations that depend on a seed and a position alone.
#pragma once

#include <Random123/philox.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    uint64_t seed, stream;
} jb_random;

// Four random words for each pair of counters.
static inline philox4x64_ctr_t jb_draw(jb_random random, uint64_t position, uint64_t attempt) {
    const philox4x64_ctr_t counter = {{position, attempt, 0, 0}};
    const philox4x64_key_t key = {{random.seed, random.stream}};
    return philox4x64(counter, key);
}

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

// Each round is a bijection on the bits that hold `last`; a value beyond it goes round again.
static inline uint64_t jb_permute(const jb_permutation *p, uint64_t value) {
    do
        for (size_t round = 0; round < 4; round++) {
            value = (value + p->keys.v[round]) * UINT64_C(0x9fb21c651e98df25) & p->mask;
            value ^= value >> p->shift;
        }
    while (value > p->last);
    return value;
}

// Zipf's law on `count` ranks: rank k, from 0, has weight (k + 1)^-exponent.
typedef struct {
    uint64_t count;
    double exponent, first_area, last_area, squeeze;
} jb_zipf;

jb_zipf jb_zipf_of(uint64_t count, double exponent);

// Turns random bits into a rank, exactly; or returns false, rarely, to ask for new bits.
bool jb_zipf_rank(const jb_zipf *zipf, uint64_t bits, uint64_t *rank);
