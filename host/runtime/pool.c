// Workers join a round while it is open, and the caller waits only for those that did: a worker
// that wakes late costs a short join nothing.
#include "runtime/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/basics.h"
#include "runtime/memory.h"

// Long enough to bridge the serial steps between the phases of one join.
static const double SPIN_SECONDS = 200e-6;

// The gate counts the workers inside the round, above one bit that says whether it is open.
enum { GATE_OPEN = 1, GATE_WORKER = 2 };

typedef struct {
    jb_pool *pool;
    size_t index;
    pthread_t thread;
} helper;

struct jb_pool {
    const jb_topology *topology;
    size_t threads, started;
    int places[JB_MAX_THREADS];
    helper helpers[JB_MAX_THREADS];

    jb_morsel_fn *run;
    void *context;
    size_t count, grain;
    _Alignas(JB_CACHE_LINE) atomic_size_t next;

    _Alignas(JB_CACHE_LINE) atomic_size_t gate;
    atomic_size_t round, sleepers, ready;
    atomic_bool stopping, unpinned;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
};

static void take_morsels(jb_pool *pool, size_t worker) {
    for (;;) {
        const size_t begin = atomic_fetch_add(&pool->next, pool->grain);
        if (begin >= pool->count)
            return;
        pool->run(pool->context, begin, jb_min(begin + pool->grain, pool->count), worker);
    }
}

static size_t await_round(jb_pool *pool, size_t seen) {
    for (const double deadline = jb_now() + SPIN_SECONDS; pool->round == seen;) {
        if (jb_now() < deadline) {
            sched_yield();
            continue;
        }
        pthread_mutex_lock(&pool->mutex);
        pool->sleepers++;
        while (pool->round == seen)
            pthread_cond_wait(&pool->wake, &pool->mutex);
        pool->sleepers--;
        pthread_mutex_unlock(&pool->mutex);
    }
    return pool->round;
}

// A worker with no place is bound too, since it has inherited its creator's binding.
static void pin_worker(jb_pool *pool, size_t worker) {
    if (!jb_topology_bind(pool->topology, pool->places[worker]) && pool->places[worker] >= 0)
        pool->unpinned = true;
}

static void *helper_main(void *argument) {
    const helper *const self = argument;
    jb_pool *const pool = self->pool;
    pin_worker(pool, self->index);
    pool->ready++;
    for (size_t seen = await_round(pool, 0); !pool->stopping; seen = await_round(pool, seen)) {
        if (atomic_fetch_add(&pool->gate, GATE_WORKER) & GATE_OPEN)
            take_morsels(pool, self->index);
        pool->gate -= GATE_WORKER;
    }
    return NULL;
}

void jb_pool_wake(jb_pool *pool) {
    pool->round++;
    if (pool->sleepers) {
        pthread_mutex_lock(&pool->mutex);
        pthread_mutex_unlock(&pool->mutex);
        pthread_cond_broadcast(&pool->wake);
    }
}

void jb_parallel(jb_pool *pool, size_t count, size_t grain, jb_morsel_fn *run, void *context) {
    pool->run = run;
    pool->context = context;
    pool->count = count;
    pool->grain = grain;
    pool->next = 0;
    if (count <= grain) {
        take_morsels(pool, 0);
        return;
    }
    pool->gate += GATE_OPEN;
    jb_pool_wake(pool);
    take_morsels(pool, 0);
    pool->gate -= GATE_OPEN;
    while (pool->gate)
        sched_yield();
}

static bool start_workers(jb_pool *pool, jb_pin pin, jb_error *error) {
    jb_topology_place(pool->topology, pin, pool->threads, pool->places);
    for (; pool->started < pool->threads; pool->started++) {
        helper *const next = &pool->helpers[pool->started];
        *next = (helper){.pool = pool, .index = pool->started};
        const int failure = pthread_create(&next->thread, NULL, helper_main, next);
        if (failure)
            return JB_FAIL(error, "cannot start %zu threads: %s", pool->threads, strerror(failure));
    }
    pin_worker(pool, 0);
    while (pool->ready < pool->threads - 1)
        sched_yield();
    return !pool->unpinned || JB_FAIL(error, "this system refuses to pin threads; use --pin none");
}

jb_pool *jb_pool_create(const jb_topology *topology, size_t threads, jb_pin pin, jb_error *error) {
    jb_pool *const pool = aligned_alloc(JB_CACHE_LINE, sizeof *pool);
    if (!pool) {
        jb_set_error(error, "out of memory");
        return NULL;
    }
    memset(pool, 0, sizeof *pool);
    pool->topology = topology;
    pool->threads = jb_min(threads ? threads : topology->cores, JB_MAX_THREADS);
    pool->started = 1;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->wake, NULL);
    if (start_workers(pool, pin, error))
        return pool;
    jb_pool_destroy(pool);
    return NULL;
}

void jb_pool_destroy(jb_pool *pool) {
    if (!pool)
        return;
    pool->stopping = true;
    jb_pool_wake(pool);
    for (size_t i = 1; i < pool->started; i++)
        pthread_join(pool->helpers[i].thread, NULL);
    jb_topology_bind(pool->topology, -1);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}

size_t jb_pool_threads(const jb_pool *pool) {
    return pool->threads;
}

const jb_topology *jb_pool_topology(const jb_pool *pool) {
    return pool->topology;
}

int jb_pool_place(const jb_pool *pool, size_t worker) {
    return pool->places[worker];
}
