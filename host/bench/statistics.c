#include "bench/statistics.h"

#include <stdlib.h>

#include "runtime/basics.h"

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
