// Moving words: selecting, converting, gathering and storing them. The plain loops here are left to
// the compiler's vectoriser.
#pragma once

#include "kernels/cpu/simd/simd.h"

// With fewer than one row in this many, visiting the set bits beats shuffling every vector.
enum { SPARSE_SELECTION = 8 };

// Rows are listed a few at a time, whether or not there are so many, which spares a mispredicted
// branch for most words of the mask.
static size_t list_rows(uint32_t *out, const jb_mask *mask) {
    enum { STEP = 4 };
    size_t count = 0;
    for (uint32_t first = 0; first < JB_BATCH; first += 64) {
        uint64_t bits = mask->bits[first / 64];
        uint32_t *to = out + count;
        count += (size_t)__builtin_popcountll(bits);
        do {
            UNROLLED
            for (size_t i = 0; i < STEP; i++, bits &= bits - 1)
                *to++ = first + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
        } while (bits);
    }
    return count;
}

INLINE simd gather_vector(const void *from, size_t stride, const uint32_t *rows) {
    word values[SIMD_LANES];
    UNROLLED
    for (size_t lane = 0; lane < SIMD_LANES; lane++)
        values[lane] = *(const word *)((const char *)from + rows[lane] * stride);
    return simd_load(values);
}

INLINE void gather_by(word *restrict out, const char *from, size_t stride, const uint32_t *rows,
                      size_t count) {
    size_t i = 0;
    PRAGMA(GCC unroll 2)
    for (; i + SIMD_LANES <= count; i += SIMD_LANES)
        simd_store(out + i, gather_vector(from, stride, rows + i));
    for (; i < count; i++)
        out[i] = *(const word *)(from + rows[i] * stride);
}

// Vectors are shuffled in groups before any is stored, for the reason given at INDEX_GROUP.
INLINE word *compress_dense(word *to, const word *from, uint64_t bits) {
    enum { GROUP = 4 };
    UNROLLED
    for (size_t first = 0; first < 64; first += GROUP * SIMD_LANES) {
        simd kept[GROUP];
        unsigned lanes[GROUP];
        UNROLLED
        for (size_t v = 0; v < GROUP; v++) {
            lanes[v] = (unsigned)(bits >> (first + v * SIMD_LANES)) & ((1u << SIMD_LANES) - 1);
            kept[v] = simd_compress(simd_load(from + first + v * SIMD_LANES), lanes[v]);
        }
        UNROLLED
        for (size_t v = 0; v < GROUP; v++) {
            simd_store(to, kept[v]);
            to += __builtin_popcount(lanes[v]);
        }
    }
    return to;
}

static size_t compress(void *out, const void *words, const jb_mask *keep, size_t count) {
    if (jb_mask_count(keep) * SPARSE_SELECTION < count) {
        uint32_t rows[JB_BATCH];
        count = list_rows(rows, keep);
        gather_by(out, words, sizeof(word), rows, count);
        return count;
    }
    word *to = out;
    for (size_t first = 0; first < count; first += 64)
        to = compress_dense(to, (const word *)words + first, keep->bits[first / 64]);
    return (size_t)(to - (word *)out);
}

static void widen(void *restrict out, const int32_t *restrict values, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((word *)out)[i] = values[i];
}

static bool narrow(uint32_t *restrict out, const void *restrict words, size_t count) {
    uint32_t next = (uint32_t) * (const word *)words, strays = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = (uint32_t)((const word *)words)[i];
        strays |= out[i] ^ next++;
    }
    return !strays;
}

static void sequence(void *out, size_t first, size_t count) {
    uword next = (uword)first;
    for (size_t i = 0; i < count; i++)
        ((uword *)out)[i] = next++;
}

static void repeat(void *out, const void *value, size_t count) {
    const simd copies = simd_splat(*(const word *)value);
    for (size_t i = 0; i < count; i += SIMD_LANES)
        simd_store((word *)out + i, copies);
}

static void gather(void *out, const void *column, size_t stride, const uint32_t *rows,
                   size_t count) {
    if (stride == sizeof(word))
        gather_by(out, column, sizeof(word), rows, count);
    else
        gather_by(out, column, stride, rows, count);
}

static void spread(void *restrict out, size_t stride, const void *restrict words, size_t count) {
    PRAGMA(GCC unroll 8)
    for (size_t i = 0; i < count; i++)
        *(word *)((char *)out + i * stride) = ((const word *)words)[i];
}

static void first_words(void *restrict out, const char *records, size_t stride, size_t count,
                        const char *ahead, size_t ahead_bytes) {
    PRAGMA(GCC unroll 4)
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(ahead + i * ahead_bytes);
        ((word *)out)[i] = *(const word *)(records + i * stride);
    }
}

static void stream(void *out, const void *words, size_t count) {
    for (size_t line = 0; line < count; line += LINE_WORDS) {
        UNROLLED
        for (size_t i = 0; i < LINE_WORDS; i += SIMD_LANES)
            simd_stream((word *)out + line + i, simd_load((const word *)words + line + i));
    }
}

INLINE void gather_out_by(word *out, const char *from, size_t stride, const uint32_t *rows,
                          size_t count) {
    for (size_t line = 0; line < count; line += LINE_WORDS) {
        UNROLLED
        for (size_t i = line; i < line + LINE_WORDS; i += SIMD_LANES) {
            simd_stream(out + i, gather_vector(from, stride, rows + i));
        }
    }
}

static void gather_out(void *out, const void *column, size_t stride, const uint32_t *rows,
                       size_t count) {
    if (stride == sizeof(word))
        gather_out_by(out, column, sizeof(word), rows, count);
    else
        gather_out_by(out, column, stride, rows, count);
}

static uint64_t sum(const void *words, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += (uint64_t)((const word *)words)[i];
    return total;
}

static void zip(void *tuples, const jb_batch *batch) {
    const word *restrict const keys = batch->keys, *restrict const carried = batch->carried;
    tuple *restrict const out = tuples;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        out[i].key = keys[i];
        out[i].carried = carried[i];
    }
}

static void unzip(void *restrict keys, void *restrict carried, const void *restrict tuples,
                  size_t count) {
    size_t i = 0;
    // The compiler would permute across lanes, at twice the cost.
    for (; JB_WIDTH == 32 && i + SIMD32_LANES <= count; i += SIMD32_LANES) {
        simd32 first, second;
        simd_halves((const tuple *)tuples + i, &first, &second);
        memcpy((word *)keys + i, &first, sizeof first);
        memcpy((word *)carried + i, &second, sizeof second);
    }
    for (; i < count; i++) {
        ((word *)keys)[i] = ((const tuple *)tuples)[i].key;
        ((word *)carried)[i] = ((const tuple *)tuples)[i].carried;
    }
}
