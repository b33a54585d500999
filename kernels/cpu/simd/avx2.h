#pragma once

#include <immintrin.h>

#include "kernels/cpu/simd/x86_bucket.h"

INLINE unsigned simd_bits(simd lanes) {
    return (unsigned)(JB_WIDTH == 32 ? _mm256_movemask_ps((__m256)lanes)
                                     : _mm256_movemask_pd((__m256d)lanes));
}

// Entry `bits` lists the 32-bit lanes that make up the words chosen by `bits`.
#if JB_WIDTH == 32
#define PLACED(bits, i)                                                                            \
    ((uint64_t)((bits) >> (i)&1) * (i) << __builtin_popcount((bits) & ((1 << (i)) - 1)) * 8)
#define ORDER(bits)                                                                                \
    (PLACED(bits, 1) | PLACED(bits, 2) | PLACED(bits, 3) | PLACED(bits, 4) | PLACED(bits, 5) |     \
     PLACED(bits, 6) | PLACED(bits, 7))
#else
#define LOWEST(bits) __builtin_ctz((bits) | 8)
#define REST(bits) ((bits) & ((bits)-1))
#define HALVES(bits) 2 * LOWEST(bits), 2 * LOWEST(bits) + 1
#define ORDER(bits)                                                                                \
    { HALVES(bits), HALVES(REST(bits)), HALVES(REST(REST(bits))), HALVES(8) }
#endif
#define ORDERS_4(bits) ORDER(bits), ORDER((bits) + 1), ORDER((bits) + 2), ORDER((bits) + 3)
#define ORDERS_16(b) ORDERS_4(b), ORDERS_4((b) + 4), ORDERS_4((b) + 8), ORDERS_4((b) + 12)
#define ORDERS_64(b) ORDERS_16(b), ORDERS_16((b) + 16), ORDERS_16((b) + 32), ORDERS_16((b) + 48)

INLINE simd simd_compress(simd vector, unsigned bits) {
#if JB_WIDTH == 32 // a byte for each lane, since whole vectors would fill a quarter of L1
    static const uint64_t orders[] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};
    const __m256i order = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&orders[bits]));
#else
    static const simd32 orders[] = {ORDERS_16(0)};
    const __m256i order = (__m256i)orders[bits];
#endif
    return (simd)_mm256_permutevar8x32_epi32((__m256i)vector, order);
}

INLINE void simd_stream(word *to, simd vector) {
    _mm256_stream_si256((__m256i *)to, (__m256i)vector);
}

INLINE unsigned simd32_bits(simd32 lanes) {
    return (unsigned)_mm256_movemask_ps((__m256)lanes);
}

INLINE void simd_halves(const void *words, simd32 *low, simd32 *high) {
    const __m256 a = _mm256_loadu_ps(words), b = _mm256_loadu_ps((const float *)words + 8);
    const __m256 front = _mm256_insertf128_ps(a, _mm_loadu_ps((const float *)words + 8), 1);
    const __m256 back = _mm256_insertf128_ps(b, _mm_loadu_ps((const float *)words + 4), 0);
    *low = (simd32)_mm256_shuffle_ps(front, back, 0x88);
    *high = (simd32)_mm256_shuffle_ps(front, back, 0xdd);
}

INLINE simd32 simd_scale(simd32 hashes, uint32_t range) {
    const __m256i ranges = _mm256_set1_epi32((int)range);
    const __m256i even = _mm256_mul_epu32((__m256i)hashes, ranges);
    const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64((__m256i)hashes, 32), ranges);
    return (simd32)_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa);
}
