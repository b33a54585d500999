// The vocabulary that kernels are written in, for the ISA and width being compiled.
//
// `simd` is a compiler vector of SIMD_LANES words, so + - & | == < work on it lane by lane, and a
// comparison gives -1 or 0. An ISA's header adds what has no operator:
//
//   simd_bits(v)            a bit for each lane of a comparison
//   simd_compress(v, bits)  the chosen lanes, moved to the front
//   simd_stream(p, v)       an aligned store that bypasses the caches
//
// and, for hashing, on `simd32`, a vector of SIMD32_LANES unsigned 32-bit lanes:
//
//   simd32_bits(v)                as simd_bits
//   simd_halves(p, &low, &high)   the halves of as many 64-bit words
//   simd_scale(v, range)          jb_scale of each lane
//
// and, for hash buckets of BUCKET_SLOTS keys, over SIMD_PROBES probe keys at a time:
//
//   simd_match(bucket, key)       which slot holds the key, as a `simd_matches`
//   simd_slot(bucket, key)        the same as a number, or BUCKET_SLOTS for none
//   simd_hits(matches)            a bit for each probe key that has such a slot
//   simd_slots(out, matches)      for each probe key, the number of its slot
//   simd_pick(out, matches, from) for each probe key, the word at its slot of `from`
#pragma once

#include <string.h>

#include "kernels/common/hash.h"
#include "kernels/cpu/mask.h"

#define INLINE static inline __attribute__((always_inline))
#ifdef JB_SANITIZED // unrolled loops take a sanitizer several times as long to compile
#define PRAGMA(text)
#else
#define PRAGMA(text) _Pragma(#text)
#endif
#define UNROLLED PRAGMA(GCC unroll 16)

#if JB_WIDTH == 32
typedef int32_t word;
typedef uint32_t uword;
#define WORD_MAX INT32_MAX
#define hash_word jb_hash32
#else
typedef int64_t word;
typedef uint64_t uword;
#define WORD_MAX INT64_MAX
#define hash_word jb_hash64
#endif

typedef struct {
    word key, carried;
} tuple;

enum { BUCKET_SLOTS = JB_BUCKET_KEY_BYTES / sizeof(word), LINE_WORDS = 64 / sizeof(word) };

#define SIMD_LANES (JB_VECTOR_BYTES / sizeof(word))
typedef word simd __attribute__((vector_size(JB_VECTOR_BYTES)));
typedef uword usimd __attribute__((vector_size(JB_VECTOR_BYTES)));

#define SIMD32_LANES (SIMD_LANES > 1 ? JB_VECTOR_BYTES / 4 : 1)
typedef uint32_t simd32 __attribute__((vector_size(4 * SIMD32_LANES)));

INLINE simd simd_load(const void *from) {
    simd vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE void simd_store(void *to, simd vector) {
    memcpy(to, &vector, sizeof vector);
}

INLINE simd simd_splat(word value) {
    return (simd){0} + value;
}

#include JB_ISA_HEADER

// Asks for the next batch's line at `row`, once for each line.
INLINE void prefetch_ahead(const jb_batch *batch, size_t row) {
    __builtin_prefetch(batch->ahead[0] + row * sizeof(word));
    __builtin_prefetch(batch->ahead[1] + row * sizeof(word));
    if (row % JB_LINE_ROWS == 0)
        for (const char *const *more = batch->more_ahead; more && *more; more++)
            __builtin_prefetch(*more + row * sizeof(int32_t));
}

// The same for JB_LINE_ROWS rows from `row` on.
INLINE void prefetch_lines(const jb_batch *batch, size_t row) {
    UNROLLED
    for (size_t i = 0; i < JB_LINE_ROWS; i += LINE_WORDS)
        prefetch_ahead(batch, row + i);
}

// The count of a batch, rounded up as far as its arrays may be read.
INLINE size_t padded_count(const jb_batch *batch) {
    return (batch->count + JB_OVERRUN - 1) & -(size_t)JB_OVERRUN;
}

// The keys as 32 bits each, ready for JB_MIX.
INLINE simd32 simd_fold(const word *keys, uint32_t seed) {
    simd32 low, high;
    if (JB_WIDTH == 32) {
        memcpy(&low, keys, sizeof low);
        return low;
    }
    simd_halves(keys, &low, &high);
    return JB_FOLD(low, high, seed);
}

// The hash of each key, scaled to [0, range). A hash is a long chain of dependent steps and a core
// looks only so far ahead, so several vectors take each step together.
INLINE void hash_batch(uint32_t *out, const jb_batch *batch, uint32_t seed, uint32_t range) {
    enum { VECTORS = 4 };
    const word *const keys = batch->keys;
    for (size_t i = 0, count = padded_count(batch); i < count; i += VECTORS * SIMD32_LANES) {
        simd32 hashes[VECTORS];
        UNROLLED
        for (size_t v = 0; v < VECTORS; v++)
            hashes[v] = simd_fold(keys + i + v * SIMD32_LANES, seed);
        UNROLLED
        for (size_t v = 0; v < VECTORS; v++)
            hashes[v] = JB_MIX(hashes[v], seed);
        UNROLLED
        for (size_t v = 0; v < VECTORS; v++)
            ((simd32 *)(out + i))[v] = simd_scale(hashes[v], range);
    }
}

// Where speculative store bypass is off, as on many virtual machines, a load waits until every
// earlier store's address is known. A loop that stores through indexes therefore loads a group of
// them into registers first, and pays that wait once for the group.
enum { INDEX_GROUP = 8 };

INLINE void load_group(size_t group[INDEX_GROUP], const uint32_t *indexes) {
    UNROLLED
    for (size_t i = 0; i < INDEX_GROUP; i++) {
        group[i] = indexes[i];
        __asm__ volatile("" : "+r"(group[i])); // keeps the compiler from sinking the load
    }
}

// Runs the statement for each `i` below `count`, with `index` set to `indexes[i]`.
#define FOR_EACH_INDEX(i, index, indexes, count, ...)                                              \
    do {                                                                                           \
        const size_t whole_ = (count) / INDEX_GROUP * INDEX_GROUP;                                 \
        for (size_t first_ = 0; first_ < whole_; first_ += INDEX_GROUP) {                          \
            size_t group_[INDEX_GROUP];                                                            \
            load_group(group_, (indexes) + first_);                                                \
            UNROLLED                                                                               \
            for (size_t j_ = 0; j_ < INDEX_GROUP; j_++) {                                          \
                const size_t i = first_ + j_, index = group_[j_];                                  \
                (void)i;                                                                           \
                __VA_ARGS__;                                                                       \
            }                                                                                      \
        }                                                                                          \
        for (size_t i = whole_; i < (count); i++) {                                                \
            const size_t index = (size_t)(indexes)[i];                                             \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

// Sets the bits of JB_LINE_ROWS rows from `row` on.
INLINE void set_line_bits(jb_mask *mask, size_t row, unsigned bits) {
    memcpy((char *)mask + row / 8, &bits, JB_LINE_ROWS / 8);
}

// A bit for each of 64 rows in which the two arrays agree.
INLINE uint64_t equal_bits(const word *a, const word *b) {
    uint64_t bits = 0;
    UNROLLED
    for (size_t i = 0; i < 64; i += SIMD_LANES)
        bits |= (uint64_t)simd_bits(simd_load(a + i) == simd_load(b + i)) << i;
    return bits;
}
