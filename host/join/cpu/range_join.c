// A join on inequalities that need not compare every pair. The build side is sorted by the words
// of one test, so each probe row finds by binary search the stretch that lies in its interval.
//
// The other tests shorten that stretch through their running extremes: no row before the first
// whose running maximum reaches the interval can lie in it, and likewise from the other end. For
// build rows that are short intervals themselves, little else is left.
#include <string.h>

#include "join/cpu/emit.h"
#include "join/cpu/loop.h"
#include "join/cpu/search.h"
#include "kernels/cpu/mask.h"

enum {
    // From this length on, a stretch is tested in vectors.
    LONG_STRETCH = 32,
    TASKS_PER_THREAD = 16,
    LARGEST_TASK_ROWS = 4096,
};

typedef struct {
    jb_loop loop;
    size_t sorted_test;
    // For each test: the largest word up to each row, and the smallest from it on.
    jb_directory rising[JB_LOOP_TERMS + 1], falling[JB_LOOP_TERMS + 1];
} sorted_loop;

static int64_t word_of(const jb_test *test, size_t row) {
    return jb_signed_word(test->kernels, test->words, row);
}

static void set_word(const jb_test *test, void *words, size_t row, int64_t word) {
    if (test->kernels->width == 4)
        ((int32_t *)words)[row] = (int32_t)word;
    else
        ((int64_t *)words)[row] = word;
}

// How many ends the test's interval has. One that wraps around, for `<>`, has none to search for.
static size_t ends_of(const jb_test *test) {
    return !test->term_count                    ? 2
           : test->terms[0]->op == JB_NOT_EQUAL ? 0
                                                : jb_min(test->term_count, 2);
}

// Puts the rows in the order of one test's words, leaving out those with a NULL.
static bool sort_rows(jb_loop *l, const jb_test *test) {
    jb_job *const job = l->job;
    const size_t rows = l->rows, width = job->kernels->width;
    struct {
        int64_t word, place;
    } *const tuples = jb_job_allocate(job, 2 * rows * sizeof *tuples);
    uint32_t *const row_numbers = jb_job_allocate(job, rows * sizeof *row_numbers);
    char *const carried = jb_job_reserve(job, &(jb_buffer){0}, rows);
    JB_TRY(tuples && row_numbers && carried);
    size_t count = 0;
    for (size_t place = 0; place < rows; place++) {
        tuples[count].word = word_of(test, place);
        tuples[count].place = (int64_t)place;
        count += l->present[place / JB_BATCH].bits[place % JB_BATCH / 64] >> place % 64 & 1;
    }
    uint32_t counters[JB_SORT_COUNTERS];
    job->wide->sort(tuples, tuples + rows, count, counters);
    for (size_t i = 0; i < count; i++)
        row_numbers[i] = (uint32_t)tuples[i].place;
    job->kernels->gather(carried, l->carried, width, row_numbers, count);
    for (size_t i = 0; i < count; i++)
        row_numbers[i] = l->row_numbers[row_numbers[i]];
    l->rows = count;
    l->row_numbers = row_numbers;
    l->carried = carried;
    jb_store_loop_words(l);
    return true;
}

static bool find_extremes(sorted_loop *s, size_t t) {
    const jb_test *const test = &s->loop.tests.tests[t];
    const size_t rows = s->loop.rows;
    jb_job *const job = s->loop.job;
    if (!ends_of(test))
        return true;
    if (t == s->sorted_test) {
        JB_TRY(jb_make_directory(job, &s->rising[t], test->kernels, test->words, rows));
        s->falling[t] = s->rising[t];
        return true;
    }
    void *const rising = jb_job_allocate(job, rows * test->kernels->width);
    void *const falling = jb_job_allocate(job, rows * test->kernels->width);
    JB_TRY(rising && falling);
    jb_range seen = JB_NO_RANGE;
    for (size_t row = 0; row < rows; row++) {
        seen = jb_range_union(seen, (jb_range){word_of(test, rows - 1 - row), word_of(test, row)});
        set_word(test, rising, row, seen.high);
        set_word(test, falling, rows - 1 - row, seen.low);
    }
    return jb_make_directory(job, &s->rising[t], test->kernels, rising, rows) &&
           jb_make_directory(job, &s->falling[t], test->kernels, falling, rows);
}

typedef struct {
    uint32_t begin[JB_BATCH], end[JB_BATCH];
} stretches;

static void shorten(stretches *found, const sorted_loop *s, size_t t, const jb_intervals *intervals,
                    size_t count) {
    uint32_t places[JB_BATCH];
    int64_t high[JB_BATCH], beyond[JB_BATCH] = {0};
    jb_count_below(&s->rising[t], intervals->low[t], count, places);
    for (size_t i = 0; i < count; i++) {
        found->begin[i] = (uint32_t)jb_max(found->begin[i], places[i]);
        high[i] = (int64_t)((uint64_t)intervals->low[t][i] + intervals->span[t][i]);
        beyond[i] = high[i] + (high[i] < INT64_MAX);
    }
    jb_count_below(&s->falling[t], beyond, count, places);
    for (size_t i = 0; i < count; i++)
        if (high[i] < INT64_MAX)
            found->end[i] = (uint32_t)jb_min(found->end[i], places[i]);
}

