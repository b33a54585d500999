// The Bloom filter's layout, compiled as C and as OpenCL C. A key sets three bits in one 32-bit
// block: one load tests it, one atomic operation adds it, and a vector lane holds it.
#ifndef JB_BLOOM_H
#define JB_BLOOM_H

// The hash's high bits choose the block, so its low ones are stirred up to choose the bits. These
// are macros so that they serve vectors too.
#define JB_BLOOM_STIR(hash) ((hash)*0x297a2d39u)
#define JB_BLOOM_PATTERN(stirred)                                                                  \
    (1u << ((stirred) >> 27) | 1u << ((stirred) >> 22 & 31) | 1u << ((stirred) >> 17 & 31))

// A filter that fits the nearest large cache can afford to be sharp. Beyond it, size costs more
// than false positives do: about 1.3% at 16 bits a key, and 5% at 8.
static inline uint32_t jb_bloom_blocks(uint64_t keys, uint64_t cache_bytes) {
    const uint64_t fitting = cache_bytes / 4;
    return 1 + (uint32_t)(fitting > keys / 2 ? keys / 2 : fitting < keys / 4 ? keys / 4 : fitting);
}

#endif
