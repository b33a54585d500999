// Seeded property tests: random tables and conditions, on every type, strategy, filter and build
// side, against the reference. With the argument `opencl` they run on a device instead of the CPU.
// Caches and device memory are made small, so that small tables take the paths of large ones.
#include <stdio.h>
#include <string.h>

#include "kernels/common/hash.h"
#include "tests/support.h"

enum { MOST_LOOP_PAIRS = 1 << 21 };

typedef struct {
    jb_awkward join;
    char columns[2][128], on[512], where[256];
} invention;

static void append(char *text, size_t size, const char *more) {
    strncat(text, more, size - strlen(text) - 1);
}

static void invent_terms(char *text, size_t size, size_t count, uint64_t *dice) {
    static const char *const terms[] = {
        "l.a = r.a",        "l.a <=> r.a",    "l.a < r.a",
        "l.a >= r.a - 2",   "l.a <> r.a + 1", "r.a between l.a - 3 and l.a",
        "l.a = r.k + 1",    "l.x = r.x",      "l.x > r.a",
        "l.x <= r.x + 0.5", "l.s = r.s",      "l.s <=> r.s",
        "l.s > r.s",        "l.s <> r.s",     "l.a > 2",
        "r.a <> 1",         "l.a < l.k",      "r.x is not null",
        "l.s is null",      "r.s >= 'ab'",    "1 < 2"};
    for (size_t i = 0; i < count; i++) {
        append(text, size, *text ? " and " : "");
        append(text, size, PICK(dice, terms));
    }
}

static void invent(invention *made, uint64_t *dice) {
    static const char *const kinds[] = {"i32", "i64", "i32", "i64", "i32?", "i64?"};
    static const char *const spreads[] = {"edge",      "sorted", "hot",  "strided",
                                          "clustered", "40",     "3000", "20000"};
    static const size_t sizes[] = {0, 1, 63, 257, 900, 900, 2500, 12000};
    *made = (invention){0};
    const char *const spread = PICK(dice, spreads);
    const bool few_keys =
        strcmp(spread, "edge") == 0 || strcmp(spread, "40") == 0 || strcmp(spread, "hot") == 0;
    const bool plain = roll(dice) & 1, keyed = plain || roll_below(dice, 3);
    for (size_t side = 0; side < 2; side++) {
        made->join.rows[side] =
            jb_min(PICK(dice, sizes), keyed && !few_keys ? SIZE_MAX : JB_BATCH + 9);
        const char *const key = PICK(dice, kinds), *const other = PICK(dice, kinds);
        snprintf(made->columns[side], sizeof made->columns[side], "k:%s:%s a:%s:%s%s", key, spread,
                 other,
                 plain                 ? "any"
                 : roll_below(dice, 4) ? "6"
                                       : "edge",
                 plain ? "" : " x:f64?:edge s:str?:edge");
        made->join.columns[side] = made->columns[side];
    }
    append(made->on, sizeof made->on, keyed ? "l.k = r.k" : "");
    invent_terms(made->on, sizeof made->on, plain ? 0 : !keyed + roll_below(dice, 3), dice);
    invent_terms(made->where, sizeof made->where, !plain && !roll_below(dice, 3), dice);
    made->join.on = made->on;
    made->join.where = *made->where ? made->where : NULL;
}

// Tries each strategy on a random problem, and counts which combinations ran.
static void try_problem(uint64_t seed, jb_backend backend,
                        size_t ran[JB_JOIN_TYPES][JB_STRATEGIES]) {
    uint64_t dice = seed;
    invention made;
    invent(&made, &dice);
    problem p = {0};
    const jb_query_text text = {.type = seed % JB_JOIN_TYPES,
                                .output = roll_below(&dice, 3),
                                .with_keys = !roll_below(&dice, 4)};
    const bool posed = pose(&p, &made.join, seed, text);
    for (jb_strategy strategy = 0; posed && strategy < JB_STRATEGIES; strategy++) {
        const bool keyed = jb_strategies[strategy].needs_key;
        const jb_method method = {.strategy = strategy,
                                  .filter = keyed ? roll_below(&dice, JB_FILTERS) : JB_FILTER_NONE,
                                  .build = roll_below(&dice, 2)};
        if (keyed || made.join.rows[0] * made.join.rows[1] <= MOST_LOOP_PAIRS)
            ran[text.type][strategy] += check_join(&p, method, backend, NULL);
    }
    release_problem(&p);
}

