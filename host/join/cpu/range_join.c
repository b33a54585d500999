// A join on inequalities that need not compare every pair. The build side is sorted by the words
// of one test, so each probe row finds by binary search the stretch that lies in its interval.
//
// The other tests shorten that stretch through their running extremes: no row before the first
// whose running maximum reaches the interval can lie in it, and likewise from the other end. For
// build rows that are short intervals themselves, little else is left.
//
// With an equality too, the rows are sorted by its key first, and all this happens within each key.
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
    bool keyed; // the first test is on the key words
    size_t sorted_test;
    // For each test: the largest word up to each row, and the smallest from it on.
    jb_directory rising[JB_LOOP_TERMS + 1], falling[JB_LOOP_TERMS + 1];
    atomic_size_t *reach; // for each row: the furthest end of a stretch that begins there
} sorted_loop;

static int64_t word_of(const jb_test *test, size_t row) {
    return jb_array_at((jb_array){test->words, test->kernels->width}, row);
}

static void set_word(const jb_test *test, void *words, size_t row, int64_t word) {
    if (test->kernels->width == 4)
        ((int32_t *)words)[row] = (int32_t)word;
    else
        ((int64_t *)words)[row] = word;
}

// How many ends the test's interval has. One that wraps around, for `<>`, has none to search for.
static int ends_of(const sorted_loop *s, size_t t) {
    const jb_test *const test = &s->loop.tests.tests[t];
    unsigned ends = test->term_count ? 0 : JB_BOTH_ENDS;
    for (size_t i = 0; i < test->term_count; i++)
        ends |= jb_ends_of(test->terms[i], s->loop.job->build);
    return __builtin_popcount(ends);
}

typedef struct {
    int64_t word, place;
} tuple;

// Sorts tuples that are in the order of their keys by the words of a test, within each key.
static void sort_within_keys(const jb_job *job, const jb_test *test, tuple *tuples, size_t count) {
    uint32_t counters[JB_SORT_COUNTERS];
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (const int64_t key = tuples[first].word; end < count && tuples[end].word == key; end++)
            tuples[end].word = word_of(test, (size_t)tuples[end].place);
        job->wide->sort(tuples + first, tuples + count, end - first, counters);
    }
}

// Puts the rows in order, leaving out those with a NULL.
static bool sort_rows(sorted_loop *s) {
    jb_loop *const l = &s->loop;
    jb_job *const job = l->job;
    const size_t rows = l->rows;
    tuple *const tuples = jb_job_allocate(job, 2 * rows * sizeof *tuples);
    uint32_t *const row_numbers = jb_job_allocate(job, rows * sizeof *row_numbers);
    char *const carried = jb_job_reserve(job, &(jb_buffer){0}, rows);
    JB_TRY(tuples && row_numbers && carried);
    size_t count = 0;
    for (size_t place = 0; place < rows; place++) {
        tuples[count] = (tuple){s->keyed ? word_of(l->tests.tests, place) : 0, (int64_t)place};
        count += l->present[place / JB_BATCH].bits[place % JB_BATCH / 64] >> place % 64 & 1;
    }
    uint32_t counters[JB_SORT_COUNTERS];
    job->wide->sort(tuples, tuples + count, count, counters);
    sort_within_keys(job, &l->tests.tests[s->sorted_test], tuples, count);
    for (size_t i = 0; i < count; i++)
        row_numbers[i] = (uint32_t)tuples[i].place;
    job->kernels->gather(carried, l->carried, job->kernels->width, row_numbers, count);
    for (size_t i = 0; i < count; i++)
        row_numbers[i] = l->row_numbers[row_numbers[i]];
    l->rows = count;
    l->row_numbers = row_numbers;
    l->carried = carried;
    jb_store_loop_words(l);
    return true;
}

static bool same_key(const sorted_loop *s, size_t row, size_t other) {
    return !s->keyed || word_of(s->loop.tests.tests, row) == word_of(s->loop.tests.tests, other);
}

static void run_extremes(const sorted_loop *s, const jb_test *test, void *rising, void *falling) {
    jb_range seen = JB_NO_RANGE;
    for (size_t up = 0, down = s->loop.rows - 1; up < s->loop.rows; up++, down--) {
        seen.high = up && same_key(s, up, up - 1) ? seen.high : INT64_MIN;
        seen.low = up && same_key(s, down, down + 1) ? seen.low : INT64_MAX;
        seen = jb_range_union(seen, (jb_range){word_of(test, down), word_of(test, up)});
        set_word(test, rising, up, seen.high);
        set_word(test, falling, down, seen.low);
    }
}

static bool is_sorted_by(const sorted_loop *s, size_t t) {
    return t == s->sorted_test || (s->keyed && t == 0);
}

// Only words that ascend over all the rows get a directory.
static bool prepare_search(sorted_loop *s, size_t t) {
    jb_job *const job = s->loop.job;
    const jb_test *const test = &s->loop.tests.tests[t];
    const size_t rows = s->loop.rows;
    void *rising = test->words, *falling = test->words;
    if (!is_sorted_by(s, t)) {
        JB_TRY((rising = jb_job_allocate(job, rows * test->kernels->width)) &&
               (falling = jb_job_allocate(job, rows * test->kernels->width)));
        run_extremes(s, test, rising, falling);
    }
    s->rising[t] = (jb_directory){.kernels = test->kernels, .words = rising};
    JB_TRY((s->keyed && t > 0) ||
           jb_make_directory(job, &s->rising[t], test->kernels, rising, rows));
    s->falling[t] = s->rising[t];
    s->falling[t].words = falling;
    return s->keyed || falling == rising ||
           jb_make_directory(job, &s->falling[t], test->kernels, falling, rows);
}

