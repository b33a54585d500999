// Codes are spread evenly over their range, hot ones aside, so a radix sort from the top digit
// down suits them: one pass on all threads, and then a bin for each.
#include "workloads/sort.h"

#include <string.h>

#include "runtime/basics.h"
#include "runtime/memory.h"
#include "workloads/random.h"

enum { DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS, INSERTION_CODES = 24, STRIPES = 64 };

static void insertion_sort(uint64_t *codes, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const uint64_t moving = codes[i];
        size_t place = i;
        for (; place > 0 && codes[place - 1] > moving; place--)
            codes[place] = codes[place - 1];
        codes[place] = moving;
    }
}

// Each level takes at least five bits off the codes' differences.
// NOLINTNEXTLINE(misc-no-recursion)
static void sort_bin(uint64_t *codes, uint64_t *spare, size_t count) {
    if (count <= INSERTION_CODES) {
        insertion_sort(codes, count);
        return;
    }
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= codes[i] ^ codes[0];
    if (!differences)
        return;
    const size_t varying = (size_t)jb_bit_length(differences);
    const size_t bits = jb_min(varying, jb_min(DIGIT_BITS, (size_t)jb_bit_length(count)));
    const size_t shift = varying - bits, mask = ((size_t)1 << bits) - 1;
    uint32_t ends[DIGITS + 1];
    memset(ends, 0, (mask + 2) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(codes[i] >> shift & mask) + 1]++;
    for (size_t digit = 0; digit < mask; digit++)
        ends[digit + 1] += ends[digit];
    for (size_t i = 0; i < count; i++)
        spare[ends[codes[i] >> shift & mask]++] = codes[i];
    memcpy(codes, spare, count * sizeof *codes);
    for (size_t digit = 0, begin = 0; digit <= mask; begin = ends[digit++])
        if (ends[digit] - begin > 1)
            sort_bin(codes + begin, spare, ends[digit] - begin);
}

typedef struct {
    uint64_t *sorted, *codes;
    size_t stripe_rows;
    int shift;
    bool moving;
    size_t places[STRIPES][DIGITS];
} sorting;

static void pass_stripe(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    sorting *const s = context;
    size_t *const places = s->places[begin / s->stripe_rows];
    for (size_t i = begin; i < end; i++) {
        const size_t place = places[s->codes[i] >> s->shift]++;
        if (s->moving)
            s->sorted[place] = s->codes[i];
    }
}

static void sort_bins(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const sorting *const s = context;
    const size_t *const ends = s->places[STRIPES - 1];
    for (size_t digit = begin; digit < end; digit++) {
        const size_t first = digit ? ends[digit - 1] : 0;
        sort_bin(s->sorted + first, s->codes + first, ends[digit] - first);
    }
}

bool jb_sort_codes(uint64_t *sorted, uint64_t *codes, size_t count, int bits, jb_pool *pool,
                   jb_error *error) {
    jb_arena arena = {0};
    sorting *const s = jb_allocate_zeroed(&arena, sizeof *s, error);
    JB_TRY(s);
    s->sorted = sorted;
    s->codes = codes;
    s->stripe_rows = count / STRIPES + 1;
    s->shift = bits > DIGIT_BITS ? bits - DIGIT_BITS : 0;
    jb_parallel(pool, count, s->stripe_rows, pass_stripe, s);
    for (size_t digit = 0, total = 0; digit < DIGITS; digit++)
        for (size_t stripe = 0; stripe < STRIPES; stripe++) {
            const size_t here = s->places[stripe][digit];
            s->places[stripe][digit] = total;
            total += here;
        }
    s->moving = true;
    jb_parallel(pool, count, s->stripe_rows, pass_stripe, s);
    jb_parallel(pool, DIGITS, 1, sort_bins, s);
    jb_arena_release(&arena);
    return true;
}