static void pair_long_stretch(jb_worker *worker, const jb_loop *l, const jb_intervals *intervals,
                              size_t row, const void *probe_word, size_t begin, size_t end) {
    const jb_job *const job = l->job;
    for (size_t first = begin - begin % JB_BATCH; first < end; first += l->block_rows) {
        jb_loop_block block;
        jb_open_block(&block, l, first, end);
        if (jb_pair_row(worker, l, &block, intervals, row, probe_word) &&
            jb_one_match_settles(job, job->probe) &&
            jb_is_matched(job->row_marks[job->probe], jb_number_at(job, probe_word, 0)))
            return;
    }
}

// Pairs from short stretches: each one's row of the batch, and its place among the build rows.
typedef struct {
    size_t count;
    uint32_t rows[JB_BATCH + LONG_STRETCH], places[JB_BATCH + LONG_STRETCH];
} candidates;

static void emit_candidates(jb_worker *worker, const sorted_loop *s, const jb_batch *batch,
                            const jb_intervals *intervals, candidates *c) {
    const jb_kernels *const kernels = s->loop.job->kernels;
    for (size_t t = 0; t < s->loop.tests.count; t++) {
        const jb_test *const test = &s->loop.tests.tests[t];
        const uint64_t all = test->kernels->width == 4 ? UINT32_MAX : UINT64_MAX;
        if (t == s->sorted_test && ends_of(test))
            continue;
        size_t kept = 0;
        for (size_t i = 0; i < c->count; i++) {
            const uint32_t row = c->rows[kept] = c->rows[i], place = c->places[kept] = c->places[i];
            kept += (((uint64_t)word_of(test, place) - (uint64_t)intervals->low[t][row]) & all) <=
                    intervals->span[t][row];
        }
        c->count = kept;
    }
    jb_words probe, build;
    kernels->gather(&probe, batch->carried, kernels->width, c->rows, c->count);
    kernels->gather(&build, s->loop.carried, kernels->width, c->places, c->count);
    if (c->count)
        jb_emit_pairs(worker, &probe, &build, c->count);
    c->count = 0;
}

static void join_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    const sorted_loop *const s = context;
    const jb_job *const job = s->loop.job;
    uint32_t rows[JB_BATCH];
    jb_intervals intervals;
    stretches found;
    job->kernels->narrow(rows, batch->keys, batch->count);
    jb_make_intervals(job, &s->loop.tests, rows, batch->count, &intervals);
    for (size_t i = 0; i < JB_BATCH; i++)
        found.begin[i] = 0, found.end[i] = (uint32_t)s->loop.rows;
    for (size_t t = 0; t < s->loop.tests.count; t++)
        if (ends_of(&s->loop.tests.tests[t]))
            shorten(&found, s, t, &intervals, batch->count);
    candidates c;
    c.count = 0;
    JB_FOR_EACH_ROW (row, &intervals.possible) {
        const size_t begin = found.begin[row], length = jb_max(found.end[row], begin) - begin;
        if (length >= LONG_STRETCH) {
            pair_long_stretch(worker, &s->loop, &intervals, row,
                              jb_word_at(job, batch->carried, row), begin, begin + length);
            continue;
        }
        if (c.count + length > JB_BATCH)
            emit_candidates(worker, s, batch, &intervals, &c);
        for (uint32_t i = 0; i < LONG_STRETCH; i++) // the excess is overwritten
            c.rows[c.count + i] = (uint32_t)row, c.places[c.count + i] = (uint32_t)begin + i;
        c.count += length;
    }
    emit_candidates(worker, s, batch, &intervals, &c);
}

static void join_rows(void *context, size_t begin, size_t end, size_t worker) {
    const sorted_loop *const s = context;
    jb_job *const job = s->loop.job;
    const jb_piece rows = {.input = &job->inputs[job->probe], .first = begin, .rows = end - begin};
    if (!jb_failed(job->error))
        jb_read(&job->workers[worker], rows, join_batch, context);
}

void jb_range_join(jb_job *job) {
    sorted_loop s = {.loop = {.job = job}};
    const jb_tests *const tests = &s.loop.tests;
    if (!jb_lay_out_loop(&s.loop))
        return;
    for (size_t t = 0; t < tests->count; t++)
        if (ends_of(&tests->tests[t]) > ends_of(&tests->tests[s.sorted_test]))
            s.sorted_test = t;
    if ((tests->count && !sort_rows(&s.loop, &tests->tests[s.sorted_test])) || !s.loop.rows)
        return;
    for (size_t t = 0; t < tests->count; t++)
        if (!find_extremes(&s, t))
            return;
    jb_end_phase(job->profile, JB_PHASE_SORT);
    const size_t rows = job->inputs[job->probe].rows;
    jb_parallel(job->pool, rows,
                jb_clamp(rows / (job->threads * TASKS_PER_THREAD), 1, LARGEST_TASK_ROWS), join_rows,
                &s);
}
