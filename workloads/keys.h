// From codes to keys: a code's bits are dealt out to the key columns from the top, and each
// column's field is given its shape. Keys order as their codes do.
#pragma once

#include "workloads/random.h"
#include "workloads/workload.h"

typedef struct {
    const jb_workload *workload;
    int word_bits, field_bits;
    jb_permutation sparse; // of all words
} jb_key_layout;

// The length of each text key.
size_t jb_key_digits(const jb_key_layout *layout);

// Both fill up to JB_CODE_BATCH rows, from `first` on.
void jb_store_keys(const jb_key_layout *layout, const jb_column *columns, size_t first,
                   size_t count, const uint64_t *codes);
void jb_store_words(const jb_column *column, size_t first, size_t count, const uint64_t *words);
