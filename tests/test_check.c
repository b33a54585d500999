// Validation must bite: each way of spoiling a right result is caught, and shown.
#include <stdlib.h>
#include <string.h>

#include "bench/measure.h"
#include "bench/results.h"
#include "check/candidates.h"
#include "tests/support.h"

static const jb_awkward plain = {"", {500, 300}, {"k:i64:200 p:i64:any q:i64?:any"}, "k", NULL};

static int64_t *column_of(jb_chunk *chunk, size_t index) {
    return chunk->columns[index].values;
}

static void copy_row(jb_chunk *chunk, size_t to, size_t from) {
    for (size_t i = 0; i < 4; i++) {
        column_of(chunk, i)[to] = column_of(chunk, i)[from];
        if (chunk->columns[i].valid)
            chunk->columns[i].valid[to] = chunk->columns[i].valid[from];
    }
}

static void drop_a_row(jb_result *result, jb_chunk *chunk) {
    chunk->rows--;
    result->rows--;
}

static void double_a_row(jb_result *result, jb_chunk *chunk) {
    copy_row(chunk, chunk->rows++, 0);
    result->rows++;
}

static void replace_a_row_by_another(jb_result *result, jb_chunk *chunk) {
    (void)result;
    copy_row(chunk, 1, 0);
}

static void alter_one_bit(jb_result *result, jb_chunk *chunk) {
    (void)result;
    column_of(chunk, 2)[7] ^= INT64_MIN;
}

// These two leave the count and, between them, every sum as it was.
static void swap_payloads_between_rows(jb_result *result, jb_chunk *chunk) {
    (void)result;
    int64_t *const values = column_of(chunk, 2), last = values[chunk->rows - 1];
    values[chunk->rows - 1] = values[0];
    values[0] = last;
}

static void swap_payloads_within_a_row(jb_result *result, jb_chunk *chunk) {
    (void)result;
    const int64_t left = column_of(chunk, 0)[0];
    column_of(chunk, 0)[0] = column_of(chunk, 2)[0];
    column_of(chunk, 2)[0] = left;
}

static void turn_null_into_zero(jb_result *result, jb_chunk *chunk) {
    (void)result;
    uint8_t *const flag = memchr(chunk->columns[1].valid, 0, chunk->rows);
    *flag = 1;
    column_of(chunk, 1)[flag - chunk->columns[1].valid] = 0;
}

