// The heap of libjoinbench, which lives in someone else's process. jemalloc cannot: it replaces
// malloc, and its thread-local data does not fit a library that is loaded late. This gives a join
// what jemalloc gives it in the program: large blocks on huge pages that stay mapped when freed.
#pragma once

#include <stddef.h>

// Aligned to a cache line. NULL when memory has run out.
void *jb_guest_allocate(size_t bytes);
void jb_guest_free(void *data);

// Freed memory is kept while the heap is held, and goes back to the system otherwise.
void jb_guest_hold(void);
void jb_guest_let_go(void);
