#include <sched.h>
#include <stdlib.h>

#include "tests/support.h"

typedef struct {
    size_t grain, threads;
    int visits[10000]; // plain writes: the pool alone must order them
} coverage;

static void visit(void *context, size_t begin, size_t end, size_t worker) {
    coverage *const c = context;
    for (size_t i = begin; i < end; i++)
        c->visits[i] += worker < c->threads && end - begin <= c->grain && begin % c->grain == 0;
}

static void every_index_is_visited_once(void **state) {
    (void)state;
    uint64_t dice = 1;
    for (size_t threads = 1; threads <= 7; threads += 2) {
        jb_pool *const pool = jb_pool_create(&machine.topology, threads, threads % 3, &error);
        assert_ok(pool);
        for (size_t round = 0; round < 200; round++) {
            coverage c = {.grain = 1 + roll_below(&dice, 500), .threads = threads};
            const size_t count = roll_below(&dice, JB_COUNT(c.visits));
            if (round % 3 == 0)
                jb_pool_wake(pool);
            jb_parallel(pool, count, c.grain, visit, &c);
            for (size_t i = 0; i < JB_COUNT(c.visits); i++)
                assert_int_equal(c.visits[i], i < count);
        }
        jb_pool_destroy(pool);
    }
}

typedef struct {
    size_t threads;
    atomic_size_t arrived;
    cpu_set_t allowed[4];
} meeting;

// No worker leaves before all have come, so each takes one morsel.
static void meet(void *context, size_t begin, size_t end, size_t worker) {
    (void)begin, (void)end;
    meeting *const m = context;
    sched_getaffinity(0, sizeof(cpu_set_t), &m->allowed[worker]);
    for (m->arrived++; m->arrived < m->threads;)
        sched_yield();
}

static void workers_are_bound_where_the_pool_says(void **state) {
    (void)state;
    for (jb_pin pin = JB_PIN_SPREAD; pin <= JB_PIN_NONE; pin++) {
        meeting m = {.threads = JB_COUNT(m.allowed)};
        jb_pool *const pool = jb_pool_create(&machine.topology, m.threads, pin, &error);
        assert_ok(pool);
        jb_parallel(pool, m.threads, 1, meet, &m);
        for (size_t i = 0; i < m.threads; i++) {
            assert_int_equal(CPU_COUNT(&m.allowed[i]),
                             pin == JB_PIN_NONE ? machine.topology.hardware_threads : 1);
            assert_true(pin == JB_PIN_NONE || CPU_ISSET(jb_pool_place(pool, i), &m.allowed[i]));
        }
        jb_pool_destroy(pool);
    }
}

static void placement_follows_the_topology(void **state) {
    (void)state;
    setenv("HWLOC_SYNTHETIC", "package:2 l3:1(size=16MiB) l2:4(size=1MiB) core:1 pu:2", 1);
    jb_topology two_sockets;
    assert_ok(jb_topology_load(&two_sockets, &error));
    unsetenv("HWLOC_SYNTHETIC");
    assert_int_equal(two_sockets.cores, 8);
    assert_int_equal(two_sockets.l2_bytes, 1 << 20);
    int places[18];
    jb_topology_place(&two_sockets, JB_PIN_SPREAD, 4, places);
    assert_memory_equal(places, ((int[]){0, 4, 8, 12}), 4 * sizeof(int));
    jb_topology_place(&two_sockets, JB_PIN_COMPACT, 18, places);
    for (int i = 0; i < 18; i++)
        assert_int_equal(places[i], i % 16);

    // As on a hybrid CPU, only the first four cores have two threads. Each core still gets a worker
    // before any gets two.
    hwloc_cpuset_t kept = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(kept, "0-8,10,12,14");
    assert_int_equal(hwloc_topology_restrict(two_sockets.hwloc, kept, 0), 0);
    hwloc_bitmap_free(kept);
    two_sockets.hardware_threads = 12;
    for (size_t threads = 8; threads <= 10; threads += 2) {
        jb_topology_place(&two_sockets, JB_PIN_SPREAD, threads, places);
        assert_memory_equal(places, ((int[]){0, 2, 4, 6, 8, 10, 12, 14, 1, 5}),
                            threads * sizeof(int));
    }
    jb_topology_release(&two_sockets);
}

static void arenas_count_and_align(void **state) {
    (void)state;
    jb_arena arena = {0};
    for (size_t bytes = 0; bytes < 100000; bytes = 10 * bytes + 1) {
        const void *const data = jb_allocate_zeroed(&arena, bytes, &error);
        assert_true(data && (uintptr_t)data % JB_CACHE_LINE == 0);
    }
    assert_int_equal(arena.bytes, 12345);
    assert_null(jb_allocate(&arena, SIZE_MAX / 4, &error));
    assert_error("out of memory");
    jb_arena_release(&arena);
    assert_int_equal(arena.bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_index_is_visited_once),
        cmocka_unit_test(workers_are_bound_where_the_pool_says),
        cmocka_unit_test(placement_follows_the_topology),
        cmocka_unit_test(arenas_count_and_align),
    };
    return cmocka_run_group_tests(tests, open_machine, close_machine);
}
