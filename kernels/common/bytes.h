// Finding bytes sixteen at a time, with what every x86-64 and AArch64 CPU has.
#pragma once

#include <stdint.h>
#include <string.h>

typedef signed char jb_bytes __attribute__((vector_size(16)));

static inline uint64_t jb_word_of(const void *eight_bytes) {
    uint64_t word;
    memcpy(&word, eight_bytes, sizeof word);
    return word;
}

static inline jb_bytes jb_bytes_at(const void *at) {
    jb_bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

// A bit for each byte of a comparison that held.
static inline uint64_t jb_bits_of(jb_bytes held) {
#ifdef __SSE2__
    return (uint32_t)__builtin_ia32_pmovmskb128((char __attribute__((vector_size(16))))held);
#else
    uint64_t halves[2];
    memcpy(halves, &held, sizeof halves);
    const uint64_t own_bit = 0x8040201008040201, sum = 0x0101010101010101;
    return (halves[0] & own_bit) * sum >> 56 | (halves[1] & own_bit) * sum >> 56 << 8;
#endif
}
