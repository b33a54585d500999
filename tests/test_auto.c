// What `auto` learns from its sample, and what it then chooses on a machine with given caches.
#include <math.h>

#include "plan/cost.h"
#include "tests/support.h"

static jb_topology caches;
static jb_pool *pool;

static int open_pool(void **state) {
    if (open_machine(state))
        return 1;
    caches = machine.topology;
    caches.l1_bytes = 32 << 10;
    caches.l2_bytes = 128 << 10;
    caches.l3_bytes = 2 << 20;
    return !(pool = jb_pool_create(&caches, 2, JB_PIN_NONE, &error));
}

static int close_pool(void **state) {
    jb_pool_destroy(pool);
    return close_machine(state);
}

static const jb_workload plain = {
    .rows = {800000, 100000}, .key_columns = 1, .match = 1, .dups = 1, .payloads = 1, .seed = 1};

// With no `on`, the workload's own condition.
static void generate(problem *p, jb_workload workload, jb_join_type type, const char *on) {
    *p = (problem){0};
    assert_ok(jb_generate(p->tables, &workload, pool, &error));
    const jb_query_text text = {
        .left = &p->tables[JB_LEFT],
        .right = &p->tables[JB_RIGHT],
        .type = type,
        .on = on ? on : jb_workload_condition(&workload, &p->tables->arena, &error)};
    assert_ok(jb_query_init(&p->query, &text, &error));
}

static jb_situation assess(jb_workload workload, const char *on) {
    problem p;
    jb_situation situation;
    generate(&p, workload, JB_INNER, on);
    jb_terms terms;
    jb_place_terms(&terms, &p.query);
    assert_ok(jb_assess(&situation, &p.query, &terms, pool, jb_best_isa(), &error));
    release_problem(&p);
    return situation;
}

static jb_method choose(jb_workload workload, jb_join_type type) {
    problem p;
    jb_method method;
    generate(&p, workload, type, NULL);
    assert_ok(jb_choose(&method, NULL, &(jb_request){.any_build = true, .any_filter = true},
                        &p.query, pool, jb_best_isa(), NULL, &error));
    release_problem(&p);
    return method;
}

#define assert_about(value, truth, factor) assert_true(fabs(log((value) / (truth))) < log(factor))

static void the_sample_finds_duplicates_and_matches(void **state) {
    (void)state;
    jb_workload w = plain;
    w.dups = 8;
    w.match = 0.25;
    for (w.key_type = 0; w.key_type <= JB_KEY_STRING; w.key_type++) {
        w.key_columns = 1 + w.key_type % 2;
        const jb_situation s = assess(w, NULL);
        assert_about(s.sides[JB_RIGHT].keys, 12500, 1.5);
        assert_about(s.sides[JB_LEFT].match, 0.25, 1.7);
        assert_false(s.sides[JB_LEFT].sorted || s.sides[JB_RIGHT].sorted);
    }
    assert_about(assess(plain, NULL).sides[JB_RIGHT].keys, 100000, 1.01);
}

static void the_sample_finds_skew_order_and_one_sided_terms(void **state) {
    (void)state;
    jb_workload w = plain;
    assert_true(assess(w, NULL).sides[JB_LEFT].cold > 0.9);
    w.zipf[JB_LEFT] = 1.5;
    assert_true(assess(w, NULL).sides[JB_LEFT].cold < 0.15);
    w.sorted = true;
    w.nulls = 0.5;
    const jb_situation s = assess(w, "l.key = r.key and r.payload > 0");
    assert_about(s.sides[JB_LEFT].rows, 400000, 1.2);
    assert_about(s.sides[JB_RIGHT].rows, 25000, 1.2);
    w.nulls = 0;
    assert_true(assess(w, NULL).sides[JB_RIGHT].sorted);
}

static void the_choice_follows_the_data(void **state) {
    (void)state;
    jb_workload w = plain;
    jb_method m = choose(w, JB_INNER);
    assert_true(m.strategy == JB_SHUFFLE_HASH && m.build == JB_RIGHT && m.filter == JB_FILTER_NONE);
    w.keys = JB_KEYS_DENSE; // a bitmap of them fits the cache
    assert_int_equal(choose(w, JB_SEMI).strategy, JB_BROADCAST_HASH);
    w.condition = JB_ON_BAND;
    assert_int_equal(choose(w, JB_INNER).strategy, JB_RANGE_JOIN);
    w.rows[JB_LEFT] = 5000; // a semi join may sort its own side
    assert_int_equal(choose(w, JB_SEMI).build, JB_LEFT);
    w.rows[JB_LEFT] = plain.rows[JB_LEFT];
    w.condition = JB_ON_RESIDUAL;
    w.dups = 5000;
    assert_int_equal(choose(w, JB_INNER).strategy, JB_RANGE_JOIN);
    w.condition = JB_ON_BAND;
    w.dups = 1;
    w.rows[JB_RIGHT] = 10;
    assert_int_equal(choose(w, JB_INNER).strategy, JB_NESTED_LOOP);
    w = plain;
    w.sorted = true;
    assert_int_equal(choose(w, JB_INNER).strategy, JB_SORT_MERGE);
    w = plain;
    w.match = 0.01;
    assert_int_equal(choose(w, JB_INNER).filter, JB_FILTER_BLOOM);
    w = plain;
    w.rows[JB_LEFT] = 1000;
    m = choose(w, JB_INNER);
    assert_true(m.strategy == JB_BROADCAST_HASH && m.build == JB_LEFT);
}

static void a_filter_on_trial_is_dropped_if_most_rows_pass(void **state) {
    (void)state;
    for (size_t keys = 500; keys <= 50000; keys *= 100) {
        problem p = {0};
        jb_profile profile;
        const jb_awkward join = {
            "", {9000, 3000}, {keys == 500 ? "k:i64:500" : "k:i64:50000", "k:i64:500"}, "k", NULL};
        assert_true(pose(&p, &join, 1, (jb_query_text){.type = JB_LEFT_OUTER}));
        assert_true(check_join(&p,
                               (jb_method){.strategy = JB_SHUFFLE_HASH,
                                           .filter = JB_FILTER_BLOOM,
                                           .build = JB_RIGHT,
                                           .filter_on_trial = true},
                               cpu_backend(), &profile));
        assert_int_equal(profile.filter_dropped, keys == 500);
        assert_int_equal(profile.pruned_rows > 8000, keys != 500);
        release_problem(&p);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sample_finds_duplicates_and_matches),
        cmocka_unit_test(the_sample_finds_skew_order_and_one_sided_terms),
        cmocka_unit_test(the_choice_follows_the_data),
        cmocka_unit_test(a_filter_on_trial_is_dropped_if_most_rows_pass),
    };
    return cmocka_run_group_tests(tests, open_pool, close_pool);
}
