#include "bench/ceilings.h"

#include <string.h>

#include "kernels/common/hash.h"
#include "kernels/cpu/kernels.h"
#include "runtime/basics.h"
#include "runtime/memory.h"

enum { ATTEMPTS = 5, MORSEL_WORDS = 1 << 16, READS_PER_THREAD = 1 << 20 };

typedef struct {
    uint64_t *from, *to;
    size_t words;
    atomic_uint_least64_t checksum; // keeps the reads from being optimised away
} arrays;

size_t jb_uncached_bytes(const jb_pool *pool) {
    const jb_topology *const topology = jb_pool_topology(pool);
    const size_t wanted = 4 * topology->l3_bytes * jb_divide_up(jb_pool_threads(pool), 8);
    return jb_min(jb_max(wanted, 128 << 20), topology->memory_bytes / 8);
}

static void fill_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    memset(((arrays *)context)->from + begin, 1, (end - begin) * sizeof(uint64_t));
}

static void copy_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const arrays *const a = context;
    jb_kernels_for(jb_best_isa(), 8)->stream(a->to + begin, a->from + begin, end - begin);
}

static void read_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    arrays *const a = context;
    uint64_t sum = 0;
    for (uint32_t i = (uint32_t)begin; i < end; i++)
        sum += a->from[jb_scale(jb_hash32(i, JB_TABLE_SEED), (uint32_t)a->words)];
    a->checksum += sum;
}

static double best_rate(jb_pool *pool, size_t count, jb_morsel_fn *run, arrays *a) {
    double best = 0;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const double start = jb_now();
        jb_parallel(pool, count, MORSEL_WORDS, run, a);
        const double rate = (double)count / (jb_now() - start);
        best = rate > best ? rate : best;
    }
    return best;
}

static bool make_source(arrays *a, jb_pool *pool, jb_arena *arena, jb_error *error) {
    const size_t bytes = jb_min(jb_uncached_bytes(pool), jb_memory_room() / JB_CEILING_SHARE);
    a->words = jb_round_up(jb_max(bytes / sizeof(uint64_t), 1), MORSEL_WORDS);
    JB_TRY(a->from = jb_allocate(arena, a->words * sizeof(uint64_t), error));
    jb_parallel(pool, a->words, MORSEL_WORDS, fill_morsel, a);
    return true;
}

bool jb_measure_copy(jb_pool *pool, double *rate, jb_error *error) {
    jb_arena arena = {0};
    arrays a = {0};
    const bool ready = make_source(&a, pool, &arena, error) &&
                       (a.to = jb_allocate(&arena, a.words * sizeof(uint64_t), error));
    if (ready)
        *rate = 2 * sizeof(uint64_t) * best_rate(pool, a.words, copy_morsel, &a);
    jb_arena_release(&arena);
    return ready;
}

bool jb_measure_reads(jb_pool *pool, jb_read_ceiling ceilings[JB_READ_CEILINGS], jb_error *error) {
    const jb_topology *const topology = jb_pool_topology(pool);
    jb_arena arena = {0};
    arrays a = {0};
    JB_TRY(make_source(&a, pool, &arena, error));
    const size_t all = a.words * sizeof(uint64_t);
    const size_t sizes[JB_READ_CEILINGS] = {topology->l2_bytes / 2, topology->l3_bytes / 2, all};
    for (size_t i = 0; i < JB_READ_CEILINGS; i++) {
        ceilings[i].bytes = jb_min(sizes[i], all);
        a.words = ceilings[i].bytes / sizeof(uint64_t);
        const size_t reads = jb_min(jb_pool_threads(pool), 512) * READS_PER_THREAD;
        ceilings[i].rate = best_rate(pool, reads, read_morsel, &a);
    }
    jb_arena_release(&arena);
    return true;
}
