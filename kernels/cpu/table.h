// A hash table of distinct keys. A bucket is one cache line: 32 bytes of keys, compared with a
// probe key in one instruction, then their values. (A table without values has half-line buckets.)
// A lookup costs one cache miss and no branch; the few keys that overflow their bucket go on to the
// next, wrapping within a group of JB_BUCKET_GROUP, so threads can fill different groups at once.
//
// No key is reserved to mean "empty": a free slot holds a key that hashes to another group, and so
// is never looked for there.
#pragma once

#include "kernels/cpu/runs.h"

// Rows between a bucket's prefetch and its use: about one DRAM latency of probing, when skew keeps
// most rows in cache. A table is filled in parts that are in cache already.
enum { PREFETCH_ROWS = 192, INSERT_PREFETCH_ROWS = 16 };
_Static_assert(PREFETCH_ROWS % JB_OVERRUN == 0, "");

INLINE word *bucket_at(void *buckets, size_t bucket, bool has_values) {
    return (word *)buckets + bucket * (has_values ? 2 * BUCKET_SLOTS : BUCKET_SLOTS);
}

INLINE word *value_at(const jb_hash_table *table, size_t slot) {
    return bucket_at(table->buckets, slot / BUCKET_SLOTS, true) + BUCKET_SLOTS +
           slot % BUCKET_SLOTS;
}

INLINE size_t next_bucket(size_t bucket) {
    return bucket / JB_BUCKET_GROUP * JB_BUCKET_GROUP + (bucket + 1) % JB_BUCKET_GROUP;
}

static void table_clear(const jb_hash_table *table, size_t first_bucket, size_t buckets) {
    const size_t bucket_words = table->has_values ? 2 * BUCKET_SLOTS : BUCKET_SLOTS;
    word *const words = bucket_at(table->buckets, first_bucket, table->has_values);
    memset(words, 0, buckets * bucket_words * sizeof(word));
    memset(table->fill + first_bucket, 0, buckets);
    if (first_bucket > 0)
        return;
    // Zero hashes to the first group, so that group's free slots need another key.
    uword foreign = 1;
    while (jb_scale(hash_word(foreign, table->seed), table->bucket_count) < JB_BUCKET_GROUP)
        foreign++;
    for (size_t i = 0; i < JB_BUCKET_GROUP * bucket_words; i++)
        words[i] = (word)foreign;
}

// Hashes a batch, and starts fetching the buckets of its first `ahead` rows.
INLINE void home_buckets(uint32_t *homes, const jb_hash_table *table, const jb_batch *batch,
                         size_t ahead) {
    hash_batch(homes, batch, table->seed, table->bucket_count);
    for (size_t i = 0, count = padded_count(batch); i < ahead; i++)
        homes[count + i] = (uint32_t)i % JB_BUCKET_GROUP; // any bucket will do
    for (size_t i = 0; i < ahead; i++)
        __builtin_prefetch(bucket_at(table->buckets, homes[i], table->has_values));
}

typedef struct {
    void *buckets;
    uint8_t *fill;
    const word *keys, *carried;
    uint32_t *slots;
    word *dump; // a bucket that takes the stores of repeated keys
    size_t repeats;
} inserting;

INLINE void store_row(const inserting *in, word *place, size_t row, bool has_values) {
    place[0] = in->keys[row];
    if (has_values)
        place[BUCKET_SLOTS] = in->carried[row];
}

// Puts a row's key in that bucket if it is not there yet. False if there is no room for it.
INLINE bool insert_at(inserting *in, size_t at, size_t row, bool has_values, bool mixed) {
    word *const bucket = bucket_at(in->buckets, at, has_values);
    const size_t filled = in->fill[at];
    size_t slot = simd_slot(bucket, in->keys[row]);
    if (mixed) {
        size_t repeat = slot < BUCKET_SLOTS;
        __asm__("" : "+r"(repeat)); // keeps the compiler from branching after all
        if (__builtin_expect((slot = slot < filled ? slot : filled) >= BUCKET_SLOTS, 0))
            return false;
        store_row(in, repeat ? in->dump : bucket + slot, row, has_values);
        in->fill[at] = (uint8_t)(filled + 1 - repeat);
        in->repeats += repeat;
    } else if (slot < BUCKET_SLOTS) {
        in->repeats++;
    } else if (__builtin_expect((slot = filled) < BUCKET_SLOTS, 1)) {
        in->fill[at] = (uint8_t)(filled + 1);
        store_row(in, bucket + slot, row, has_values);
    } else {
        return false;
    }
    if (has_values)
        in->slots[row] = (uint32_t)(at * BUCKET_SLOTS + slot);
    return true;
}

