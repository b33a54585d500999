// The state of one running join, shared by the files of this folder.
//
//   columns -> read.c (one-sided terms, runtime filter) -> a strategy -> emit.c (residual, marks)
//           -> sink.c (WHERE, gathering, output)
//
// A strategy sees only tuples: a key word and a carried word. It emits the carried words of what
// `wanted` asks for. After a failure it may carry on with less; the result is then thrown away.
#pragma once

#include "join/cpu/cpu.h"
#include "join/cpu/sink.h"
#include "join/keys.h"

// Rows that a worker takes at a time: enough to hide the handing out, few enough to end together.
enum { JB_MORSEL_ROWS = 1 << 15 };

// Columns beyond this many are left to the processor's own prefetching.
enum { JB_MOST_STREAMS = 12 };

typedef struct jb_records jb_records;

// One side, as tuples. An array with no values stands for the row numbers.
typedef struct {
    jb_side side;
    size_t rows, active_rows; // the second is at least as many as reach the strategy
    jb_array keys, carried;
    const jb_keys *encoding;   // makes the keys a batch at a time, in place of an array of them
    const jb_records *records; // what its row numbers count, once it has any
    const jb_column *payload;  // the column that `carried` is, if any
    const uint8_t *active;     // 0 for rows that skip the strategy; no array if none does
    const uint8_t *kept;       // 0 for rows that skip the strategy and the output too
    const struct jb_runtime_filter *filter;
    jb_array streams[JB_MOST_STREAMS]; // its other columns that are read in order
    size_t stream_count;
} jb_input;

// A byte for each row or each slot of an index. Zero is for one that must not be emitted.
enum { JB_MARK_UNMATCHED = 1, JB_MARK_MATCHED = 2 };

struct jb_worker {
    _Alignas(JB_CACHE_LINE) jb_job *job;
    size_t pruned_rows;
    double seconds[JB_PHASES]; // spent on other phases' work during the probe phase
    jb_range key_range;        // of the build keys that it has seen
    jb_buffer scratch[2];      // the strategy's own
    jb_sink sink;
};

struct jb_job {
    const jb_query *query;
    const jb_method *method;
    jb_terms terms;
    jb_output_column *columns; // the query's, with their sources where they now lie
    jb_keys keys;
    jb_array key_words[2];   // of all the rows, on a side that needs them so
    jb_condition loop_terms; // the comparisons that a nested loop makes in vectors
    jb_side build, probe;
    jb_input inputs[2];

    // When the strategy alone cannot tell which rows have a match, it is asked only for pairs of
    // row numbers, and the rows of those that pass the residual are marked here.
    jb_emits emits, wanted;
    uint8_t *row_marks[2];
    size_t marked_rows[2];

    const jb_kernels *kernels; // for the width of this join's words
    const jb_kernels *narrow, *wide;
    jb_isa isa;
    jb_pool *pool;
    size_t threads;
    jb_worker *workers;
    jb_arena arena;
    size_t untouched_bytes; // of the arena
    jb_result *result;
    jb_profile *profile;
    jb_error *error;
};

static inline void *jb_job_allocate(jb_job *job, size_t bytes) {
    return jb_allocate(&job->arena, bytes, job->error);
}

// Room in a buffer for this many words, and for the kernels to run past them.
static inline void *jb_job_reserve(jb_job *job, jb_buffer *buffer, size_t words) {
    return jb_reserve(&job->arena, buffer, (words + JB_OVERRUN) * job->kernels->width, job->error);
}

static inline const jb_kernels *jb_kernels_of_width(const jb_job *job, size_t width) {
    return width == 4 ? job->narrow : job->wide;
}

static inline const void *jb_word_at(const jb_job *job, const void *words, size_t index) {
    return (const char *)words + index * job->kernels->width;
}

// A word that holds a row number, an offset or a count.
static inline size_t jb_number_at(const jb_job *job, const void *words, size_t index) {
    return job->kernels->width == 4 ? ((const uint32_t *)words)[index]
                                    : ((const uint64_t *)words)[index];
}

static inline size_t jb_l2_bytes(const jb_job *job) {
    return jb_pool_topology(job->pool)->l2_bytes;
}

// Other cores have their part of L3, and the TLB covers no more than this one.
static inline size_t jb_l3_share(const jb_topology *caches) {
    return caches->l3_bytes / 4;
}

// prepare.c: applies the one-sided terms, encodes the keys and sets up the inputs.
bool jb_prepare(jb_job *job);

// The strategies.
void jb_broadcast_hash(jb_job *job);
void jb_shuffle_hash(jb_job *job);
void jb_sort_merge(jb_job *job);
void jb_nested_loop(jb_job *job);
void jb_cartesian(jb_job *job);
void jb_range_join(jb_job *job);
