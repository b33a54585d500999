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

// A stable counting sort by one digit.
static void sort_by_digit(uint64_t *restrict to, const uint64_t *from, size_t count, size_t shift,
                          size_t bits) {
    const size_t mask = ((size_t)1 << bits) - 1;
    uint32_t places[DIGITS + 1];
    memset(places, 0, (mask + 2) * sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[(from[i] >> shift & mask) + 1]++;
    for (size_t digit = 0; digit < mask; digit++)
        places[digit + 1] += places[digit];
    for (size_t i = 0; i < count; i++)
        to[places[from[i] >> shift & mask]++] = from[i];
}

// Sorts by the top two digits in which the codes differ. Those have more values than there are
// codes, so few runs are then out of order. Each level takes at least ten bits off the differences.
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
    const size_t bits = jb_min(DIGIT_BITS, (size_t)jb_bit_length(count) / 2 + 3);
    const size_t shift = varying - jb_min(varying, 2 * bits), lower = (varying - shift) / 2;
    sort_by_digit(spare, codes, count, shift, lower);
    sort_by_digit(codes, spare, count, shift + lower, varying - shift - lower);
    for (size_t i = 1; i < count; i++) {
        if (codes[i - 1] <= codes[i])
            continue;
        const uint64_t top = codes[i] >> shift;
        size_t begin = i;
        while (begin && codes[begin - 1] >> shift == top)
            begin--;
        while (i < count && codes[i] >> shift == top)
            i++;
        sort_bin(codes + begin, spare, i - begin);
    }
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
    const uint64_t *const codes = s->codes;
    uint64_t *const sorted = s->sorted;
    const int shift = s->shift;
    if (!s->moving)
        for (size_t i = begin; i < end; i++)
            places[codes[i] >> shift]++;
    else
        for (size_t i = begin; i < end; i++) {
            const uint64_t code = codes[i];
            uint64_t *const place = sorted + places[code >> shift]++;
            __builtin_prefetch((char *)place + JB_CACHE_LINE, 1);
            *place = code;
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
