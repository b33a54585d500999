// One rank's part in a join. The rows that come to it are joined in one or more local joins, whose
// results together are its share of the output. All functions fail into `slices.error`.
#pragma once

#include "mpi/slices.h"

typedef struct {
    jb_slices slices;
    jb_execution *execution; // of the whole join; it gathers the result and the profile
    jb_request request;      // for the local joins; its build side is the one to broadcast
    bool spreads_hot_keys;
    jb_terms terms; // of the slices
    size_t joined_rows;

    // The runtime filter of a shuffle, once it is made: one or the other.
    uint32_t *bloom, bloom_blocks;
    const uint8_t *has_match; // for each row of the probe side's slice
} jb_mpi_job;

// join.c: the three steps of cluster.h.
bool jb_mpi_stage(jb_execution *execution, jb_error *error);
bool jb_mpi_run(jb_execution *execution, jb_error *error);
bool jb_mpi_collect(jb_execution *execution, jb_error *error);

// broadcast.c and shuffle.c: the two ways to bring matching rows together.
bool jb_broadcast_join(jb_mpi_job *job);
bool jb_shuffle_join(jb_mpi_job *job);

// Joins some rows that this rank has of each side with those of all the others. The rows of `sent`
// go to every rank, and the other side's stay.
bool jb_join_everywhere(jb_mpi_job *job, const jb_table tables[2], jb_side sent);

// Leaves in `usable` the rows of a side's slice that could have a match. With `emit`, the others
// come out if the join keeps them.
bool jb_usable_rows(jb_mpi_job *job, jb_side side, bool emit, jb_table *usable);

// ---- local.c

bool jb_join_here(jb_mpi_job *job, const jb_table tables[2], jb_join_type type);

// Emits rows of a side on their own, as the join's type does. Without marks they have no match.
bool jb_emit_alone(jb_mpi_job *job, const jb_table *table, jb_side side, const uint8_t *marks);

// A byte for each row of `side`: whether it has a match here under the condition.
uint8_t *jb_mark_matches(jb_mpi_job *job, const jb_table tables[2], jb_side side,
                         const jb_condition *condition);

// Counts memory that is held for a while beside the job's own.
void jb_note_memory(jb_mpi_job *job, size_t bytes);

// ---- exchange.c

// Turns the count that this rank has for each rank into slices that follow each other in `out`,
// where its own takes no room, and the counts that they have for it into those of `in`.
bool jb_exchange_counts(jb_mpi_job *job, const size_t *counts, jb_slice **out, jb_slice **in);

void jb_send_rows(jb_mpi_job *job, const jb_table *from, const jb_slice *out, const jb_table *to,
                  const jb_slice *in);

// The rows of every rank, and where each rank's lie among them.
bool jb_gather_rows(jb_mpi_job *job, const jb_table *own, jb_table *all, jb_slice **places);

// Each rank's slice of the bytes becomes the OR of that slice on all ranks.
bool jb_merge_bits(jb_mpi_job *job, uint8_t *bytes, const jb_slice *slices);

// All of the bytes do.
bool jb_merge_all_bits(jb_mpi_job *job, uint8_t *bytes, size_t count);

// ORs the `copies` arrays that follow each other at `from` into `to`.
void jb_or_copies(jb_pool *pool, uint8_t *to, const uint8_t *from, size_t bytes, size_t copies);

// ---- keys.c

// A batch of a slice's rows. Rows that match have the same word, on any rank.
typedef struct {
    jb_words words;
    jb_mask usable;    // no NULL key, one-sided term or runtime filter rules out a match
    size_t pruned;     // by the last
    const char *ahead; // the next batch's keys, to be prefetched a little at a time
} jb_key_batch;

void jb_read_keys(const jb_mpi_job *job, jb_side side, jb_slice rows, jb_key_batch *batch);

// Sets the job's runtime filter, if it has one and a trial keeps it.
bool jb_make_shared_filter(jb_mpi_job *job);

// A side is sampled in this many short runs of rows, on each rank.
enum { JB_SAMPLE_RUNS = 256, JB_SAMPLE_RUN_ROWS = 8 };

static inline jb_slice jb_sample_run(const jb_mpi_job *job, jb_side side, size_t run) {
    const jb_slice part = jb_slice_of(job->slices.own[side].rows, run, JB_SAMPLE_RUNS);
    return (jb_slice){part.first, jb_min(part.count, JB_SAMPLE_RUN_ROWS)};
}
