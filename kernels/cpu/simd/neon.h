#pragma once

#include <arm_neon.h>

INLINE unsigned simd_bits(simd lanes) {
#if JB_WIDTH == 32
    return vaddvq_u32((uint32x4_t)(lanes & (simd){1, 2, 4, 8}));
#else
    return (unsigned)vaddvq_u64((uint64x2_t)(lanes & (simd){1, 2}));
#endif
}

INLINE simd simd_compress(simd vector, unsigned bits) {
#if JB_WIDTH == 32
    enum { A = 0x03020100, B = 0x07060504, C = 0x0b0a0908, D = 0x0f0e0d0c }; // each lane's bytes
    static const simd orders[] = {{A},    {A},       {B},       {A, B},      {C},    {A, C},
                                  {B, C}, {A, B, C}, {D},       {A, D},      {B, D}, {A, B, D},
                                  {C, D}, {A, C, D}, {B, C, D}, {A, B, C, D}};
    return (simd)vqtbl1q_u8((uint8x16_t)vector, (uint8x16_t)orders[bits]);
#else
    return (simd){bits & 1 ? vector[0] : vector[1], vector[1]};
#endif
}

// Arm cores notice a run of full-line stores and stream it themselves.
INLINE void simd_stream(word *to, simd vector) {
    simd_store(to, vector);
}

INLINE unsigned simd32_bits(simd32 lanes) {
    return vaddvq_u32(lanes & (simd32){1, 2, 4, 8});
}

INLINE void simd_halves(const void *words, simd32 *low, simd32 *high) {
    const uint32x4x2_t halves = vld2q_u32(words);
    *low = halves.val[0];
    *high = halves.val[1];
}

INLINE simd32 simd_scale(simd32 hashes, uint32_t range) {
    return vuzp2q_u32((uint32x4_t)vmull_n_u32(vget_low_u32(hashes), range),
                      (uint32x4_t)vmull_high_n_u32(hashes, range));
}

// A bucket's keys are two vectors. At most one lane matches, so adding lanes folds them.
enum { SIMD_PROBES = SIMD_LANES };
typedef struct {
    simd low, high;
} simd_matches;

INLINE simd_matches simd_match(const word *bucket, word key) {
    return (simd_matches){simd_load(bucket) == key, simd_load(bucket + SIMD_LANES) == key};
}

INLINE size_t simd_slot(const word *bucket, word key) {
    const simd_matches match = simd_match(bucket, key);
    return (size_t)__builtin_ctz(simd_bits(match.low) | simd_bits(match.high) << SIMD_LANES |
                                 1u << BUCKET_SLOTS);
}

INLINE simd fold_lanes(const simd *vectors) {
#if JB_WIDTH == 32
    return (simd)vpaddq_u32(vpaddq_u32((uint32x4_t)vectors[0], (uint32x4_t)vectors[1]),
                            vpaddq_u32((uint32x4_t)vectors[2], (uint32x4_t)vectors[3]));
#else
    return (simd)vpaddq_u64((uint64x2_t)vectors[0], (uint64x2_t)vectors[1]);
#endif
}

INLINE unsigned simd_hits(const simd_matches *matches) {
    simd any[SIMD_PROBES];
    for (size_t i = 0; i < SIMD_PROBES; i++)
        any[i] = matches[i].low | matches[i].high;
    return simd_bits(fold_lanes(any));
}

INLINE void simd_pick(word *out, const simd_matches *matches, const word *const *from) {
    simd picked[SIMD_PROBES];
    for (size_t i = 0; i < SIMD_PROBES; i++)
        picked[i] = (matches[i].low & simd_load(from[i])) |
                    (matches[i].high & simd_load(from[i] + SIMD_LANES));
    simd_store(out, fold_lanes(picked));
}

INLINE void simd_slots(uint32_t *out, const simd_matches *matches) {
    static const word numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    word slots[SIMD_PROBES];
    simd_pick(slots, matches, (const word *[]){numbers, numbers, numbers, numbers});
    for (size_t i = 0; i < SIMD_PROBES; i++)
        out[i] = (uint32_t)slots[i];
}
