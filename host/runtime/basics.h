// Arithmetic on sizes, and the clock.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <time.h>

#define JB_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t jb_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t jb_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline void jb_atomic_max(atomic_size_t *most, size_t value) {
    for (size_t known = *most; known < value;)
        atomic_compare_exchange_weak(most, &known, value);
}

static inline size_t jb_clamp(size_t value, size_t low, size_t high) {
    return jb_min(jb_max(value, low), high);
}

static inline size_t jb_divide_up(size_t value, size_t step) {
    return (value + step - 1) / step;
}

static inline size_t jb_round_up(size_t value, size_t step) {
    return jb_divide_up(value, step) * step;
}

// Seconds since some fixed moment.
static inline double jb_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
