// The CPU kernels: arithmetic on arrays of words, with no I/O, threads or allocation.
//
// A word is a signed integer of 32 or 64 bits. A tuple is a key word followed by a carried word.
// Each kernel is written once, and compiled for each ISA and width (see variant.c).
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    // Rows that move together: half a dozen arrays of this many words stay in L1.
    JB_BATCH = 512,
    // Kernels work in whole vectors. An array is readable, and an output writable, for this many
    // words past its count; the arrays of a jb_batch are readable up to a multiple of it.
    JB_OVERRUN = 64,
    // Rows of 32-bit words in a cache line, the unit of streaming stores.
    JB_LINE_ROWS = 16,
};

// Room for a batch of words of either width.
typedef struct {
    _Alignas(64) int64_t words[JB_BATCH + JB_OVERRUN];
} jb_words;

// One bit for each row of a batch. Bits past the batch's count are clear.
typedef struct {
    uint64_t bits[JB_BATCH / 64];
} jb_mask;

typedef struct {
    const void *keys, *carried;
    size_t count;
    // Where the next batch's words lie. Kernels prefetch them a few at a time while they compute,
    // since a burst of prefetches is mostly dropped.
    const char *ahead[2];
    const char *const *more_ahead; // the same for other columns, as 32-bit words; ends with NULL
    bool continues; // it is full, and a batch of the keys that come next follows its own
} jb_batch;

// What a batch of probe keys met in an index, row by row. Rows without a hit hold rubbish.
typedef struct {
    jb_words values;
    uint32_t slots[JB_BATCH + JB_OVERRUN];
    jb_mask hits;
} jb_found;

// How much of a jb_found is needed. Each level includes those before it.
typedef enum { JB_FIND_HITS, JB_FIND_VALUES, JB_FIND_SLOTS } jb_find;

// Starts as JB_NO_RANGE.
typedef struct {
    int64_t low, high;
} jb_range;

#define JB_NO_RANGE ((jb_range){INT64_MAX, INT64_MIN})