static size_t occurrences(const char *text, const char *word) {
    size_t count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

static void spoiled_rows_are_caught_and_shown(void **state) {
    (void)state;
    static const struct {
        void (*spoil)(jb_result *, jb_chunk *);
        size_t missing, extra;
    } faults[] = {{drop_a_row, 1, 0},
                  {double_a_row, 0, 1},
                  {replace_a_row_by_another, 1, 1},
                  {alter_one_bit, 1, 1},
                  {swap_payloads_between_rows, 2, 2},
                  {swap_payloads_within_a_row, 1, 1},
                  {turn_null_into_zero, 1, 1}};
    problem p = {0};
    assert_true(pose(&p, &plain, 1, (jb_query_text){.type = JB_INNER}));
    for (size_t i = 0; i < JB_COUNT(faults); i++) {
        jb_execution e = {.query = &p.query, .backend = cpu_backend()};
        assert_ok(jb_execution_complete(&e, &error));
        assert_true(
            jb_result_is_right(&p.query, &e.result, &p.expected, machine.all_cores, &error));
        faults[i].spoil(&e.result, e.result.chunks);
        assert_false(
            jb_result_is_right(&p.query, &e.result, &p.expected, machine.all_cores, &error));
        char shown[4096] = "";
        FILE *const stream = fmemopen(shown, sizeof shown, "w");
        assert_ok(
            jb_print_mismatch(stream, &p.query, &e.result, &p.expected, machine.all_cores, &error));
        fclose(stream);
        assert_int_equal(occurrences(shown, "missing 1 of ("), faults[i].missing);
        assert_int_equal(occurrences(shown, "extra   1 of ("), faults[i].extra);
        jb_execution_release(&e);
    }
    release_problem(&p);
}

static void a_wrong_sum_or_count_is_caught(void **state) {
    (void)state;
    problem p = {0};
    assert_true(
        pose(&p, &plain, 1, (jb_query_text){.type = JB_FULL_OUTER, .output = JB_OUTPUT_SUM}));
    jb_execution e = {.query = &p.query, .backend = cpu_backend()};
    assert_ok(jb_execution_complete(&e, &error));
    for (size_t i = 0; i <= p.query.column_count; i++) {
        atomic_uint_least64_t *const total = i ? &e.result.sums[i - 1] : &e.result.rows;
        assert_true(
            jb_result_is_right(&p.query, &e.result, &p.expected, machine.all_cores, &error));
        ++*total;
        assert_false(
            jb_result_is_right(&p.query, &e.result, &p.expected, machine.all_cores, &error));
        --*total;
    }
    jb_execution_release(&e);
    release_problem(&p);
}

static void a_wrong_case_gets_no_time(void **state) {
    (void)state;
    problem p = {0};
    jb_case c;
    assert_true(pose(&p, &plain, 1, (jb_query_text){.type = JB_INNER}));
    assert_ok(jb_single_case(&c, &(jb_grid){0}, "", &error));
    ((int64_t *)p.tables[JB_LEFT].columns[1].values)[0]++; // behind the reference's back
    ((int64_t *)p.tables[JB_LEFT].columns[0].values)[0] =
        jb_integer_at(p.tables[JB_RIGHT].columns, 0);
    jb_execution e = {.query = &p.query, .backend = cpu_backend()};
    jb_measurement m = {.of = &c};
    assert_ok(jb_measure(&m, &machine, &e, &p.expected, &(jb_repeating){.repetitions = 3}, &error));
    assert_int_equal(m.verdict, JB_WRONG);

    json_t *const context = json_object(), *const results = jb_results_new(context, &error);
    assert_ok(jb_results_add(results, &m, &(jb_group){NULL, &p.query, &p.expected, &m, 1}, &error));
    const json_t *const rows = json_object_get(results, "benchmarks"), *const row =
                                                                           json_array_get(rows, 0);
    assert_int_equal(json_array_size(rows), 1);
    assert_true(json_is_false(json_object_get(row, "validated")));
    assert_true(json_number_value(json_object_get(row, "real_time")) == 0);
    json_decref(results);
    json_decref(context);
    jb_measurement_release(&m);
    jb_execution_release(&e);
    release_problem(&p);
}

static void the_indexed_reference_is_the_double_loop(void **state) {
    (void)state;
    size_t compared = 0;
    for (size_t i = 0; i < jb_awkward_count * JB_JOIN_TYPES; i++) {
        jb_awkward join = jb_awkward_joins[i / JB_JOIN_TYPES];
        join.rows[0] = jb_min(join.rows[0], 150);
        join.rows[1] = jb_min(join.rows[1], 150);
        problem p = {0};
        jb_digest looped = {0};
        if (pose(&p, &join, i,
                 (jb_query_text){.type = i % JB_JOIN_TYPES, .output = JB_OUTPUT_PAIRS})) {
            assert_ok(jb_digest_reference(&looped, &p.query, false, UINT64_MAX, machine.all_cores,
                                          &error));
            assert_true(jb_digests_agree(&p.query, &looped, &p.expected));
            compared++;
        }
        jb_digest_release(&looped);
        release_problem(&p);
    }
    assert_true(compared > 6 * jb_awkward_count);
}

static void a_band_is_searched_within_each_key(void **state) {
    (void)state;
    static const char *const bands[] = {"l.k = r.k and r.t between l.t - 9 and l.t",
                                        "l.k <=> r.k and l.x < r.x + 4.5 and l.x > r.x",
                                        "l.k = r.k and l.s <= r.s and l.s >= r.s",
                                        "l.t between r.t - 2 and r.t + 2"};
    for (size_t i = 0; i < JB_COUNT(bands); i++) {
        const jb_awkward join = {
            "", {JB_VIEW_ROWS, 3000}, {"k:i32?:3 t:i64?:900 x:f64:900 s:str?:900"}, bands[i], NULL};
        problem p = {0};
        jb_digest looped = {0};
        assert_true(pose(&p, &join, 1, (jb_query_text){.type = JB_INNER}));
        assert_ok(
            jb_digest_reference(&looped, &p.query, false, UINT64_MAX, machine.all_cores, &error));
        assert_true(looped.rows && jb_digests_agree(&p.query, &looped, &p.expected));

        jb_candidates candidates = {0};
        jb_span spans[JB_VIEW_ROWS];
        assert_ok(jb_candidates_init(&candidates, &p.query, true, machine.all_cores, &error));
        jb_candidates_of(&candidates, 0, JB_VIEW_ROWS, spans);
        size_t tried = 0;
        for (size_t row = 0; row < JB_VIEW_ROWS; row++)
            tried += spans[row].end - spans[row].begin;
        assert_in_range(tried, looped.rows, looped.rows + 4 * JB_VIEW_ROWS);
        jb_arena_release(&candidates.arena);
        jb_digest_release(&looped);
        release_problem(&p);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spoiled_rows_are_caught_and_shown),
        cmocka_unit_test(a_wrong_sum_or_count_is_caught),
        cmocka_unit_test(a_wrong_case_gets_no_time),
        cmocka_unit_test(the_indexed_reference_is_the_double_loop),
        cmocka_unit_test(a_band_is_searched_within_each_key),
    };
    return cmocka_run_group_tests(tests, open_machine, close_machine);
}
