// Zipf ranks come from rejection-inversion (Hörmann and Derflinger, 1996): invert the integral of
// x^-exponent, round, and reject the sliver by which the integral overstates that rank. That is
// exact for any number of ranks. A table spares the hot ones the arithmetic.
#include "workloads/random.h"

#include <math.h>

#include "runtime/basics.h"

void jb_draw_all(jb_random random, uint64_t first, uint64_t attempt, size_t count,
                 philox4x64_ctr_t *draws) {
    for (size_t i = 0; i < count; i++)
        draws[i] = jb_draw(random, first + i, attempt);
}

jb_permutation jb_permutation_of(jb_random random, uint64_t last) {
    const int bits = jb_bit_length(last);
    return (jb_permutation){.last = last,
                            .mask = bits ? UINT64_MAX >> (64 - bits) : 0,
                            .shift = bits / 2 + 1,
                            .keys = jb_draw(random, 0, 0)};
}

// A value that lands beyond `last` goes round again. A list of those takes no branch to make.
void jb_permute_all(const jb_permutation *permutation, uint64_t *values, size_t count) {
    const jb_permutation p = *permutation;
    for (size_t i = 0; i < count; i++)
        values[i] = jb_scramble(&p, values[i]);
    uint32_t beyond[JB_CODE_BATCH];
    size_t listed = 0;
    for (uint32_t i = 0; p.last < p.mask && i < count; i++) {
        beyond[listed] = i;
        listed += values[i] > p.last;
    }
    while ((count = listed)) {
        for (size_t i = 0; i < count; i++)
            values[beyond[i]] = jb_scramble(&p, values[beyond[i]]);
        listed = 0;
        for (size_t i = 0; i < count; i++) {
            beyond[listed] = beyond[i];
            listed += values[beyond[i]] > p.last;
        }
    }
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

static double area_at(const jb_zipf *zipf, uint64_t bits) {
    const double uniform = (double)(int64_t)(bits >> 11) * 0x1p-53;
    return zipf->first_area + uniform * (zipf->last_area - zipf->first_area);
}

// A cell is decided if both its ends are surely accepted as one rank. The margin is far above any
// error of rounding between them.
static void decide_cells(jb_zipf *zipf) {
    const double margin = 1e-6;
    double low = area_inverse(zipf->exponent, zipf->first_area);
    for (uint64_t cell = 0; cell + 1 < JB_COUNT(zipf->decided); cell++) {
        const double high =
            area_inverse(zipf->exponent, area_at(zipf, (cell + 1) << (64 - JB_ZIPF_CELL_BITS)));
        const double k = floor(low - margin + 0.5);
        if (high - low > 1) // and the later cells are wider still
            return;
        if (high + margin < k + 0.5 && (k == 1 || k - low + margin <= zipf->squeeze) &&
            k <= (double)jb_min(zipf->count, UINT16_MAX))
            zipf->decided[cell] = (uint16_t)k;
        low = high;
    }
}

void jb_zipf_init(jb_zipf *zipf, uint64_t count, double exponent) {
    *zipf = (jb_zipf){.count = count,
                      .exponent = exponent,
                      .first_area = accepted_from(exponent, 1),
                      .last_area = area(exponent, (double)count + 0.5),
                      .squeeze = 2 - area_inverse(exponent, accepted_from(exponent, 2))};
    decide_cells(zipf);
}

void jb_zipf_ranks(const jb_zipf *zipf, uint64_t *values, size_t count) {
    const double exponent = zipf->exponent;
    uint64_t bits[JB_CODE_BATCH];
    uint32_t places[JB_CODE_BATCH];
    size_t undecided = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t k = zipf->decided[values[i] >> (64 - JB_ZIPF_CELL_BITS)];
        bits[undecided] = values[i];
        places[undecided] = i;
        undecided += !k;
        values[i] = k - 1;
    }
    double x[JB_CODE_BATCH];
    for (size_t i = 0; i < undecided; i++)
        x[i] = area_inverse(exponent, area_at(zipf, bits[i]));
    for (size_t i = 0; i < undecided; i++) {
        const int64_t nearest = (int64_t)(x[i] + 0.5), last = (int64_t)zipf->count;
        const int64_t k = nearest < 1 ? 1 : nearest > last ? last : nearest;
        const bool accepted = ((k == 1) | ((double)k - x[i] <= zipf->squeeze)) ||
                              area_at(zipf, bits[i]) >= accepted_from(exponent, (double)k);
        values[places[i]] = accepted ? (uint64_t)k - 1 : JB_REJECTED;
    }
}
