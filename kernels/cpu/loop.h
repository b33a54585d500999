// The nested loop's inner step. Every comparison with one probe row, and every pair of bounds on
// one build column, is a test that a word lies in an interval: one subtraction and one comparison
// for a vector of build rows.
#pragma once

#include "kernels/cpu/simd/simd.h"

static bool within(uint64_t *bits, const void *words, size_t count, int64_t low, uint64_t span) {
    // Flipping the sign bits turns the unsigned `word - low <= span` into a signed comparison.
    const uword sign = (uword)WORD_MAX + 1, start = (uword)low ^ sign;
    const word limit = (word)((uword)span ^ sign);
    uint64_t any = 0;
    for (size_t first = 0; first < count; first += 64) {
        if (!bits[first / 64])
            continue;
        uint64_t outside = 0;
        UNROLLED
        for (size_t i = 0; i < 64; i += SIMD_LANES) {
            const usimd distance = (usimd)simd_load((const word *)words + first + i) - start;
            outside |= (uint64_t)simd_bits((simd)distance > limit) << i;
        }
        any |= bits[first / 64] &= ~outside;
    }
    return any;
}
