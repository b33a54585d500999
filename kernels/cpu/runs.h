// Expanding matches on keys that repeat. A key's run is its length followed by its carried words,
// so one cache miss finds both. Runs are copied in whole lines and the excess is overwritten, so
// their lengths cost no mispredicted branch.
#pragma once

#include "kernels/cpu/simd/simd.h"

// Runs that are fetched ahead of the one being copied.
enum { PREFETCH_RUNS = 16 };

// Turns a slot's count of rows into the offset of an empty run, and returns the next run's.
INLINE size_t start_run(uword *value, void *runs, size_t offset, size_t *longest) {
    const size_t length = *value;
    *longest = length > *longest ? length : *longest;
    *value = (uword)offset;
    ((uword *)runs)[offset] = 0;
    return offset + 1 + length;
}

// Appends each row's carried word to the run at the offset that it found.
INLINE void add_to_runs(void *runs, const jb_found *found, const jb_batch *batch) {
    _Alignas(64) uint32_t places[JB_BATCH];
    const word *const carried = batch->carried;
    const size_t count = batch->count;
    for (size_t i = 0; i < count; i++)
        places[i] = (uint32_t)((const uword *)found->values.words)[i];
    FOR_EACH_INDEX(i, start, places, count,
                   places[i] = (uint32_t)(start + ++((uword *)runs)[start]));
    FOR_EACH_INDEX(i, place, places, count, ((word *)runs)[place] = carried[i]);
}

static size_t expand(void *out_words, void *out_run, const void *words, const void *offsets,
                     size_t *count, const void *runs) {
    const uword *const starts = offsets;
    const size_t available = *count;
    size_t pairs = 0, done = 0;
    for (; done < available; done++) {
        if (done + PREFETCH_RUNS < available)
            __builtin_prefetch((const word *)runs + starts[done + PREFETCH_RUNS] + 1);
        const word *const run = (const word *)runs + starts[done];
        const size_t length = (uword)run[0];
        if (length >= JB_LONG_RUN || pairs + length > JB_BATCH)
            break;
        const simd copies = simd_splat(((const word *)words)[done]);
        size_t line = 0;
        do {
            UNROLLED
            for (size_t i = 0; i < LINE_WORDS; i += SIMD_LANES) {
                simd_store((word *)out_words + pairs + line + i, copies);
                simd_store((word *)out_run + pairs + line + i, simd_load(run + 1 + line + i));
            }
        } while ((line += LINE_WORDS) < length);
        pairs += length;
    }
    *count = done;
    return pairs;
}
