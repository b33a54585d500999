#include "runtime/memory.h"

#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/basics.h"
#include "runtime/guest_heap.h"

struct jb_allocation {
    struct jb_allocation *next;
    void *data;
    size_t bytes;
};

static atomic_size_t limit = SIZE_MAX, in_use;

// The sanitizers see only what their own allocator hands out.
#ifdef JB_SANITIZED
static size_t heap_size(size_t bytes) {
    return bytes;
}

static void *heap_allocate(size_t bytes) {
    void *data = NULL;
    return posix_memalign(&data, JB_CACHE_LINE, bytes) == 0 ? data : NULL;
}

static void heap_free(void *data) {
    free(data);
}
#elif defined JB_LIBRARY
#define heap_size(bytes) (bytes)
#define heap_allocate jb_guest_allocate
#define heap_free jb_guest_free
#else
// jemalloc reads this at start-up. By default it will not split a free range for a request under a
// 64th of its size, and would map new memory for every join instead.
const char *malloc_conf = "lg_extent_max_active_fit:62";

static pthread_once_t heap_once = PTHREAD_ONCE_INIT;
static unsigned heap_index;
static extent_hooks_t *system_hooks;
static extent_hooks_t huge_page_hooks;

static void *map_huge_pages(extent_hooks_t *hooks, void *address, size_t size, size_t alignment,
                            bool *zero, bool *commit, unsigned arena) {
    (void)hooks;
    *commit = true; // committing later would map the range again and lose the advice
    void *const mapped =
        system_hooks->alloc(system_hooks, address, size, alignment, zero, commit, arena);
    if (mapped)
        madvise(mapped, size, MADV_HUGEPAGE);
    return mapped;
}

static void create_heap(void) {
    size_t size = sizeof(extent_hooks_t *);
    if (mallctl("arena.0.extent_hooks", &system_hooks, &size, NULL, 0) != 0)
        return;
    huge_page_hooks = *system_hooks;
    huge_page_hooks.alloc = map_huge_pages;
    extent_hooks_t *hooks = &huge_page_hooks;
    size = sizeof heap_index;
    mallctl("arenas.create", &heap_index, &size, &hooks, sizeof(extent_hooks_t *));
    ssize_t never = -1;
    char name[64];
    snprintf(name, sizeof name, "arena.%u.dirty_decay_ms", heap_index);
    mallctl(name, NULL, NULL, &never, sizeof never);
}

// jemalloc rounds a size up by as much as a quarter, and all of it is resident when it is reused.
static size_t heap_size(size_t bytes) {
    return jb_max(bytes, nallocx(bytes, MALLOCX_ALIGN(JB_CACHE_LINE)));
}

static size_t kept_bytes(void) {
    uint64_t epoch = 1;
    mallctl("epoch", NULL, NULL, &epoch, sizeof epoch); // refreshes the statistics
    char name[64];
    size_t pages = 0, page_bytes = 0, size = sizeof pages;
    snprintf(name, sizeof name, "stats.arenas.%u.pdirty", heap_index);
    mallctl(name, &pages, &size, NULL, 0);
    mallctl("arenas.page", &page_bytes, &size, NULL, 0); // on AArch64, often more than the kernel's
    return pages * page_bytes;
}

// What the heap keeps after it is freed counts against the limit too, and goes back to the system
// when the two come near it. Asking jemalloc is slow, so `held` is an upper bound between askings.
static void stay_within_limit(size_t allocated) {
    static atomic_size_t held;
    if (atomic_fetch_add(&held, allocated) + allocated <= limit)
        return;
    const size_t resident = in_use + kept_bytes();
    held = resident;
    if (resident <= limit - limit / 32)
        return;
    char name[64];
    snprintf(name, sizeof name, "arena.%u.purge", heap_index);
    mallctl(name, NULL, NULL, NULL, 0);
    held = in_use;
}

