// One lane. This variant is also compiled without auto-vectorisation.
#pragma once

INLINE unsigned simd_bits(simd lanes) {
    return (unsigned)lanes[0] & 1;
}

INLINE simd simd_compress(simd vector, unsigned bits) {
    (void)bits;
    return vector;
}

INLINE void simd_stream(word *to, simd vector) {
    *to = vector[0];
}

INLINE unsigned simd32_bits(simd32 lanes) {
    return lanes[0] & 1;
}

INLINE void simd_halves(const void *words, simd32 *low, simd32 *high) {
    *low = (simd32){(uint32_t) * (const uint64_t *)words};
    *high = (simd32){(uint32_t)(*(const uint64_t *)words >> 32)};
}

INLINE simd32 simd_scale(simd32 hashes, uint32_t range) {
    return (simd32){jb_scale(hashes[0], range)};
}

enum { SIMD_PROBES = 1 };
typedef unsigned simd_matches; // the slot plus one, or 0

INLINE simd_matches simd_match(const word *bucket, word key) {
    unsigned match = 0;
    UNROLLED
    for (unsigned slot = 0; slot < BUCKET_SLOTS; slot++)
        match |= -(unsigned)(bucket[slot] == key) & (slot + 1);
    return match;
}

INLINE size_t simd_slot(const word *bucket, word key) {
    const simd_matches match = simd_match(bucket, key);
    return match ? match - 1 : BUCKET_SLOTS;
}

INLINE unsigned simd_hits(const simd_matches *matches) {
    return matches[0] != 0;
}

INLINE void simd_slots(uint32_t *out, const simd_matches *matches) {
    *out = (matches[0] - 1) % BUCKET_SLOTS;
}

INLINE void simd_pick(word *out, const simd_matches *matches, const word *const *from) {
    *out = from[0][(matches[0] - 1) % BUCKET_SLOTS];
}
