// Searching sorted words for a batch of values. A directory of their leading digits leaves only a
// few steps of binary search, or for words in tight clusters, the usual number.
#pragma once

#include "join/cpu/job.h"

typedef struct {
    const jb_kernels *kernels; // for the width of the words
    const void *words;
    jb_range range;
    int shift;
    uint32_t *starts; // for each digit: where a window that holds all its words starts
    size_t window;
} jb_directory;

// There must be at least one word.
bool jb_make_directory(jb_job *job, jb_directory *directory, const jb_kernels *kernels,
                       const void *words, size_t count);

// How many of the words lie below each of up to a batch of values.
void jb_count_below(const jb_directory *directory, const int64_t *values, size_t count,
                    uint32_t *places);
