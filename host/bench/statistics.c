#include "bench/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "runtime/basics.h"
#include "runtime/memory.h"

// Rounding spoils the exact Mann-Whitney distribution of long samples, which is nearly normal.
enum { MOST_EXACT_SAMPLES = 64 };

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void jb_sort_numbers(double *numbers, size_t count) {
    qsort(numbers, count, sizeof *numbers, compare_numbers);
}

double jb_quantile(const double *sorted, size_t count, double share) {
    const double position = share * (double)(count - 1);
    const size_t below = (size_t)position;
    return sorted[below] +
           (position - (double)below) * (sorted[jb_min(below + 1, count - 1)] - sorted[below]);
}

double jb_spread(const double *sorted, size_t count) {
    return (jb_quantile(sorted, count, 0.75) - jb_quantile(sorted, count, 0.25)) /
           jb_quantile(sorted, count, 0.5);
}

// Every a[i] + b[j] of two sorted lists. They are counted, never stored.
typedef struct {
    const double *a, *b;
    size_t a_count, b_count;
    bool triangle; // the lists are the same, and only i <= j counts
} sums;

static size_t count_up_to(const sums *s, double limit) {
    size_t count = 0;
    for (size_t i = 0, end = s->b_count; i < s->a_count; i++) {
        while (end > 0 && s->a[i] + s->b[end - 1] > limit)
            end--;
        count += s->triangle ? end - jb_min(i, end) : end;
    }
    return count;
}

// The smallest has rank 1.
static double sum_of_rank(const sums *s, size_t rank) {
    double low = s->a[0] + s->b[0], high = s->a[s->a_count - 1] + s->b[s->b_count - 1];
    if (count_up_to(s, low) >= rank)
        return low;
    for (double middle; (middle = (low + high) / 2) > low && middle < high;)
        *(count_up_to(s, middle) >= rank ? &high : &low) = middle;
    return high;
}

// `tail` is how many of the test statistic's values are rejected at each end.
static jb_interval interval_of(const sums *s, size_t tail) {
    const size_t count = count_up_to(s, INFINITY);
    return (jb_interval){(sum_of_rank(s, (count + 1) / 2) + sum_of_rank(s, count / 2 + 1)) / 2,
                         tail ? sum_of_rank(s, tail) : -INFINITY,
                         tail ? sum_of_rank(s, count + 1 - tail) : INFINITY};
}

static size_t exact_tail(const double *chances, size_t count, double risk) {
    const double most = risk / 2 * (1 + 1e-9); // a risk that can be met exactly is met
    size_t tail = 0;
    for (double total = 0; tail < count && (total += chances[tail]) <= most;)
        tail++;
    return tail;
}

static double *sorted_multiples(jb_arena *arena, const double *numbers, size_t count, double factor,
                                jb_error *error) {
    double *const multiples = jb_allocate(arena, count * sizeof *multiples, error);
    if (!multiples)
        return NULL;
    for (size_t i = 0; i < count; i++)
        multiples[i] = factor * numbers[i];
    jb_sort_numbers(multiples, count);
    return multiples;
}

// Each rank adds to the statistic with a chance of a half.
static size_t signed_rank_tail(jb_arena *arena, size_t count, double risk, jb_error *error) {
    const size_t half = count * (count + 1) / 4 + 1;
    double *const chances = jb_allocate_zeroed(arena, half * sizeof *chances, error);
    if (!chances)
        return 0;
    chances[0] = 1;
    for (size_t rank = 1; rank <= count; rank++)
        for (size_t i = half; i-- > 0;)
            chances[i] = (chances[i] + (i >= rank ? chances[i - rank] : 0)) / 2;
    return exact_tail(chances, half, risk);
}

bool jb_paired_interval(jb_interval *interval, const double *differences, size_t count, double risk,
                        jb_error *error) {
    jb_arena arena = {0};
    const double *const halves = sorted_multiples(&arena, differences, count, 0.5, error);
    if (halves)
        *interval = interval_of(&(sums){halves, halves, count, count, true},
                                signed_rank_tail(&arena, count, risk, error));
    jb_arena_release(&arena);
    return !jb_failed(error);
}

static size_t normal_rank_sum_tail(double few, double many, double risk) {
    const double mean = few * many / 2, deviation = sqrt(few * many * (few + many + 1) / 12);
    size_t tail = (size_t)mean;
    while (tail > 0 && erfc((mean - (double)tail + 0.5) / deviation * M_SQRT1_2) > risk)
        tail--;
    return tail;
}

// The chances are the coefficients of the product of (1 - x^(many + i)) / (1 - x^i), scaled.
static size_t rank_sum_tail(jb_arena *arena, size_t few, size_t many, double risk,
                            jb_error *error) {
    if (few > MOST_EXACT_SAMPLES)
        return normal_rank_sum_tail((double)few, (double)many, risk);
    const size_t half = few * many / 2 + 1;
    double *const chances = jb_allocate_zeroed(arena, half * sizeof *chances, error);
    if (!chances)
        return 0;
    chances[0] = jb_least_shift_risk(few, many) / 2;
    for (size_t i = 1; i <= few; i++) {
        for (size_t u = half; u-- > many + i;)
            chances[u] -= chances[u - many - i];
        for (size_t u = i; u < half; u++)
            chances[u] += chances[u - i];
    }
    return exact_tail(chances, half, risk);
}

bool jb_shift_interval(jb_interval *interval, const double *before, size_t before_count,
                       const double *after, size_t after_count, double risk, jb_error *error) {
    jb_arena arena = {0};
    const sums differences = {sorted_multiples(&arena, after, after_count, 1, error),
                              sorted_multiples(&arena, before, before_count, -1, error),
                              after_count, before_count, false};
    if (differences.a && differences.b)
        *interval = interval_of(&differences,
                                rank_sum_tail(&arena, jb_min(before_count, after_count),
                                              jb_max(before_count, after_count), risk, error));
    jb_arena_release(&arena);
    return !jb_failed(error);
}

double jb_least_shift_risk(size_t before_count, size_t after_count) {
    double risk = 2;
    for (size_t i = 1; i <= before_count; i++)
        risk *= (double)i / (double)(after_count + i);
    return risk;
}
