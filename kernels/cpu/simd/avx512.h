// AVX-512 F, VL, DQ and BW. Tests also build this on SIMDe's emulation of the intrinsics.
#pragma once

#include <immintrin.h>

#ifdef JB_EMULATE_AVX512
#include <simde/x86/avx512/compress.h>
#include <simde/x86/avx512/mov_mask.h>
#include <simde/x86/avx512/mul.h>
#include <simde/x86/avx512/permutex2var.h>
#define AVX512(name) simde_mm512_##name
typedef simde__m512i avx512_vector;
#else
#define AVX512(name) _mm512_##name
typedef __m512i avx512_vector;
#endif

#include "kernels/cpu/simd/x86_bucket.h"

INLINE unsigned simd_bits(simd lanes) {
    return JB_WIDTH == 32 ? AVX512(movepi32_mask)((avx512_vector)lanes)
                          : AVX512(movepi64_mask)((avx512_vector)lanes);
}

// Compressing into a register: the form that stores is microcoded on Zen 4.
INLINE simd simd_compress(simd vector, unsigned bits) {
    return (simd)(JB_WIDTH == 32
                      ? AVX512(maskz_compress_epi32)((uint16_t)bits, (avx512_vector)vector)
                      : AVX512(maskz_compress_epi64)((uint8_t)bits, (avx512_vector)vector));
}

INLINE void simd_stream(word *to, simd vector) {
#ifdef JB_EMULATE_AVX512
    *(simd *)to = vector; // SIMDe has no streaming store of this size
#else
    _mm512_stream_si512((void *)to, (__m512i)vector);
#endif
}

// The even 32-bit lanes of two vectors, or with `first` 1 the odd ones.
INLINE simd32 alternate_lanes(avx512_vector a, avx512_vector b, uint32_t first) {
    const simd32 order = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return (simd32)AVX512(permutex2var_epi32)(a, (avx512_vector)(order + first), b);
}

INLINE unsigned simd32_bits(simd32 lanes) {
    return AVX512(movepi32_mask)((avx512_vector)lanes);
}

INLINE void simd_halves(const void *words, simd32 *low, simd32 *high) {
    const avx512_vector a = (avx512_vector)simd_load(words);
    const avx512_vector b = (avx512_vector)simd_load((const char *)words + sizeof a);
    *low = alternate_lanes(a, b, 0);
    *high = alternate_lanes(a, b, 1);
}

INLINE simd32 simd_scale(simd32 hashes, uint32_t range) {
    typedef uint64_t pairs __attribute__((vector_size(64)));
    const avx512_vector ranges = (avx512_vector)((simd32){0} + range);
    const pairs even = (pairs)AVX512(mul_epu32)((avx512_vector)hashes, ranges);
    const pairs odd = (pairs)AVX512(mul_epu32)((avx512_vector)((pairs)hashes >> 32), ranges);
    return (simd32)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX));
}