static void assert_all_ran(size_t ran[JB_JOIN_TYPES][JB_STRATEGIES], bool on_device) {
    for (jb_join_type type = 0; type < JB_JOIN_TYPES; type++)
        for (jb_strategy strategy = 0; strategy < JB_STRATEGIES; strategy++)
            if (!on_device || strategy != JB_RANGE_JOIN) // test_devices.c has it for every type
                assert_int_equal(ran[type][strategy] > 0,
                                 strategy == JB_RANGE_JOIN
                                     ? type != JB_NOT_IN
                                     : strategy != JB_CARTESIAN || type <= JB_CROSS);
}

static void random_joins_on_the_cpu(void **state) {
    (void)state;
    jb_topology small_caches = machine.topology;
    small_caches.l1_bytes = 4 << 10;
    small_caches.l2_bytes = 16 << 10;
    small_caches.l3_bytes = 256 << 10;
    for (jb_isa isa = 0; isa < JB_ISA_COUNT; isa++) {
        if (!jb_kernels_for(isa, 8))
            continue;
#ifdef __SANITIZE_THREAD__ // every instruction set shares out its work alike
        if (isa != jb_best_isa())
            continue;
#endif
        size_t ran[JB_JOIN_TYPES][JB_STRATEGIES] = {0};
        for (size_t threads = 1; threads <= 5; threads += 2) {
            jb_pool *const pool = jb_pool_create(&small_caches, threads, JB_PIN_NONE, &error);
            assert_ok(pool);
            for (uint64_t i = 0; i < 160; i++)
                try_problem(i + 1000 * (threads + 10 * (size_t)isa),
                            (jb_backend){.pool = pool, .isa = isa}, ran);
            jb_pool_destroy(pool);
        }
        assert_all_ran(ran, false);
    }
}

// Checks a join by each strategy from `first` to `last`, with each side as the build side.
static void check_both_ways(const jb_awkward *join, jb_query_text text, jb_strategy first,
                            jb_strategy last, jb_backend backend) {
    problem p = {0};
    assert_true(pose(&p, join, text.type, text));
    for (jb_method method = {.strategy = first}; method.strategy <= last; method.strategy++)
        for (method.build = JB_LEFT; method.build <= JB_RIGHT; method.build++)
            assert_true(check_join(&p, method, backend, NULL));
    release_problem(&p);
}

static void caches_too_small_for_more_than_two_partitions(void **state) {
    (void)state;
    static const jb_awkward joins[] = {
        {"", {5000, 3000}, {"k:i32?:4000 p:i32:any"}, "k", NULL},
        {"", {5000, 3000}, {"k:i64:strided p:i64?:any"}, "k", NULL},
    };
    jb_topology caches = machine.topology;
    caches.l1_bytes = caches.l2_bytes = caches.l3_bytes = 512;
    jb_pool *const pool = jb_pool_create(&caches, 3, JB_PIN_NONE, &error);
    assert_ok(pool);
    for (size_t i = 0; i < 2 * JB_COUNT(joins); i++)
        check_both_ways(&joins[i / 2], (jb_query_text){.type = i % 2 ? JB_ANTI : JB_FULL_OUTER},
                        JB_BROADCAST_HASH, JB_SORT_MERGE,
                        (jb_backend){.pool = pool, .isa = jb_best_isa()});
    jb_pool_destroy(pool);
}

