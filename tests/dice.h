// Seeded randomness for tests.
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t roll(uint64_t *dice) {
    uint64_t bits = *dice += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return bits ^ bits >> 32;
}

static inline size_t roll_below(uint64_t *dice, size_t limit) {
    return roll(dice) % limit;
}

#define PICK(dice, array) ((array)[roll_below(dice, sizeof(array) / sizeof((array)[0]))])
