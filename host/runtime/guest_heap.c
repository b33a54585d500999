// A list of free ranges in the order of their addresses. A join frees its blocks together, and they
// merge, so the list stays short. Small blocks come from malloc.
#include "runtime/guest_heap.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/basics.h"
#include "runtime/memory.h"

// malloc maps blocks afresh from 128 KiB up.
enum { SMALLEST_BLOCK = 64 << 10, HUGE_PAGE = 2 << 20, SMALLEST_MAPPING = 64 << 20 };

// The first line of a block or of a free range.
typedef struct range {
    _Alignas(JB_CACHE_LINE) size_t bytes;
    struct range *next;
} range;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static range *free_ranges;
static size_t holders;

static char *end_of(range *r) {
    return (char *)r + r->bytes;
}

static char *next_huge_page(char *address) {
    return address + -(uintptr_t)address % HUGE_PAGE;
}

// Gives the range's whole pages back. Its addresses stay ours.
static void trim(range *r) {
    char *const first = next_huge_page((char *)(r + 1));
    if (first < end_of(r))
        madvise(first, (size_t)(end_of(r) - first) / HUGE_PAGE * HUGE_PAGE, MADV_DONTNEED);
}

static void trim_all(void) {
    for (range *r = free_ranges; r; r = r->next)
        trim(r);
}

static void merge_with_next(range *r) {
    if (r->next && end_of(r) == (char *)r->next)
        *r = (range){r->bytes + r->next->bytes, r->next->next};
}

// Returns the free range that the block has become part of.
static range *put_back(range *block) {
    range *before = NULL, **link = &free_ranges;
    for (; *link && (uintptr_t)*link < (uintptr_t)block; link = &before->next)
        before = *link;
    block->next = *link;
    *link = block;
    merge_with_next(block);
    if (!before || end_of(before) != (char *)block)
        return block;
    merge_with_next(before);
    return before;
}

// From the highest address that fits. Linux maps downwards, so that is the memory longest in use.
static range *take(size_t bytes) {
    range **fit = NULL;
    for (range **link = &free_ranges; *link; link = &(*link)->next)
        if ((*link)->bytes >= bytes)
            fit = link;
    if (!fit)
        return NULL;
    range *const from = *fit;
    from->bytes -= bytes;
    if (!from->bytes)
        *fit = from->next;
    range *const block = (range *)end_of(from);
    block->bytes = bytes;
    return block;
}

// What is free has proved too small, and is trimmed so that ever larger joins do not pile up.
static bool grow(size_t bytes) {
    trim_all();
    bytes = jb_round_up(jb_max(bytes, SMALLEST_MAPPING), HUGE_PAGE);
    range *const mapped =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    JB_TRY(mapped != MAP_FAILED);
    madvise(mapped, bytes, MADV_HUGEPAGE);
    mapped->bytes = bytes;
    put_back(mapped);
    return true;
}

void *jb_guest_allocate(size_t bytes) {
    if (bytes > PTRDIFF_MAX)
        return NULL;
    bytes = sizeof(range) + jb_round_up(bytes, sizeof(range));
    range *block;
    if (bytes >= SMALLEST_BLOCK) {
        pthread_mutex_lock(&mutex);
        if (!(block = take(bytes)) && grow(bytes))
            block = take(bytes);
        pthread_mutex_unlock(&mutex);
    } else if ((block = aligned_alloc(JB_CACHE_LINE, bytes))) {
        block->bytes = bytes;
    }
    return block ? block + 1 : NULL;
}

void jb_guest_free(void *data) {
    range *const block = (range *)data - 1;
    if (block->bytes < SMALLEST_BLOCK) {
        free(block);
        return;
    }
    pthread_mutex_lock(&mutex);
    range *const merged = put_back(block);
    if (!holders)
        trim(merged);
    pthread_mutex_unlock(&mutex);
}

void jb_guest_hold(void) {
    pthread_mutex_lock(&mutex);
    holders++;
    pthread_mutex_unlock(&mutex);
}

void jb_guest_let_go(void) {
    pthread_mutex_lock(&mutex);
    if (--holders == 0)
        trim_all();
    pthread_mutex_unlock(&mutex);
}