// An inner join reads them from the smaller table, which no other type may do.
static void text_keys_come_out_as_they_went_in(void **state) {
    (void)state;
    static const jb_awkward joins[] = {
        {"", {900, 600}, {"k:str?:700 p:i32:any", "k:str:500"}, "k", NULL},
        {"", {600, 900}, {"k:str:edge s:str:40"}, "l.k = r.k and l.s = r.s", "l.k > 'a'"},
        {"", {900, 600}, {"k:str:30 s:str:30"}, "l.k = r.s and l.s = r.s and l.s < r.k", NULL},
    };
    for (size_t i = 0; i < 3 * JB_COUNT(joins); i++)
        check_both_ways(&joins[i / 3],
                        (jb_query_text){.type = (jb_join_type[]){JB_INNER, JB_LEFT_OUTER,
                                                                 JB_RIGHT_OUTER}[i % 3],
                                        .with_keys = true},
                        JB_BROADCAST_HASH, JB_NESTED_LOOP, cpu_backend());
}

// Where the search alone decides, the sorted side's rows are marked without making a pair.
static void range_joins_that_need_one_match(void **state) {
    (void)state;
    static const char *const conditions[] = {
        "l.a between r.a - 1 and r.a",
        "l.x > r.x + 1190.5",
        "l.k = r.k and l.a < r.a - 2000",
        "l.a between r.a and r.a + 1 and l.k <> r.k",
        "l.a between r.a and r.a + 1 and l.k < r.k",
        "l.s >= r.s and l.s <= r.s",
    };
    for (size_t i = 0; i < 2 * JB_COUNT(conditions); i++) {
        const jb_awkward join = {"",
                                 {1300, 700},
                                 {"k:i32?:3 a:i64?:3000 x:f64?:1500 s:str?:2000"},
                                 conditions[i / 2],
                                 i % 3 ? NULL : "l.k <> 1"};
        check_both_ways(&join, (jb_query_text){.type = i % 2 ? JB_ANTI : JB_SEMI}, JB_RANGE_JOIN,
                        JB_RANGE_JOIN, cpu_backend());
    }
}

// Large enough for several morsels, so that every phase runs on several threads.
static void large_joins_on_many_threads(void **state) {
    (void)state;
    static const jb_awkward joins[] = {
        {"", {70001, 140003}, {"k:i64?:90000 p:i64:any"}, "k", NULL},
        {"", {90001, 3000}, {"k:i32:hot p:i32:any", "k:i32:900 p:i32:any"}, "k", NULL},
        {"", {200003, 900}, {"k:i64?:600 p:i32:any", "k:i64?:800 p:i32:any"}, "k", NULL},
        {"", {700, 200003}, {"k:i32?:strided p:i32:any"}, "k", NULL},
        {"",
         {70001, 70003},
         {"k:str:60000 a:i32?:2 p:i32:9"},
         "l.k = r.k and l.a <=> r.a and l.p < 8",
         NULL},
    };
    jb_pool *const pool = jb_pool_create(&machine.topology, 4, JB_PIN_NONE, &error);
    assert_ok(pool);
    for (size_t i = 0; i < 2 * JB_COUNT(joins); i++) {
        problem p = {0};
        assert_true(
            pose(&p, &joins[i / 2], i, (jb_query_text){.type = i % 2 ? JB_SEMI : JB_FULL_OUTER}));
        for (size_t j = 0; j < 6; j++)
            assert_true(check_join(&p,
                                   (jb_method){.strategy = JB_BROADCAST_HASH + j % 3,
                                               .filter = (i + j) % JB_FILTERS,
                                               .build = j / 3},
                                   (jb_backend){.pool = pool, .isa = jb_best_isa()}, NULL));
        release_problem(&p);
    }
    jb_pool_destroy(pool);
}