typedef struct {
    uint32_t begin[JB_BATCH], end[JB_BATCH];
} stretches;

// With no directory, each value is looked for within its stretch.
static void search(const jb_directory *in, const stretches *found, const int64_t *values,
                   size_t count, uint32_t *places) {
    if (in->starts)
        jb_count_below(in, values, count, places);
    for (size_t i = 0; !in->starts && i < count; i++) {
        places[i] = found->begin[i];
        in->kernels->count_below(&places[i], in->words,
                                 jb_max(found->end[i], places[i]) - places[i], &values[i], 1);
    }
}

static void shorten(stretches *found, const sorted_loop *s, size_t t, const jb_intervals *intervals,
                    size_t count) {
    uint32_t places[JB_BATCH];
    int64_t high[JB_BATCH], beyond[JB_BATCH] = {0};
    search(&s->rising[t], found, intervals->low[t], count, places);
    for (size_t i = 0; i < count; i++) {
        found->begin[i] = (uint32_t)jb_max(found->begin[i], places[i]);
        high[i] = (int64_t)((uint64_t)intervals->low[t][i] + intervals->span[t][i]);
        beyond[i] = high[i] + (high[i] < INT64_MAX);
    }
    search(&s->falling[t], found, beyond, count, places);
    for (size_t i = 0; i < count; i++)
        if (high[i] < INT64_MAX)
            found->end[i] = (uint32_t)jb_min(found->end[i], places[i]);
}

static void pair_long_stretch(jb_worker *worker, const jb_loop *l, const jb_intervals *intervals,
                              size_t row, const void *probe_word, size_t begin, size_t end) {
    const jb_job *const job = l->job;
    const bool settles = jb_one_match_settles(job, job->probe);
    for (size_t first = begin - begin % JB_BATCH; first < end && !jb_failed(job->error);
         first += l->block_rows) {
        if (settles && jb_is_matched(job->row_marks[job->probe], jb_number_at(job, probe_word, 0)))
            return;
        jb_loop_block block;
        jb_open_block(&block, l, first, end);
        jb_pair_row(worker, l, &block, intervals, row, probe_word);
    }
}

// Whether every row of a stretch passes the test.
static bool search_decides(const sorted_loop *s, size_t t) {
    return is_sorted_by(s, t) && ends_of(s, t);
}

// If build rows need only one match each, and the search alone tells, no pair is made.
static bool prepare_reach(sorted_loop *s) {
    jb_job *const job = s->loop.job;
    bool decided = jb_one_match_settles(job, job->build) && !job->terms.residual.count;
    for (size_t t = 0; t < s->loop.tests.count; t++)
        decided &= search_decides(s, t);
    return !decided || (s->reach = jb_allocate_zeroed(&job->arena, s->loop.rows * sizeof *s->reach,
                                                      job->error));
}

static void note_reach(const sorted_loop *s, const stretches *found,
                       const jb_intervals *intervals) {
    JB_FOR_EACH_ROW (row, &intervals->possible)
        if (found->begin[row] < found->end[row])
            jb_atomic_max(&s->reach[found->begin[row]], found->end[row]);
}

static void mark_reached(const sorted_loop *s) {
    const jb_loop *const l = &s->loop;
    for (size_t place = 0, end = 0; place < l->rows; place++)
        if (place < (end = jb_max(end, s->reach[place])))
            l->job->row_marks[l->job->build][l->row_numbers[place]] = JB_MARK_MATCHED;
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
        if (search_decides(s, t))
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
        if (ends_of(s, t))
            shorten(&found, s, t, &intervals, batch->count);
    if (s->reach) {
        note_reach(s, &found, &intervals);
        return;
    }
    const bool settles = jb_one_match_settles(job, job->probe);
    jb_mask long_ones = {{0}};
    candidates c;
    c.count = 0;
    JB_FOR_EACH_ROW (row, &intervals.possible) {
        const size_t begin = found.begin[row];
        size_t length = jb_max(found.end[row], begin) - begin;
        if (length >= LONG_STRETCH) {
            long_ones.bits[row / 64] |= UINT64_C(1) << row % 64;
            length = settles; // where one match is enough, the first row usually is one
        }
        if (c.count + length > JB_BATCH)
            emit_candidates(worker, s, batch, &intervals, &c);
        for (uint32_t i = 0; i < LONG_STRETCH; i++) // the excess is overwritten
            c.rows[c.count + i] = (uint32_t)row, c.places[c.count + i] = (uint32_t)begin + i;
        c.count += length;
    }
    emit_candidates(worker, s, batch, &intervals, &c);
    JB_FOR_EACH_ROW (row, &long_ones)
        pair_long_stretch(worker, &s->loop, &intervals, row, jb_word_at(job, batch->carried, row),
                          found.begin[row], found.end[row]);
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
    s.keyed = job->terms.keys.count;
    for (size_t t = s.sorted_test = s.keyed; t < tests->count; t++)
        if (ends_of(&s, t) > ends_of(&s, s.sorted_test))
            s.sorted_test = t;
    if (!sort_rows(&s) || !s.loop.rows || !prepare_reach(&s))
        return;
    for (size_t t = 0; t < tests->count; t++)
        if (ends_of(&s, t) && !prepare_search(&s, t))
            return;
    jb_end_phase(job->profile, JB_PHASE_SORT);
    const size_t rows = job->inputs[job->probe].rows;
    jb_parallel(job->pool, rows,
                jb_clamp(rows / (job->threads * TASKS_PER_THREAD), 1, LARGEST_TASK_ROWS), join_rows,
                &s);
    if (s.reach)
        mark_reached(&s);
}
