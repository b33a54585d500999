// A side that carries row numbers would pay a cache miss for each column of each pair. So when it
// is partitioned, every column that the rest of the join reads goes along, in a record that starts
// with the key word. From then on the side's row numbers count records, and its columns are their
// fields.
#pragma once

#include "join/cpu/job.h"

typedef struct {
    const jb_column *source;
    bool for_output;
    jb_column view;
    size_t offset, flag_offset;    // the key column is at 0, being the key word
    size_t text_offset, text_room; // a short text that is compared lies in the record too
} jb_field;

struct jb_records {
    jb_side side;
    size_t stride;
    size_t field_count;
    jb_field *fields;
    char *base;
};

// Lays the records out. NULL if the side needs none, or on failure.
jb_records *jb_plan_records(jb_job *job, jb_side side);

// If a record is just the key word and one other word, has the batch carry that in place of row
// numbers.
bool jb_records_as_tuples(const jb_job *job, const jb_records *records, jb_batch *batch,
                          jb_words *room);

// Writes the records of a batch that carries row numbers.
void jb_write_records(jb_worker *worker, const jb_records *records, const jb_batch *batch,
                      char *const *places);

// Points the side's conditions and output columns at the records.
void jb_adopt_records(jb_job *job, jb_records *records);