// A record has room for a text only if the column's longest is short, and then holds its bytes.
static void texts_of_every_length_are_compared_whole(void **state) {
    (void)state;
    enum { ROWS = 600, ROOM = JB_PADDED_TEXT + 3 };
    static char heap[ROWS][ROOM];
    for (size_t longest = 0; longest < ROOM; longest += longest < 20 || longest > 60 ? 1 : 14) {
        problem p = {0};
        assert_ok(jb_make_awkward(
            p.tables, &(jb_awkward){"", {ROWS, ROWS - 1}, {"k:i32:9 s:str:1"}, NULL, NULL}, 1,
            &error));
        uint64_t dice = longest;
        for (size_t row = 0; row < ROWS; row++) {
            memset(heap[row], 'a', ROOM);
            heap[row][roll_below(&dice, longest + 1)] = 'b';
            for (size_t side = 0; side < 2 && row < p.tables[side].rows; side++) {
                p.tables[side].columns[1].heap = heap[0];
                ((int64_t *)p.tables[side].columns[1].values)[row] =
                    jb_text_reference(row * ROOM, longest - jb_min(longest, roll_below(&dice, 2)));
            }
        }
        assert_true(pose_query(&p, (jb_query_text){.type = longest % 3 ? JB_LEFT_OUTER : JB_INNER,
                                                   .on = longest % 2 ? "s" : "k,s",
                                                   .with_keys = true}));
        for (jb_strategy strategy = JB_BROADCAST_HASH; strategy <= JB_SORT_MERGE; strategy++)
            assert_true(check_join(&p, (jb_method){.strategy = strategy}, cpu_backend(), NULL));
        release_problem(&p);
    }
}

// Keys with one and the same hash overflow any table, until it takes another seed.
static void keys_chosen_against_the_hash(void **state) {
    (void)state;
    static const uint32_t seeds[] = {JB_TABLE_SEED, JB_PARTITION_SEED, JB_PARTITION_SEED};
    for (size_t i = 0; i < JB_COUNT(seeds); i++) {
        problem p = {0};
        assert_ok(jb_make_awkward(
            p.tables, &(jb_awkward){"", {3000, 100000}, {"k:i64:any p:i64:any"}, NULL, NULL}, 1,
            &error));
        for (uint32_t row = 0; row < 2000; row++) {
            const uint64_t key = (uint64_t)row << 32 | -JB_FOLD(0, row, seeds[i]);
            assert_int_equal(jb_hash64(key, seeds[i]), 0);
            ((uint64_t *)p.tables[JB_LEFT].columns[0].values)[row] = key;
            ((uint64_t *)p.tables[JB_RIGHT].columns[0].values)[row] = key;
        }
        // With the keys in the output, the rows travel as records.
        assert_true(
            pose_query(&p, (jb_query_text){.type = JB_FULL_OUTER, .on = "k", .with_keys = i == 2}));
        assert_int_equal(p.expected.rows, 101000);
        for (size_t j = 0; j < 4; j++)
            assert_true(
                check_join(&p, (jb_method){.strategy = JB_BROADCAST_HASH + j % 2, .build = j / 2},
                           cpu_backend(), NULL));
        release_problem(&p);
    }
}

static void random_joins_on_a_device(void **state) {
    (void)state;
    const jb_tuning *const tunings[] = {&jb_cpu_tuning, &jb_gpu_tuning};
    for (size_t i = 0; i < 4; i++) {
        size_t ran[JB_JOIN_TYPES][JB_STRATEGIES] = {0};
        jb_device device;
        jb_backend backend = device_backend(&device, tunings[i % 2], i < 2 ? SIZE_MAX : 1 << 20);
        for (uint64_t seed = 0; seed < 80; seed++) {
            backend.placement = seed / JB_JOIN_TYPES % 2;
            try_problem(seed + 1000 * i, backend, ran);
        }
        jb_device_close(&device);
        assert_all_ran(ran, true);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest cpu[] = {
        cmocka_unit_test(random_joins_on_the_cpu),
        cmocka_unit_test(caches_too_small_for_more_than_two_partitions),
        cmocka_unit_test(text_keys_come_out_as_they_went_in),
        cmocka_unit_test(range_joins_that_need_one_match),
        cmocka_unit_test(large_joins_on_many_threads),
        cmocka_unit_test(texts_of_every_length_are_compared_whole),
        cmocka_unit_test(keys_chosen_against_the_hash),
    };
    const struct CMUnitTest opencl[] = {cmocka_unit_test(random_joins_on_a_device)};
    return argc > 1 && strcmp(argv[1], "opencl") == 0
               ? cmocka_run_group_tests(opencl, open_machine, close_machine)
               : cmocka_run_group_tests(cpu, open_machine, close_machine);
}
