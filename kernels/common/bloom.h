// The Bloom filter's layout, compiled as C and as OpenCL C. A key sets four bits in one 64-bit
// block, two in each half: one load tests it, and 32-bit arithmetic makes the pattern.
#ifndef JB_BLOOM_H
#define JB_BLOOM_H

// Which bits of the block's low (0) or high (1) half belong to a key with this hash.
static inline uint32_t jb_bloom_half(uint32_t hash, int half) {
    // The hash's high bits chose the block, so stir the low ones up.
    const uint32_t stirred = (hash ^ hash >> 15) * 0x297a2d39u << 10 * half;
    return 1u << (stirred >> 27) | 1u << (stirred >> 22 & 31);
}

#endif
