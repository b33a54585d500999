// Statistics of timings.
#pragma once

#include "runtime/error.h"

void jb_sort_numbers(double *numbers, size_t count);

// Interpolated linearly, as NumPy's is.
double jb_quantile(const double *sorted, size_t count, double share);

// The interquartile range over the median.
double jb_spread(const double *sorted, size_t count);

// Hodges and Lehmann's estimate, and the values that a two-sided rank test does not reject.
typedef struct {
    double estimate, low, high; // the ends are infinite if there are too few samples for the risk
} jb_interval;

// For the centre of paired differences, by Wilcoxon's signed-rank test. The interval misses it with
// a probability of at most `risk`.
bool jb_paired_interval(jb_interval *interval, const double *differences, size_t count, double risk,
                        jb_error *error);

// For the shift from `before` to `after`, by the Mann-Whitney test.
bool jb_shift_interval(jb_interval *interval, const double *before, size_t before_count,
                       const double *after, size_t after_count, double risk, jb_error *error);

// The risk of the widest such interval: from the least difference to the greatest.
double jb_least_shift_risk(size_t before_count, size_t after_count);
