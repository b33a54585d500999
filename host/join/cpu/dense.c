#include "join/cpu/dense.h"

#include "join/cpu/hash_index.h"

enum {
    SAMPLE_ROWS = 32,
    // Few keys may be spread this much more thinly, as long as their table stays in L2.
    SMALL_TABLE_GROWTH = 16,
    // A partition has at least 2^this slots, so that it has whole cache lines of the bitmap.
    SMALLEST_SHIFT = 9,
};

size_t jb_direct_bytes(size_t slots, size_t width, jb_find need) {
    return slots / 8 + (need == JB_FIND_HITS ? 0 : slots * width);
}

size_t jb_hashed_bytes(size_t keys, size_t width, jb_find need) {
    return keys * JB_SLOTS_PER_KEY * width * (need == JB_FIND_HITS ? 1 : 2);
}

size_t jb_direct_slots(jb_range keys, size_t rows, size_t width, jb_find need, size_t l2_bytes) {
    const uint64_t last = (uint64_t)keys.high - (uint64_t)keys.low;
    if (keys.low > keys.high || last >= INT32_MAX)
        return 0;
    // Too few keys to share out among threads would leave many rows to one.
    if (last >> SMALLEST_SHIFT <= JB_MOST_SERIAL_REGIONS && need != JB_FIND_HITS &&
        rows * width > JB_MOST_SERIAL_REGIONS * l2_bytes / 2)
        return 0;
    const size_t hashed = jb_hashed_bytes(rows, width, need);
    const size_t most = jb_max(hashed, jb_min(SMALL_TABLE_GROWTH * hashed, l2_bytes / 2));
    return jb_direct_bytes(last + 1, width, need) <= most ? last + 1 : 0;
}

static void extend_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    (void)context;
    worker->job->kernels->extend_range(&worker->key_range, batch->keys, batch->count);
}

jb_key_span jb_build_span(jb_job *job, jb_find need) {
    jb_input keys = job->inputs[job->build];
    const size_t width = job->kernels->width;
    jb_range range = JB_NO_RANGE;
    for (size_t row = 0; row < keys.rows; row += keys.rows / SAMPLE_ROWS + 1)
        if (!keys.active || keys.active[row])
            range = jb_range_union(
                range, (jb_range){jb_array_at(keys.keys, row), jb_array_at(keys.keys, row)});
    if (range.low <= range.high &&
        !jb_direct_slots(range, keys.active_rows, width, need, jb_l2_bytes(job)))
        return (jb_key_span){0};
    for (size_t i = 0; i < job->threads; i++)
        job->workers[i].key_range = range;
    keys.carried = keys.keys;
    keys.stream_count = 0;
    jb_read_parallel(job, jb_quietly(jb_whole(&keys)), extend_batch, NULL);
    for (size_t i = 0; i < job->threads; i++)
        range = jb_range_union(range, job->workers[i].key_range);
    return (jb_key_span){range.low,
                         jb_direct_slots(range, keys.active_rows, width, need, jb_l2_bytes(job))};
}

jb_partitioning jb_split_span(jb_key_span span, size_t most) {
    int shift = SMALLEST_SHIFT;
    while ((span.slots - 1) >> shift >= most)
        shift++;
    return (jb_partitioning){.count = (uint32_t)((span.slots - 1) >> shift) + 1,
                             .by_range = true,
                             .low = span.low,
                             .high = span.low + (int64_t)(span.slots - 1),
                             .shift = shift};
}

jb_key_span jb_key_span_of(const jb_partitioning *how, size_t partition) {
    if (!how->by_range)
        return (jb_key_span){0};
    const int64_t low = how->low + (int64_t)(partition << how->shift);
    return (jb_key_span){low, jb_min((size_t)(how->high - low) + 1, (size_t)1 << how->shift)};
}
