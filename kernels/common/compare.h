// Comparing words, compiled as C and as OpenCL C.
#ifndef JB_COMPARE_H
#define JB_COMPARE_H

#ifndef __OPENCL_VERSION__
#include <stdint.h>
#endif

// How one word stands to another. An operator is the set of these that it accepts, and may also
// accept two NULLs.
enum { JB_BELOW = 1, JB_SAME = 2, JB_ABOVE = 4, JB_BOTH_NULL = 8 };

static inline int jb_order(int64_t a, int64_t b) {
    return JB_SAME - (a < b) + 2 * (a > b);
}

// Adds the 128-bit number high:low to a word. `*beyond` is 0 if the sum is a word too, and else has
// the sign of the sum.
static inline int64_t jb_add_wide(int64_t value, int64_t high, uint64_t low, int64_t *beyond) {
    const uint64_t sum = (uint64_t)value + low;
    *beyond = high - (value < 0) + (sum < low) + (int64_t)(sum >> 63);
    return (int64_t)sum;
}

// How `a` stands to `b` plus high:low, with no wrapping.
static inline int jb_order_shifted(int64_t a, int64_t b, int64_t high, uint64_t low) {
    int64_t beyond;
    const int64_t sum = jb_add_wide(b, high, low, &beyond);
    return beyond ? jb_order(0, beyond) : jb_order(a, sum);
}

static inline int jb_accepts(int accepted, int order, int a_valid, int b_valid) {
    return (accepted & (a_valid & b_valid ? order : a_valid | b_valid ? 0 : JB_BOTH_NULL)) != 0;
}

// A double's bits as a word that orders as Spark orders doubles: -0.0 equals 0.0, and NaN equals
// itself and follows everything.
static inline int64_t jb_ordered_bits(int64_t bits) {
    const int64_t largest = (int64_t)((uint64_t)-1 >> 1), magnitude = bits & largest;
    return magnitude > (int64_t)0x7ff << 52 ? largest : bits < 0 ? -magnitude : magnitude;
}

#endif
