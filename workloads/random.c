// Zipf ranks come from rejection-inversion (Hörmann and Derflinger, 1996): invert the integral of
// x^-exponent, round, and reject the sliver by which the integral overstates that rank. It needs no
// table, so it is exact for any number of ranks.
#include "workloads/random.h"

#include <math.h>

jb_permutation jb_permutation_of(jb_random random, uint64_t last) {
    const int bits = jb_bit_length(last);
    return (jb_permutation){.last = last,
                            .mask = bits ? UINT64_MAX >> (64 - bits) : 0,
                            .shift = bits / 2 + 1,
                            .keys = jb_draw(random, 0, 0)};
}

// The integral of t^-exponent from 1 to x, written to stay accurate as the exponent nears 1.
static double area(double exponent, double x) {
    const double rest = 1 - exponent;
    return rest == 0 ? log(x) : expm1(rest * log(x)) / rest;
}

static double area_inverse(double exponent, double y) {
    const double rest = 1 - exponent;
    if (fabs(rest) >= 1.0 / 64) // far enough from 1 for the faster form to lose nothing that counts
        return pow(1 + rest * y, 1 / rest);
    return exp(rest == 0 ? y : log1p(rest * y) / rest);
}

// Where the accepted part of a rank's area begins.
static double accepted_from(double exponent, double rank) {
    return area(exponent, rank + 0.5) - pow(rank, -exponent);
}

jb_zipf jb_zipf_of(uint64_t count, double exponent) {
    return (jb_zipf){.count = count,
                     .exponent = exponent,
                     .first_area = accepted_from(exponent, 1),
                     .last_area = area(exponent, (double)count + 0.5),
                     .squeeze = 2 - area_inverse(exponent, accepted_from(exponent, 2))};
}

bool jb_zipf_rank(const jb_zipf *zipf, uint64_t bits, uint64_t *rank) {
    const double uniform = (double)(int64_t)(bits >> 11) * 0x1p-53;
    const double y = zipf->first_area + uniform * (zipf->last_area - zipf->first_area);
    const double x = area_inverse(zipf->exponent, y);
    const int64_t nearest = (int64_t)(x + 0.5), last = (int64_t)zipf->count;
    const int64_t k = nearest < 1 ? 1 : nearest > last ? last : nearest;
    *rank = (uint64_t)k - 1;
    return ((k == 1) | ((double)k - x <= zipf->squeeze)) ||
           y >= accepted_from(zipf->exponent, (double)k);
}
