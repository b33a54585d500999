// What the memory system can do at best, measured on all of a pool's threads.
#pragma once

#include "runtime/pool.h"

// The size of the arrays: several times all the caches that the threads may have between them. They
// are smaller where that is more than a share of the memory that is left.
size_t jb_uncached_bytes(const jb_pool *pool);
enum { JB_CEILING_SHARE = 3 };

// Bytes read plus bytes written, each second. A join's floor is its input and output over this.
bool jb_measure_copy(jb_pool *pool, double *rate, jb_error *error);

// Independent 8-byte reads each second, at random in arrays that fit L2, L3 and neither.
typedef struct {
    size_t bytes;
    double rate;
} jb_read_ceiling;

enum { JB_READ_CEILINGS = 3 };

bool jb_measure_reads(jb_pool *pool, jb_read_ceiling ceilings[JB_READ_CEILINGS], jb_error *error);
