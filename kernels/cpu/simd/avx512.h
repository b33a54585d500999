// AVX-512 F, VL, DQ and BW. Tests also build this on SIMDe's emulation of the intrinsics.
#pragma once

#include <immintrin.h>

#ifdef JB_EMULATE_AVX512
#include <simde/x86/avx512/compress.h>
#include <simde/x86/avx512/mov_mask.h>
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