// Rows whose home is full wait until the end, which keeps the main loop short.
INLINE size_t insert_batch(const jb_hash_table *table, const jb_batch *batch, uint32_t *slots,
                           bool has_values, bool mixed) {
    _Alignas(64) uint32_t homes[JB_BATCH + INSERT_PREFETCH_ROWS];
    uint32_t waiting[JB_BATCH];
    word dump[2 * BUCKET_SLOTS];
    const jb_batch rows = *batch;
    inserting in = {table->buckets, table->fill, rows.keys, rows.carried, slots, dump, 0};
    size_t waiting_count = 0;
    home_buckets(homes, table, batch, INSERT_PREFETCH_ROWS);
    FOR_EACH_INDEX(i, home, homes, rows.count, {
        if (i % LINE_WORDS == 0)
            prefetch_ahead(&rows, i);
        __builtin_prefetch(bucket_at(in.buckets, homes[i + INSERT_PREFETCH_ROWS], has_values));
        if (!insert_at(&in, home, i, has_values, mixed))
            waiting[waiting_count++] = (uint32_t)i;
    });
    for (const uint32_t *row = waiting; row < waiting + waiting_count; row++) {
        size_t at = homes[*row];
        do {
            in.fill[at] = BUCKET_SLOTS | JB_BUCKET_OVERFLOWED;
            if ((at = next_bucket(at)) == homes[*row])
                return SIZE_MAX;
        } while (!insert_at(&in, at, *row, has_values, false));
    }
    return rows.count - in.repeats;
}

static size_t table_insert(const jb_hash_table *table, const jb_batch *batch, bool mixed,
                           uint32_t *slots) {
    if (table->has_values)
        return mixed ? insert_batch(table, batch, slots, true, true)
                     : insert_batch(table, batch, slots, true, false);
    return mixed ? insert_batch(table, batch, slots, false, true)
                 : insert_batch(table, batch, slots, false, false);
}

// Looks in the home buckets of JB_LINE_ROWS rows from `row` on, and returns their hits.
INLINE unsigned probe_homes(void *buckets, const uint32_t *homes, const word *keys, size_t row,
                            jb_find need, bool prefetch, jb_found *found) {
    const bool has_values = need != JB_FIND_HITS;
    unsigned hits = 0;
    UNROLLED
    for (size_t step = 0; step < JB_LINE_ROWS; step += SIMD_PROBES) {
        const size_t first = row + step;
        simd_matches matches[SIMD_PROBES];
        const word *bucket_values[SIMD_PROBES];
        UNROLLED
        for (size_t i = 0; i < SIMD_PROBES; i++) {
            if (prefetch)
                __builtin_prefetch(
                    bucket_at(buckets, homes[first + i + PREFETCH_ROWS], has_values));
            const word *const bucket = bucket_at(buckets, homes[first + i], has_values);
            matches[i] = simd_match(bucket, keys[first + i]);
            bucket_values[i] = bucket + BUCKET_SLOTS;
        }
        hits |= simd_hits(matches) << step;
        if (has_values)
            simd_pick((word *)found->values.words + first, matches, bucket_values);
        if (need == JB_FIND_SLOTS)
            simd_slots(found->slots + first, matches);
    }
    return hits;
}

// The rows that missed in a bucket which has overflowed.
INLINE jb_mask overflowed_misses(const uint8_t *fill, const uint32_t *homes, const jb_batch *batch,
                                 const jb_mask *hits) {
    jb_mask missed = jb_mask_not(hits, batch->count);
    if (jb_mask_count(&missed) > batch->count / 4) {
        uint8_t flags[JB_BATCH];
        const size_t count = padded_count(batch);
        PRAGMA(GCC unroll 8)
        for (size_t i = 0; i < count; i++)
            flags[i] = fill[homes[i]];
        const jb_mask overflowed = jb_mask_of_bytes(flags, count, JB_BUCKET_OVERFLOWED);
        jb_mask_and(&missed, &overflowed);
    } // else looking further for all of them costs less than sorting them out
    return missed;
}