static inline jb_range jb_range_union(jb_range a, jb_range b) {
    return (jb_range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

// A part of a key becomes its distance from `low`, or `cap` if that is less, shifted left and added
// to its word.
typedef struct {
    int64_t low;
    uint64_t cap;
    int shift;
} jb_packing;

// ---- hash tables (table.h, direct.h)

enum { JB_BUCKET_KEY_BYTES = 32, JB_BUCKET_GROUP = 64, JB_BUCKET_OVERFLOWED = 16 };

// A direct table has a bucket of one slot for each key from `low` on, and room for one more. Its
// `fill` is a bitmap, in 32-bit words.
typedef struct {
    void *buckets;
    uint8_t *fill;         // for each bucket: its keys, plus JB_BUCKET_OVERFLOWED if any went on
    uint32_t bucket_count; // if hashed, a multiple of JB_BUCKET_GROUP, and at least two groups
    uint32_t seed;
    bool has_values; // a table without them answers JB_FIND_HITS only; one with them, the others
    bool prefetch;   // set when the table does not stay in L2
    bool direct;
    bool full; // every slot of a direct table is taken
    int64_t low;
} jb_hash_table;

// Putting the rows of a range of slots into runs: they are counted, laid out, and placed.
typedef struct {
    size_t first_slot, slots;
    uint32_t *counts; // start zeroed, with JB_OVERRUN to spare; once laid out, where each run ends
    void *runs;
} jb_grouping;

// Ranges of buckets start at a multiple of JB_BUCKET_GROUP.
typedef struct {
    void (*clear)(const jb_hash_table *table, size_t first_bucket, size_t buckets);
    // Stores the keys not yet there, each with one of its carried words, and returns how many.
    // SIZE_MAX means that a group of buckets filled up: start again with a larger table. A table
    // with values also tells each row's slot. Where new and repeated keys are `mixed`, it is faster
    // not to branch on which a key is.
    size_t (*insert)(const jb_hash_table *table, const jb_batch *batch, bool mixed,
                     uint32_t *slots);
    void (*find)(const jb_hash_table *table, const jb_batch *batch, jb_find need, jb_found *found);
    // The values of `count` slots, which start and end on a bucket's boundary.
    void (*values)(const jb_hash_table *table, size_t first_slot, size_t count, void *out);
    // Gives each slot that has rows a run, from `offset` on, and makes its value the run's offset.
    // Returns the longest.
    size_t (*lay_out)(const jb_hash_table *table, const jb_grouping *grouping, size_t offset);
} jb_table_kernels;

// ---- partitioning (partition.h)

typedef struct {
    char *next, *end;
} jb_cursor;

// Keys go to partitions by hash, or by range: clamped to [low, high], less `low`, shifted right,
// and looked up in `of_digit` if there is one.
typedef struct {
    uint32_t count;
    bool by_range;
    int64_t low, high;
    int shift;
    const uint16_t *of_digit;
} jb_partitioning;

// Records are copied in whole vectors, which may run this far past one.
enum { JB_RECORD_OVERRUN = 32 };

// Points the partition's cursor at fresh room for at least one tuple or record.
typedef void jb_refill_fn(void *context, uint32_t partition);

// ---- sorting and merging (sort.h, merge.h)

enum { JB_SORT_DIGIT_BITS = 11, JB_SORT_COUNTERS = 2 << JB_SORT_DIGIT_BITS };

// Distinct ascending keys, followed by JB_OVERRUN of the largest word, and a value for each.
typedef struct {
    void *keys, *values;
    size_t count;
} jb_sorted_keys;

// ---- runs (runs.h): the carried words of one key, as their count and then the words

enum { JB_LONG_RUN = 64 };

// ---- texts (texts.h)

typedef struct {
    const char *heap;
    const int64_t *references; // as in common/text.h
} jb_texts;

enum { JB_PADDED_TEXT = 64, JB_LEAST_TEXT_ROOM = 16 };

// Set in the word of a text too long to be its own word, and in no other text's.
#define JB_HASHED_TEXT (INT64_C(1) << 62)

typedef struct {
    size_t width; // bytes in a word

    // move.h
    size_t (*list_rows)(uint32_t *out, const jb_mask *mask);
    // Not in place.
    size_t (*compress)(void *out, const void *words, const jb_mask *keep, size_t count);
    void (*widen)(void *out, const int32_t *values, size_t count);
    // Also tells whether the words count up by one.
    bool (*narrow)(uint32_t *out, const void *words, size_t count);
    void (*sequence)(void *out, size_t first, size_t count);
    void (*repeat)(void *out, const void *word, size_t count);
    // These two move words from and to rows that lie `stride` bytes apart.
    void (*gather)(void *out, const void *column, size_t stride, const uint32_t *rows,
                   size_t count);
    void (*spread)(void *out, size_t stride, const void *words, size_t count);
    // The first word of each record, while asking for `ahead_bytes` a record from `ahead` on.
    void (*first_words)(void *out, const char *records, size_t stride, size_t count,
                        const char *ahead, size_t ahead_bytes);
    // Copies whole cache lines to an aligned `out`, past the caches. No fence is needed: the
    // atomic operation with which a worker finishes its work drains these stores.
    void (*stream)(void *out, const void *words, size_t count);
    // Gathers and streams at once. `count` is a multiple of JB_LINE_ROWS.
    void (*gather_out)(void *out, const void *column, size_t stride, const uint32_t *rows,
                       size_t count);
    uint64_t (*sum)(const void *words, size_t count);
    void (*zip)(void *tuples, const jb_batch *batch);
    // Reads nothing past the tuples.
    void (*unzip)(void *keys, void *carried, const void *tuples, size_t count);

    // partition.h
    void (*partition)(const jb_partitioning *how, const jb_batch *batch, jb_cursor *cursors,
                      jb_refill_fn *refill, void *context);
    // The same in two steps, for records of `stride` bytes.
    void (*claim_places)(const jb_partitioning *how, const jb_batch *batch, size_t stride,
                         jb_cursor *cursors, jb_refill_fn *refill, void *context, char **places);
    void (*place_records)(char *const *places, const char *records, size_t stride, size_t count);

    jb_table_kernels tables[2]; // hashed (table.h), then direct (direct.h)

    // words.h
    void (*extend_range)(jb_range *range, const void *words, size_t count);
    void (*pack)(void *words, const void *part, size_t count, const jb_packing *how);
    // Turns the bits of doubles into 64-bit words that compare as they do.
    void (*order_reals)(int64_t *words, const int64_t *bits, size_t count);
    // Adds a part to the words and stirs them, one to one.
    void (*stir)(void *words, const void *part, size_t count);
    // Clears the rows in which `a` does not stand to `b` in one of the orders of common/compare.h.
    void (*compare)(jb_mask *holds, const void *a, const void *b, size_t count, int accepted);
    // Moves each place past those of the `window` sorted words from it on that are below its value.
    void (*count_below)(uint32_t *places, const void *sorted, size_t window, const int64_t *values,
                        size_t count);

    // texts.h, with 64-bit words only
    // A text of up to 7 bytes becomes its bytes as a number, and its length. Others are hashed.
    void (*text_words)(int64_t *words, jb_texts texts, size_t count);
    // Clears the rows in which the texts differ.
    void (*same_texts)(jb_mask *holds, jb_texts a, jb_texts b, size_t count);
    // Fills `room` bytes, from JB_LEAST_TEXT_ROOM to JB_PADDED_TEXT, of rows `stride` bytes apart.
    void (*spread_texts)(char *out, size_t stride, size_t room, jb_texts texts, size_t count);
    // May write JB_PADDED_TEXT bytes more.
    void (*concatenate)(char *out, jb_texts texts, size_t count);

    // runs.h
    void (*count_rows)(const jb_grouping *grouping, const uint32_t *slots, size_t count);
    void (*place_rows)(const jb_grouping *grouping, const uint32_t *slots, const jb_batch *batch);
    // Pairs each of `*count` words with every word of the run at its offset. Stops after a
    // batch of pairs or before a long run; returns the pairs, and the words done in `*count`.
    size_t (*expand)(void *out_words, void *out_run, const void *words, const void *offsets,
                     size_t *count, const void *runs);

    // sort.h
    bool (*is_sorted)(const void *words, size_t count);
    void (*sort)(void *tuples, void *spare, size_t count, uint32_t counters[JB_SORT_COUNTERS]);

    // merge.h
    // Fills `out` from sorted tuples, with each key's first carried word as its value.
    void (*distinct)(jb_sorted_keys *out, const void *tuples, size_t count);
    // Makes the values offsets of runs instead, and returns the longest run.
    size_t (*sorted_runs)(const jb_sorted_keys *keys, const void *tuples, size_t count, void *runs);
    // Finds a sorted batch from `cursor` on, and returns the cursor for the next batch.
    size_t (*merge)(const jb_sorted_keys *keys, size_t cursor, const jb_batch *batch,
                    jb_found *found);

    // loop.h: clears the bits of the words that are not among low, low + 1, ... low + span, which
    // may wrap around, and tells whether any bit is left. `count` is a multiple of 64.
    bool (*within)(uint64_t *bits, const void *words, size_t count, int64_t low, uint64_t span);

    // filter.h
    void (*bloom_add)(uint32_t *blocks, uint32_t block_count, const jb_batch *batch);
    void (*bloom_test)(const uint32_t *blocks, uint32_t block_count, const jb_batch *batch,
                       jb_mask *passed);
} jb_kernels;

typedef enum { JB_ISA_SCALAR, JB_ISA_AVX2, JB_ISA_AVX512, JB_ISA_NEON, JB_ISA_COUNT } jb_isa;

// The kernels for words of 4 or 8 bytes; NULL if this CPU cannot run the ISA.
const jb_kernels *jb_kernels_for(jb_isa isa, size_t width);
jb_isa jb_best_isa(void);
