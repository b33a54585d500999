// A persistent pool of pinned threads that share out ranges of work (morsels).
#pragma once

#include "runtime/topology.h"

enum { JB_MAX_THREADS = 4096 };

typedef struct jb_pool jb_pool;

// The calling thread is worker 0, and stays pinned until it destroys the pool.
// With `threads` 0 there is one worker for each core.
jb_pool *jb_pool_create(const jb_topology *topology, size_t threads, jb_pin pin, jb_error *error);
void jb_pool_destroy(jb_pool *pool);

size_t jb_pool_threads(const jb_pool *pool);
const jb_topology *jb_pool_topology(const jb_pool *pool);
// The hardware thread that a worker is pinned to, or -1.
int jb_pool_place(const jb_pool *pool, size_t worker);

typedef void jb_morsel_fn(void *context, size_t begin, size_t end, size_t worker);

// Covers [0, count) with calls on ranges of `grain`, and returns when all have. A single range runs
// on the calling thread and wakes nobody. Calls do not nest.
void jb_parallel(jb_pool *pool, size_t count, size_t grain, jb_morsel_fn *run, void *context);

// Wakes the workers ahead of a jb_parallel, so that their start overlaps the caller's serial work.
void jb_pool_wake(jb_pool *pool);
