// What strategies call with their findings. Counts are at most a batch unless noted, and every
// array may be read JB_OVERRUN words past its count.
#pragma once

#include "join/cpu/job.h"

// Pairs whose key words are equal. They still face the residual.
void jb_emit_pairs(jb_worker *worker, const void *probe, const void *build, size_t count);

// One probe row with each of any number of build rows.
void jb_emit_run(jb_worker *worker, const void *probe_word, const void *build, size_t count);

// Rows of one side on their own.
void jb_emit_singles(jb_worker *worker, jb_side side, const void *words, size_t count);

// The same for the rows of a batch that are in a mask.
void jb_emit_selected(jb_worker *worker, jb_side side, const void *words, const jb_mask *mask,
                      size_t count);

// Whether the side's rows are marked by number, and need no more than one match each.
static inline bool jb_one_match_settles(const jb_job *job, jb_side side) {
    return job->row_marks[side] && !job->emits.pairs;
}

static inline bool jb_is_matched(const uint8_t *marks, size_t index) {
    return __atomic_load_n(&marks[index], __ATOMIC_RELAXED) & JB_MARK_MATCHED;
}

// Which of a batch of the side's marked rows have no match yet.
jb_mask jb_unmatched_rows(const jb_job *job, jb_side side, const void *words, size_t count);

// Marks up to a batch of rows or slots as matched. Other threads may be marking `shared` ones too.
void jb_mark(const jb_job *job, uint8_t *marks, const uint32_t *places, size_t count, bool shared);

// The mark that the side's rows must have to be emitted on their own.
static inline uint8_t jb_emitted_mark(const jb_emits *emits, jb_side side) {
    return emits->matched[side] ? JB_MARK_MATCHED : JB_MARK_UNMATCHED;
}

// After the strategy: the single rows that `row_marks` call for.
void jb_emit_marked_rows(jb_job *job);
