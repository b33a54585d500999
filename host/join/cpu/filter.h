// Runtime filters: made from the build side's keys, they turn probe rows away as they are read.
#pragma once

#include "join/cpu/job.h"

typedef struct jb_runtime_filter jb_runtime_filter;

const jb_runtime_filter *jb_make_filter(jb_job *job, jb_filter kind);

// The rows of the batch that may have a match.
jb_mask jb_apply_filter(const jb_job *job, const jb_runtime_filter *filter, const jb_batch *batch);

// Whether it turns away most of some probe rows.
bool jb_filter_prunes(jb_job *job, const jb_runtime_filter *filter);

// The 32-bit blocks of a Bloom filter.
uint32_t jb_filter_blocks(const jb_topology *caches, size_t keys, size_t tests);
