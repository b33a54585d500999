// A bucket's keys are one 256-bit vector, under AVX2 and AVX-512 alike. Several probe keys' results
// are folded into one vector by a transposition, so no row passes through a scalar register.
#pragma once

enum { SIMD_PROBES = BUCKET_SLOTS };
typedef word simd_matches __attribute__((vector_size(32)));

INLINE simd_matches bucket_load(const word *from) {
    return (simd_matches)_mm256_load_si256((const __m256i *)from);
}

INLINE simd_matches simd_match(const word *bucket, word key) {
    return bucket_load(bucket) == key;
}

INLINE size_t simd_slot(const word *bucket, word key) {
    const simd_matches match = simd_match(bucket, key);
    const int bits =
        JB_WIDTH == 32 ? _mm256_movemask_ps((__m256)match) : _mm256_movemask_pd((__m256d)match);
    return (size_t)__builtin_ctz((unsigned)bits | 1u << BUCKET_SLOTS);
}

// The OR of a's two halves, then that of b's.
INLINE __m256i fold_halves(__m256i a, __m256i b) {
    return _mm256_blend_epi32(a, b, 0xf0) | _mm256_permute2x128_si256(a, b, 0x21);
}

INLINE __m256i fold_pairs(__m256i a, __m256i b) {
    return _mm256_unpacklo_epi64(a, b) | _mm256_unpackhi_epi64(a, b);
}

// In each half, a 32-bit lane for each of four vectors, zero if that half of it was.
INLINE __m256i pack_four(const simd_matches *matches) {
    return _mm256_packs_epi16(_mm256_packs_epi32((__m256i)matches[0], (__m256i)matches[1]),
                              _mm256_packs_epi32((__m256i)matches[2], (__m256i)matches[3]));
}

INLINE unsigned simd_hits(const simd_matches *matches) {
    const __m256i any = fold_halves(pack_four(matches), pack_four(matches + SIMD_PROBES - 4));
    const __m256i none = _mm256_cmpeq_epi32(any, _mm256_setzero_si256());
    return ~(unsigned)_mm256_movemask_ps((__m256)none) & ((1u << SIMD_PROBES) - 1);
}

INLINE void simd_slots(uint32_t *out, const simd_matches *matches) {
    // A byte for each 32 bits of a bucket. Multiplying adds up a lane's four in its top one.
    enum {
        LOW = JB_WIDTH == 32 ? 0x03020100 : 0x010000,
        HIGH = JB_WIDTH == 32 ? 0x07060504 : 0x030002
    };
    const __m256i numbers = _mm256_setr_epi32(LOW, LOW, LOW, LOW, HIGH, HIGH, HIGH, HIGH);
    const __m256i bytes =
        fold_halves(pack_four(matches) & numbers, pack_four(matches + SIMD_PROBES - 4) & numbers);
    const __m256i slots = _mm256_srli_epi32(_mm256_mullo_epi32(bytes, _mm256_set1_epi8(1)), 24);
    memcpy(out, &slots, SIMD_PROBES * sizeof *out);
}

INLINE void simd_pick(word *out, const simd_matches *matches, const word *const *from) {
    __m256i picked[SIMD_PROBES];
    UNROLLED
    for (size_t i = 0; i < SIMD_PROBES; i++)
        picked[i] = (__m256i)(matches[i] & bucket_load(from[i]));
#if JB_WIDTH == 32
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        picked[i] = _mm256_unpacklo_epi32(picked[2 * i], picked[2 * i + 1]) |
                    _mm256_unpackhi_epi32(picked[2 * i], picked[2 * i + 1]);
#endif
    _mm256_storeu_si256((__m256i *)out, fold_halves(fold_pairs(picked[0], picked[1]),
                                                    fold_pairs(picked[2], picked[3])));
}
