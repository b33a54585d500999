// Memory comes from a jemalloc arena on huge pages that keeps what is freed, so that a second join
// of the same size pays for no page faults. Nothing is touched here: a page lands on the NUMA node
// of the worker that first writes to it.
#pragma once

#include <stddef.h>

#include "runtime/error.h"

enum { JB_CACHE_LINE = 64 };

// Owns allocations that end together. Starts zeroed; threads may allocate from one at once.
typedef struct {
    atomic_size_t bytes;
    _Atomic(struct jb_allocation *) allocations;
} jb_arena;

// Aligned to a cache line, and valid until the arena is released. NULL when memory has run out.
void *jb_allocate(jb_arena *arena, size_t bytes, jb_error *error);
void *jb_allocate_zeroed(jb_arena *arena, size_t bytes, jb_error *error);
char *jb_format(jb_arena *arena, jb_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Frees everything, and leaves the arena empty and usable.
void jb_arena_release(jb_arena *arena);

// Makes `heir` the owner of all that `arena` holds.
void jb_arena_hand_over(jb_arena *arena, jb_arena *heir);

// Scratch space that is used again and again. Starts zeroed.
typedef struct {
    void *data;
    size_t capacity;
} jb_buffer;

// At least `bytes` of the buffer. Its contents are lost when it has to grow.
void *jb_reserve(jb_arena *arena, jb_buffer *buffer, size_t bytes, jb_error *error);

// All the arenas of the process together hold no more than the limit. At first there is none.
void jb_limit_memory(size_t bytes);
size_t jb_memory_limit(void);
size_t jb_memory_in_use(void);
size_t jb_memory_room(void);
// Fails, saying what is needed (`how` is "about" or "at least"), what there is and what to do.
bool jb_refuse_memory(const char *how, double needed, jb_error *error);

const char *jb_allocator_version(void);
