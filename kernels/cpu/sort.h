// Sorting tuples by key, in cache. At most two counting passes order them by the leading bits of
// their range, with enough bits that few different keys share them. One more pass finds the
// stretches that do, and sorts each the same way over its own, much smaller, range.
#pragma once

#include "kernels/cpu/simd/simd.h"

enum {
    // Up to here, insertion is faster than clearing counters.
    INSERTION_TUPLES = 32,
    // Leading bits beyond log2(count): about one key in 2^this shares them with another.
    SPARE_SORT_BITS = 6,
};

static bool is_sorted(const void *words, size_t count) {
    const word *const keys = words;
    word descents = 0;
    for (size_t i = 1; i < count; i++)
        descents |= keys[i - 1] > keys[i];
    return !descents;
}

static void insertion_sort(tuple *tuples, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const tuple moving = tuples[i];
        size_t place = i;
        for (; place > 0 && tuples[place - 1].key > moving.key; place--)
            tuples[place] = tuples[place - 1];
        tuples[place] = moving;
    }
}

INLINE int bit_length(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

// A digit of a key's distance from the smallest key.
typedef struct {
    uword low, mask;
    int shift;
} digit;

INLINE void extract_digits(uint32_t *restrict out, const tuple *tuples, size_t count, digit which) {
    for (size_t i = 0; i < count; i++)
        out[i] = (uint32_t)(((uword)tuples[i].key - which.low) >> which.shift & which.mask);
}

// Turns a histogram into starting places, and moves every tuple to its place. Claiming places and
// storing are separate loops, as in partition.h.
static void counting_pass(tuple *restrict to, const tuple *from, size_t count, digit which,
                          uint32_t *restrict counters) {
    for (uint32_t i = 0, total = 0; i <= which.mask; i++) {
        const uint32_t here = counters[i];
        counters[i] = total;
        total += here;
    }
    for (size_t first = 0; first < count; first += JB_BATCH) {
        _Alignas(64) uint32_t places[JB_BATCH];
        const size_t rows = count - first < JB_BATCH ? count - first : JB_BATCH;
        extract_digits(places, from + first, rows, which);
        FOR_EACH_INDEX(i, value, places, rows, places[i] = counters[value]++);
        FOR_EACH_INDEX(i, place, places, rows, memcpy(to + place, from + first + i, sizeof(tuple)));
    }
}

// Orders the tuples by `bits` bits of their keys, from `shift` up.
static void sort_by_prefix(tuple *tuples, tuple *spare, size_t count, uword low, int shift,
                           int bits, uint32_t *counters) {
    const int low_bits = bits <= JB_SORT_DIGIT_BITS && (size_t)1 << bits <= count ? 0 : bits / 2;
    const digit both = {low, ((uword)1 << bits) - 1, shift};
    const digit first = {low, ((uword)1 << low_bits) - 1, shift};
    const digit second = {low, both.mask >> low_bits, shift + low_bits};
    uint32_t *const second_counters = counters + first.mask + 1;
    memset(counters, 0, (first.mask + second.mask + 2) * sizeof *counters);
    for (size_t begin = 0; begin < count; begin += JB_BATCH) {
        _Alignas(64) uint32_t digits[2][JB_BATCH];
        const size_t rows = count - begin < JB_BATCH ? count - begin : JB_BATCH;
        extract_digits(digits[0], tuples + begin, rows, first);
        extract_digits(digits[1], tuples + begin, rows, second);
        if (low_bits)
            FOR_EACH_INDEX(i, value, digits[0], rows, counters[value]++);
        FOR_EACH_INDEX(i, value, digits[1], rows, second_counters[value]++);
    }
    if (low_bits)
        counting_pass(spare, tuples, count, first, counters);
    else
        memcpy(spare, tuples, count * sizeof(tuple));
    counting_pass(tuples, spare, count, second, second_counters);
}

// The first place from `at` on whose key is smaller than the one before, or `count`.
INLINE size_t next_descent(const tuple *tuples, size_t at, size_t count) {
    enum { KEY_LANES = 0x55555555 };
    for (; SIMD_LANES > 1 && at + LINE_WORDS <= count; at += LINE_WORDS) {
        unsigned descents = 0;
        UNROLLED
        for (size_t i = 0; i < 2 * LINE_WORDS; i += SIMD_LANES)
            descents |=
                simd_bits(simd_load(&tuples[at - 1].key + i) > simd_load(&tuples[at].key + i)) << i;
        if (descents & KEY_LANES)
            return at + (size_t)__builtin_ctz(descents & KEY_LANES) / 2;
    }
    while (at < count && tuples[at - 1].key <= tuples[at].key)
        at++;
    return at;
}

// Each level takes at least 2 * SPARE_SORT_BITS bits off the range, so it ends within six.
// NOLINTNEXTLINE(misc-no-recursion)
static void sort(void *data, void *spare, size_t count, uint32_t counters[JB_SORT_COUNTERS]) {
    tuple *const tuples = data;
    if (count <= INSERTION_TUPLES) {
        insertion_sort(tuples, count);
        return;
    }
    if (next_descent(tuples, 1, count) == count)
        return;
    word low = tuples[0].key, high = low;
    for (size_t i = 0; i < count; i++) {
        low = tuples[i].key < low ? tuples[i].key : low;
        high = tuples[i].key > high ? tuples[i].key : high;
    }
    const int range_bits = bit_length((uword)high - (uword)low);
    int bits = bit_length(count) + SPARE_SORT_BITS;
    bits = bits < 2 * JB_SORT_DIGIT_BITS ? bits : 2 * JB_SORT_DIGIT_BITS;
    bits = bits < range_bits ? bits : range_bits;
    const int shift = range_bits - bits;
    sort_by_prefix(tuples, spare, count, (uword)low, shift, bits, counters);
    for (size_t end = 1; shift && (end = next_descent(tuples, end, count)) < count;) {
        const uword prefix = ((uword)tuples[end].key - (uword)low) >> shift;
        size_t begin = end;
        while (begin > 0 && ((uword)tuples[begin - 1].key - (uword)low) >> shift == prefix)
            begin--;
        while (end < count && ((uword)tuples[end].key - (uword)low) >> shift == prefix)
            end++;
        sort(tuples + begin, spare, end - begin, counters);
    }
}
