// Integers to and from decimal digits, eight digits to a word.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define JB_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

enum { JB_EIGHT_DIGITS = 100000000 };

// The value of one to eight digits. Sets bits of `wrong` if any is no digit.
static inline uint64_t jb_read_eight(const char *bytes, size_t count, uint64_t *wrong) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    word = (word ^ JB_EACH_BYTE('0')) << (64 - 8 * count);
    *wrong |= (word | (word + JB_EACH_BYTE(0x80 - 10))) & JB_EACH_BYTE(0x80);
    word = word * (10 << 8 | 1) >> 8 & 0x00ff00ff00ff00ff;
    word = word * (100 << 16 | 1) >> 16 & 0x0000ffff0000ffff;
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

// Reads an integer spelled exactly as it would be written back: 7 and -7, but not 007 or +7.
// It looks at up to eight bytes past the text.
static inline bool jb_read_plain_integer(const char *bytes, size_t length, int64_t *value) {
    const bool negative = *bytes == '-';
    const char *const digits = bytes + negative;
    const size_t count = length - negative;
    if (count - 1 >= 19)
        return false;
    uint64_t wrong = (*digits == '0') & (length > 1);
    size_t done = (count - 1) % 8 + 1;
    uint64_t total = jb_read_eight(digits, done, &wrong);
    for (; done < count; done += 8)
        total = total * JB_EIGHT_DIGITS + jb_read_eight(digits + done, 8, &wrong);
    *value = (int64_t)((total ^ -(uint64_t)negative) + negative);
    return !wrong && total <= (uint64_t)INT64_MAX + negative;
}

// The eight digits of a number below 10^8, as values from 0 to 9, the first in the lowest byte.
static inline uint64_t jb_eight_digits(uint32_t number) {
    const uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

enum { JB_INTEGER_ROOM = 24 };

// Writes an integer so that it ends at `end`, and returns its start. It may write over all the
// JB_INTEGER_ROOM bytes before `end`.
static inline char *jb_put_integer(char *end, int64_t value) {
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value, digits;
    do {
        digits = jb_eight_digits((uint32_t)(rest % JB_EIGHT_DIGITS));
        memcpy(end -= 8, &(uint64_t){digits | JB_EACH_BYTE('0')}, 8);
    } while (rest /= JB_EIGHT_DIGITS);
    char *first = end + __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    if (value < 0)
        *--first = '-';
    return first;
}
