// Arithmetic on columns of words: their range, packing them into keys, comparing and searching
// them.
#pragma once

#include "kernels/common/compare.h"
#include "kernels/cpu/simd/simd.h"

static void extend_range(jb_range *range, const void *words, size_t count) {
    const word *const values = words;
    word low = WORD_MAX, high = -WORD_MAX - 1;
    for (size_t i = 0; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    if (count)
        *range = jb_range_union(*range, (jb_range){low, high});
}

static void pack(void *restrict words, const void *restrict part, size_t count,
                 const jb_packing *how) {
    const uword low = (uword)how->low, cap = (uword)how->cap;
    const int shift = how->shift;
    for (size_t i = 0; i < count; i++) {
        const uword code = ((const uword *)part)[i] - low;
        ((uword *)words)[i] += (code < cap ? code : cap) << shift;
    }
}

static void order_reals(int64_t *restrict words, const int64_t *restrict bits, size_t count) {
    for (size_t i = 0; i < count; i++)
        words[i] = jb_ordered_bits(bits[i]);
}

// One to one, and zero stays zero.
INLINE uword stirred(uword bits) {
    return JB_XOR_SHIFT(bits, JB_WIDTH / 2 - 3) * (uword)0x9e3779b97f4a7c15;
}

static void stir(void *restrict words, const void *restrict part, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((uword *)words)[i] = stirred(((uword *)words)[i] + ((const uword *)part)[i]);
}

static void compare(jb_mask *holds, const void *a, const void *b, size_t count, int accepted) {
    const simd below = simd_splat(-!!(accepted & JB_BELOW)),
               same = simd_splat(-!!(accepted & JB_SAME)),
               above = simd_splat(-!!(accepted & JB_ABOVE));
    for (size_t first = 0; first < count; first += 64) {
        uint64_t bits = 0;
        UNROLLED
        for (size_t i = 0; i < 64; i += SIMD_LANES) {
            const simd x = simd_load((const word *)a + first + i);
            const simd y = simd_load((const word *)b + first + i);
            bits |=
                (uint64_t)simd_bits(same ^ ((x < y) & (below ^ same)) ^ ((x > y) & (above ^ same)))
                << i;
        }
        holds->bits[first / 64] &= bits;
    }
}

// All the searches of a batch take each step together, so their cache misses overlap.
static void count_below(uint32_t *restrict places, const void *sorted, size_t window,
                        const int64_t *values, size_t count) {
    const word *const words = sorted;
    for (size_t left = window, step; left; left -= step) {
        step = (left + 1) / 2;
        for (size_t i = 0; i < count; i++)
            places[i] += (uint32_t)step & -(uint32_t)(words[places[i] + step - 1] < values[i]);
    }
}