static void *heap_allocate(size_t bytes) {
    pthread_once(&heap_once, create_heap);
    void *const data = mallocx(bytes, MALLOCX_ARENA(heap_index) | MALLOCX_TCACHE_NONE |
                                          MALLOCX_ALIGN(JB_CACHE_LINE));
    if (data)
        stay_within_limit(bytes);
    return data;
}

static void heap_free(void *data) {
    dallocx(data, MALLOCX_TCACHE_NONE);
}
#endif

void jb_limit_memory(size_t bytes) {
    limit = bytes;
}

size_t jb_memory_limit(void) {
    return limit;
}

size_t jb_memory_in_use(void) {
    return in_use;
}

size_t jb_memory_room(void) {
    return limit - jb_min(in_use, limit);
}

bool jb_refuse_memory(const char *how, double needed, jb_error *error) {
    const bool large = limit >= 1000000000;
    const double unit = large ? 1e9 : 1e6;
    const char *const name = large ? "GB" : "MB";
    jb_set_memory_error(error,
                        "out of memory: this needs %s %.1f %s, and %.1f %s is available; use "
                        "fewer rows or columns, --output sum, a higher --memory-limit or a larger "
                        "machine",
                        how, needed / unit, name, (double)limit / unit, name);
    return false;
}

static bool claim(size_t bytes, jb_error *error) {
    for (size_t used = in_use;;) {
        if (bytes > limit - jb_min(used, limit))
            return jb_refuse_memory("at least", (double)used + (double)bytes, error);
        if (atomic_compare_exchange_weak(&in_use, &used, used + bytes))
            return true;
    }
}

void *jb_allocate(jb_arena *arena, size_t bytes, jb_error *error) {
    const size_t size = heap_size(jb_max(bytes, 1));
    if (!claim(size, error))
        return NULL;
    struct jb_allocation *const allocation = malloc(sizeof *allocation);
    void *const data = allocation ? heap_allocate(size) : NULL;
    if (!data) {
        free(allocation);
        in_use -= size;
        jb_set_memory_error(error, "out of memory: could not allocate %zu bytes", bytes);
        return NULL;
    }
    allocation->data = data;
    allocation->bytes = size;
    allocation->next = atomic_exchange(&arena->allocations, allocation);
    atomic_fetch_add(&arena->bytes, bytes);
    return data;
}

void *jb_allocate_zeroed(jb_arena *arena, size_t bytes, jb_error *error) {
    void *const data = jb_allocate(arena, bytes, error);
    return data ? memset(data, 0, bytes) : NULL;
}

char *jb_format(jb_arena *arena, jb_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *const text = jb_allocate(arena, size, error);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void jb_arena_release(jb_arena *arena) {
    struct jb_allocation *allocation = atomic_exchange(&arena->allocations, NULL);
    while (allocation) {
        struct jb_allocation *const next = allocation->next;
        heap_free(allocation->data);
        in_use -= allocation->bytes;
        free(allocation);
        allocation = next;
    }
    arena->bytes = 0;
}

void jb_arena_hand_over(jb_arena *arena, jb_arena *heir) {
    for (struct jb_allocation *moving; (moving = arena->allocations);) {
        arena->allocations = moving->next;
        moving->next = atomic_exchange(&heir->allocations, moving);
    }
    heir->bytes += atomic_exchange(&arena->bytes, 0);
}

void *jb_reserve(jb_arena *arena, jb_buffer *buffer, size_t bytes, jb_error *error) {
    if (!buffer->data || bytes > buffer->capacity) {
        // A buffer that has grown once will be asked to again.
        buffer->capacity = buffer->data ? bytes + bytes / 4 : bytes;
        buffer->data = jb_allocate(arena, buffer->capacity, error);
    }
    return buffer->data;
}

const char *jb_allocator_version(void) {
    const char *version = "unknown";
#ifndef JB_LIBRARY
    size_t size = sizeof(const char *);
    mallctl("version", (void *)&version, &size, NULL, 0);
#endif
    return version;
}
