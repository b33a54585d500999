// A slice of the generator's codes in sorted order, without holding the others.
#pragma once

#include "workloads/random.h"
#include "workloads/workload.h"

// Codes that can be drawn again and again, up to a batch at a time, from any thread.
typedef struct {
    void (*draw)(const void *context, size_t first, size_t count, uint64_t *codes);
    const void *context;
    size_t count;
    int bits;
} jb_code_source;

bool jb_select_codes(uint64_t *sorted, const jb_code_source *source, jb_slice slice, jb_pool *pool,
                     jb_error *error);
