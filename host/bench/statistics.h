// Statistics of timings.
#pragma once

#include <stddef.h>

void jb_sort_numbers(double *numbers, size_t count);

// Interpolated linearly, as NumPy's is.
double jb_quantile(const double *sorted, size_t count, double share);

// The interquartile range over the median.
double jb_spread(const double *sorted, size_t count);
