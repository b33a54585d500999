#include "runtime/memory.h"

#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/basics.h"
#include "runtime/guest_heap.h"

struct jb_allocation {
    struct jb_allocation *next;
    void *data;
};

// The sanitizers see only what their own allocator hands out.
#ifdef JB_SANITIZED
static void *heap_allocate(size_t bytes) {
    void *data = NULL;
    return posix_memalign(&data, JB_CACHE_LINE, bytes) == 0 ? data : NULL;
}

static void heap_free(void *data) {
    free(data);
}
#elif defined JB_LIBRARY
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

static void *heap_allocate(size_t bytes) {
    pthread_once(&heap_once, create_heap);
    return mallocx(bytes,
                   MALLOCX_ARENA(heap_index) | MALLOCX_TCACHE_NONE | MALLOCX_ALIGN(JB_CACHE_LINE));
}

static void heap_free(void *data) {
    dallocx(data, MALLOCX_TCACHE_NONE);
}
#endif

void *jb_allocate(jb_arena *arena, size_t bytes, jb_error *error) {
    struct jb_allocation *const allocation = malloc(sizeof *allocation);
    void *const data = allocation ? heap_allocate(jb_max(bytes, 1)) : NULL;
    if (!data) {
        free(allocation);
        jb_set_error(error, "out of memory: could not allocate %zu bytes", bytes);
        return NULL;
    }
    allocation->data = data;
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
        free(allocation);
        allocation = next;
    }
    arena->bytes = 0;
}

void *jb_reserve(jb_arena *arena, jb_buffer *buffer, size_t bytes, jb_error *error) {
    if (!buffer->data || bytes > buffer->capacity) {
        // A buffer that has grown once will be asked to again.
        buffer->capacity = buffer->data ? bytes + bytes / 4 : bytes;
        buffer->data = jb_allocate(arena, buffer->capacity, error);
    }
    return buffer->data;
}

const char *jb_huge_page_mode(void) {
    char line[128] = "";
    FILE *const file = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "r");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        fclose(file);
    }
    return strstr(line, "[always]")    ? "always"
           : strstr(line, "[madvise]") ? "madvise"
           : strstr(line, "[never]")   ? "never"
                                       : "unknown";
}

const char *jb_allocator_version(void) {
    const char *version = "unknown";
#ifndef JB_LIBRARY
    size_t size = sizeof(const char *);
    mallctl("version", (void *)&version, &size, NULL, 0);
#endif
    return version;
}