// Looks for those rows in the buckets that follow their homes.
INLINE void probe_overflow(const jb_hash_table *table, const uint32_t *homes, const jb_batch *batch,
                           jb_find need, jb_found *found) {
    const word *const keys = batch->keys;
    const jb_mask pending = overflowed_misses(table->fill, homes, batch, &found->hits);
    uint32_t rows[JB_BATCH], buckets[JB_BATCH];
    size_t count = 0;
    JB_FOR_EACH_ROW (row, &pending) {
        rows[count] = (uint32_t)row;
        buckets[count] = (uint32_t)next_bucket(homes[row]);
        __builtin_prefetch(bucket_at(table->buckets, buckets[count++], need != JB_FIND_HITS));
    }
    for (size_t i = 0; i < count; i++) {
        const size_t row = rows[i];
        size_t at = buckets[i], slot;
        while ((slot = simd_slot(bucket_at(table->buckets, at, need != JB_FIND_HITS), keys[row]),
                (slot == BUCKET_SLOTS) & (table->fill[at] > BUCKET_SLOTS)) &&
               at != homes[row])
            at = next_bucket(at);
        found->hits.bits[row / 64] |= (uint64_t)(slot < BUCKET_SLOTS) << row % 64;
        found->slots[row] = (uint32_t)(at * BUCKET_SLOTS + slot % BUCKET_SLOTS);
        if (need != JB_FIND_HITS)
            ((word *)found->values.words)[row] = *value_at(table, found->slots[row]);
    }
}

INLINE void find_batch(const jb_hash_table *table, const jb_batch *batch, jb_find need,
                       jb_found *found) {
    _Alignas(64) uint32_t homes[JB_BATCH + PREFETCH_ROWS];
    const jb_hash_table in = *table;
    const word *const keys = batch->keys;
    const size_t count = padded_count(batch);
    // In a stream of keys, the last rows of a batch ask for the buckets of the next one's first.
    const bool streams = in.prefetch && batch->continues;
    home_buckets(homes, table, batch, in.prefetch && !streams ? PREFETCH_ROWS : 0);
    found->hits = (jb_mask){{0}};
    for (size_t line = 0; line < count; line += JB_LINE_ROWS) {
        prefetch_lines(batch, line);
        if (streams && line == JB_BATCH - PREFETCH_ROWS)
            hash_batch(homes + JB_BATCH,
                       &(jb_batch){.keys = keys + JB_BATCH, .count = PREFETCH_ROWS}, in.seed,
                       in.bucket_count);
        set_line_bits(&found->hits, line,
                      in.prefetch ? probe_homes(in.buckets, homes, keys, line, need, true, found)
                                  : probe_homes(in.buckets, homes, keys, line, need, false, found));
    }
    for (size_t i = 0; need == JB_FIND_SLOTS && i < count; i++)
        found->slots[i] += homes[i] * BUCKET_SLOTS;
    jb_mask_trim(&found->hits, batch->count);
    probe_overflow(table, homes, batch, need, found);
}

static void table_find(const jb_hash_table *table, const jb_batch *batch, jb_find need,
                       jb_found *found) {
    if (need == JB_FIND_HITS)
        find_batch(table, batch, JB_FIND_HITS, found);
    else if (need == JB_FIND_VALUES)
        find_batch(table, batch, JB_FIND_VALUES, found);
    else
        find_batch(table, batch, JB_FIND_SLOTS, found);
}

static void table_values(const jb_hash_table *table, size_t first_slot, size_t count, void *out) {
    for (size_t i = 0; i < count; i += BUCKET_SLOTS)
        memcpy((word *)out + i, value_at(table, first_slot + i), JB_BUCKET_KEY_BYTES);
}

static size_t table_lay_out(const jb_hash_table *table, const jb_grouping *grouping,
                            size_t offset) {
    return lay_out(table, grouping, offset, value_at);
}
