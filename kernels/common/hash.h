// Key hashing, compiled as C and as OpenCL C. It is all 32-bit arithmetic, which GPUs and every
// vector ISA do at full speed. The seed is an odd multiplier, so two seeds give unrelated hashes.
#ifndef JB_HASH_H
#define JB_HASH_H

#ifdef __OPENCL_VERSION__
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#else
#include <stdint.h>
#endif

// Odd numbers with evenly mixed bits, one for each use that must not follow another.
#define JB_PARTITION_SEED 0x9e3779b1u
#define JB_TABLE_SEED 0x85ebca6bu
#define JB_FILTER_SEED 0x2c1b3c6du

static inline uint32_t jb_next_seed(uint32_t seed) {
    return seed * 0x915f77f5u + 0x6a09e668u;
}

// These two are macros so that they serve vectors too. The first folds a 64-bit key's high half
// into its low one. The second permutes 32 bits; the high bits of its result are the good ones.
#define JB_XOR_SHIFT(bits, shift) ((bits) ^ (bits) >> (shift))
#define JB_FOLD(low, high, seed) (JB_XOR_SHIFT((high) * (seed), 15) + (low))
#define JB_MIX(bits, seed) (JB_XOR_SHIFT((bits) * (seed), 16) * 0xc2b2ae35u)

static inline uint32_t jb_hash32(uint32_t key, uint32_t seed) {
    return JB_MIX(key, seed);
}

static inline uint32_t jb_hash64(uint64_t key, uint32_t seed) {
    return jb_hash32(JB_FOLD((uint32_t)key, (uint32_t)(key >> 32), seed), seed);
}

// Maps a hash onto [0, range), keeping its order.
static inline uint32_t jb_scale(uint32_t hash, uint32_t range) {
    return (uint32_t)((uint64_t)hash * range >> 32);
}

#endif
