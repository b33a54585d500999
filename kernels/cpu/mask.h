// Operations on row masks, the same for every ISA.
#pragma once

#include <string.h>

#include "kernels/common/bytes.h"
#include "kernels/cpu/kernels.h"

// The bits of a mask's `word`th word that stand for one of `count` rows.
static inline uint64_t jb_rows_in_word(size_t word, size_t count) {
    const size_t rows = count > word * 64 ? count - word * 64 : 0;
    return rows >= 64 ? UINT64_MAX : (UINT64_C(1) << rows) - 1;
}

static inline void jb_mask_trim(jb_mask *mask, size_t count) {
    for (size_t word = 0; word < JB_BATCH / 64; word++)
        mask->bits[word] &= jb_rows_in_word(word, count);
}

static inline jb_mask jb_mask_not(const jb_mask *mask, size_t count) {
    jb_mask inverse;
    for (size_t word = 0; word < JB_BATCH / 64; word++)
        inverse.bits[word] = ~mask->bits[word] & jb_rows_in_word(word, count);
    return inverse;
}

static inline void jb_mask_and(jb_mask *mask, const jb_mask *other) {
    for (size_t word = 0; word < JB_BATCH / 64; word++)
        mask->bits[word] &= other->bits[word];
}

static inline size_t jb_mask_count(const jb_mask *mask) {
    size_t count = 0;
    for (size_t word = 0; word < JB_BATCH / 64; word++)
        count += (size_t)__builtin_popcountll(mask->bits[word]);
    return count;
}

// The rows whose byte has the one-bit `flag` set. No bytes stand for all rows.
static inline jb_mask jb_mask_of_bytes(const uint8_t *bytes, size_t count, uint8_t flag) {
    jb_mask mask = {{0}};
    if (!bytes)
        return jb_mask_not(&mask, count);
    size_t row = 0;
    for (; row + 64 <= count; row += 64)
        for (size_t i = 0; i < 64; i += sizeof(jb_bytes))
            mask.bits[row / 64] |=
                jb_bits_of((jb_bytes_at(bytes + row + i) & (signed char)flag) != 0) << i;
    for (; row + sizeof(jb_bytes) <= count; row += sizeof(jb_bytes))
        mask.bits[row / 64] |= jb_bits_of((jb_bytes_at(bytes + row) & (signed char)flag) != 0)
                               << row % 64;
    for (; row < count; row++)
        mask.bits[row / 64] |= (uint64_t)((bytes[row] & flag) != 0) << row % 64;
    return mask;
}

// A byte for each of `count` bits, 1 where the bit is set and else 0.
static inline void jb_bytes_of_bits(uint8_t *bytes, const void *bits, size_t count) {
    const uint8_t *const from = bits;
    size_t row = 0;
    for (; row + 8 <= count; row += 8) {
        // Each byte keeps a bit of its own from eight copies, and adding carries that to its top.
        const uint64_t picked =
            from[row / 8] * UINT64_C(0x0101010101010101) & UINT64_C(0x8040201008040201);
        const uint64_t eight =
            (picked + UINT64_C(0x7f7f7f7f7f7f7f7f)) >> 7 & UINT64_C(0x0101010101010101);
        memcpy(bytes + row, &eight, 8);
    }
    for (; row < count; row++)
        bytes[row] = from[row / 8] >> row % 8 & 1;
}

// Runs the statement that follows for each set bit, with `row` its number.
#define JB_FOR_EACH_ROW(row, mask)                                                                 \
    for (size_t word_ = 0; word_ < JB_BATCH / 64; word_++)                                         \
        for (uint64_t bits_ = (mask)->bits[word_], row;                                            \
             bits_ && ((row) = word_ * 64 + (uint64_t)__builtin_ctzll(bits_), true);               \
             bits_ &= bits_ - 1)
