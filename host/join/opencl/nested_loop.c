// Nested-loop, cartesian and range; see kernels/opencl/loop.cl. Tuples carry row numbers.
// Nested-loop gives each work-item the whole build side if that keeps the device busy; cartesian
// always divides it. Range sorts both sides by one test, so that a tile of probe rows need meet
// only a span of the build side.
#include "join/opencl/job.h"

// Work-groups for each compute unit that keep it busy, and the build rows in a cartesian tile.
enum { GROUPS_PER_UNIT = 16, TILE_BUILD_ROWS = 1 << 14 };

// The test of each loop term, after that of the key words if there are any. Returns how many tests.
static size_t number_tests(const jb_cl_job *job, size_t test_of[JB_MAX_TERMS]) {
    const jb_term *const terms = job->loop_terms.terms;
    size_t tests = job->terms.keys.count > 0;
    for (size_t i = 0; i < job->loop_terms.count; i++) {
        size_t mate = 0;
        while (mate < i && !jb_share_an_interval(&terms[mate], &terms[i], job->build))
            mate++;
        test_of[i] = mate < i ? test_of[mate] : tests++;
    }
    return tests;
}

void jb_cl_take_loop_terms(jb_cl_job *job) {
    jb_condition *const residual = &job->terms.residual, *const taken = &job->loop_terms;
    size_t left = 0, test_of[JB_MAX_TERMS];
    for (size_t i = 0; i < residual->count; i++) {
        const jb_term term = taken->terms[taken->count++] = residual->terms[i];
        if (term.domain == JB_TEXT || jb_term_is_key(&term) ||
            number_tests(job, test_of) > JB_DEVICE_TESTS) {
            taken->count--;
            residual->terms[left++] = term;
        }
    }
    residual->count = left;
}

typedef struct {
    jb_cl_tuples build, probe;
    size_t tests, made; // `made` has a bit for each test that has its words
    size_t inverted;    // and this for each that wants the words outside its intervals
    size_t sorted;      // the test that orders both sides, or JB_DEVICE_TESTS
    jb_mem words, bounds;
} loop;

static void make_words(jb_cl *cl, jb_cl_operand operand, size_t count, jb_mem words, size_t first) {
    jb_cl_add_part(cl, count, operand, (struct jb_cl_part){0, UINT64_MAX, 1}, true, words, first);
}

// Sorts by the term's operand, or with no term by the key words.
static jb_cl_tuples sort_side(jb_cl_job *job, jb_cl_tuples tuples, jb_side side,
                              const jb_term *term) {
    // Without an equality the keys are a spare copy of the row numbers.
    const jb_cl_rows rows = jb_cl_singles(side, tuples.carried, tuples.count);
    if (term)
        make_words(&job->cl, jb_cl_operand_of(job, term, side, &rows), tuples.count, tuples.keys,
                   0);
    return jb_cl_sort(&job->cl, tuples);
}

// Sorts by the keys, or else by an interval, and by one that is closed at both ends if there is
// one.
static void sort_sides(jb_cl_job *job, loop *l) {
    size_t test_of[JB_MAX_TERMS] = {0};
    unsigned ends[JB_DEVICE_TESTS] = {0};
    number_tests(job, test_of);
    const jb_term *term = NULL;
    for (size_t i = 0; !job->terms.keys.count && i < job->loop_terms.count; i++) {
        ends[test_of[i]] |= jb_ends_of(&job->loop_terms.terms[i], job->build);
        if (term ? ends[test_of[i]] == JB_BOTH_ENDS : ends[test_of[i]])
            term = &job->loop_terms.terms[i];
    }
    if (!term && !job->terms.keys.count)
        return;
    l->sorted = term ? test_of[term - job->loop_terms.terms] : 0;
    job->cl.phase = JB_PHASE_SORT;
    l->build = sort_side(job, l->build, job->build, term);
    l->probe = sort_side(job, l->probe, job->probe, term);
}

// Adds `build operand  op  probe operand + shift` to a test.
static void add_comparison(jb_cl *cl, loop *l, size_t test, jb_cl_operand build,
                           jb_cl_operand probe, jb_bound bound) {
    bool first = !(l->made >> test & 1);
    if (first)
        make_words(cl, build, l->build.count, l->words, test * l->build.count);
    l->made |= 1 << test;
    l->inverted |= (size_t)(bound.op == JB_NOT_EQUAL) << test;
    for (size_t is_high = 0; is_high < 2; is_high++) {
        const jb_operator op = is_high ? jb_mirror(bound.op) : bound.op;
        if (op == JB_LESS || op == JB_LESS_EQUAL)
            continue;
        const __int128 shift = bound.shift + (op != JB_GREATER ? 0 : is_high ? -1 : 1);
        JB_LAUNCH(cl, "tighten", l->probe.count, OPERAND(probe), LONG(shift >> 64), LONG(shift),
                  UINT(is_high), UINT(first), MEM(l->bounds), LONG(test * l->probe.count));
        first = false;
    }
}

static jb_cl_operand key_operand(const jb_cl *cl, jb_mem keys) {
    return (jb_cl_operand){{MEM(keys), MEM(NULL), MEM(NULL),
                            UINT(cl->width == 4 ? JB_FROM_INT32 : JB_FROM_INT64), UINT(false),
                            LONG(0)}};
}

static void make_tests(jb_cl_job *job, loop *l) {
    jb_cl *const cl = &job->cl;
    size_t test_of[JB_MAX_TERMS] = {0};
    l->tests = number_tests(job, test_of);
    l->words = jb_cl_words(cl, l->tests * l->build.count);
    l->bounds = jb_cl_buffer(cl, l->tests * l->probe.count * 2 * sizeof(cl_long));
    if (job->terms.keys.count)
        add_comparison(cl, l, 0, key_operand(cl, l->build.keys), key_operand(cl, l->probe.keys),
                       (jb_bound){JB_EQUAL, 0});
    jb_cl_rows rows = {0};
    rows.lists[job->build] = l->build.carried;
    rows.lists[job->probe] = l->probe.carried;
    for (size_t i = 0; i < job->loop_terms.count; i++) {
        const jb_term *const term = &job->loop_terms.terms[i];
        add_comparison(cl, l, test_of[i], jb_cl_operand_of(job, term, job->build, &rows),
                       jb_cl_operand_of(job, term, job->probe, &rows),
                       jb_bound_of(term, job->build));
    }
}

// With nothing to test, the build side is one run that every probe row hits.
static void emit_product(jb_cl_job *job, const loop *l) {
    jb_cl *const cl = &job->cl;
    const cl_ulong starts[] = {0, l->build.count};
    jb_mem slots = jb_cl_filled(cl, l->probe.count * cl->width, 0);
    jb_cl_emit_runs(job, (jb_cl_expansion){.hits = {slots, l->probe.carried, l->probe.count},
                                           .starts = jb_cl_upload(cl, starts, sizeof starts),
                                           .runs = l->build.carried});
}

static size_t chunk_rows_for(const jb_cl_job *job, const loop *l, size_t tiles) {
    const jb_cl *const cl = &job->cl;
    size_t chunks = jb_divide_up(cl->device->info.compute_units * GROUPS_PER_UNIT, tiles);
    if (job->method.strategy == JB_CARTESIAN)
        chunks = jb_max(chunks, l->build.count / TILE_BUILD_ROWS);
    // Each chunk has a count for every probe row.
    chunks = jb_clamp(job->output_rows / 4 / l->probe.count, 1, chunks);
    return jb_round_up(jb_divide_up(l->build.count, chunks), cl->tuning->loop_stage);
}

// For each tile of probe rows, the build rows that it can match; none if it can match any.
static jb_mem find_spans(jb_cl *cl, const loop *l, size_t tiles) {
    if (l->sorted == JB_DEVICE_TESTS)
        return NULL;
    jb_mem spans = jb_cl_buffer(cl, tiles * sizeof(cl_uint2));
    JB_LAUNCH_GROUPS(cl, "find_spans", jb_divide_up(tiles, cl->tuning->group), UINT(l->probe.count),
                     MEM(l->bounds), UINT(l->build.count), MEM(l->words), UINT(l->sorted),
                     MEM(spans));
    return spans;
}

static void compare_all(jb_cl_job *job, const loop *l) {
    jb_cl *const cl = &job->cl;
    const size_t tiles =
        jb_divide_up(l->probe.count, (size_t)cl->tuning->group * cl->tuning->loop_items);
    const size_t chunk_rows = chunk_rows_for(job, l, tiles),
                 chunks = jb_divide_up(l->build.count, chunk_rows);
    const size_t cells = chunks * l->probe.count;
    const bool one_is_enough =
        !job->emits.pairs && job->row_marks[job->probe] && !job->terms.residual.count;
    jb_mem spans = find_spans(cl, l, tiles);
#define LOOP(...)                                                                                  \
    JB_LAUNCH_GROUPS(cl, "loop", tiles *chunks, UINT(l->probe.count), MEM(l->probe.carried),       \
                     MEM(l->bounds), UINT(l->build.count), MEM(l->build.carried), MEM(l->words),   \
                     UINT(l->tests), UINT(l->inverted), MEM(spans), UINT(chunk_rows),              \
                     UINT(one_is_enough ? 1 : UINT32_MAX), __VA_ARGS__)
    jb_mem counts = jb_cl_buffer(cl, cells * sizeof(cl_uint));
    LOOP(MEM(counts), MEM(NULL), LONG(0), LONG(0), MEM(NULL), MEM(NULL));
    jb_mem starts = jb_cl_scan(cl, counts, cells);
    const uint64_t total = jb_cl_total(cl, starts, cells);
    for (uint64_t first = 0; first < total && !jb_failed(cl->error); first += job->output_rows) {
        const size_t before = cl->device->acquisitions,
                     count = jb_min(total - first, job->output_rows);
        const jb_cl_tuples pairs = {jb_cl_words(cl, count), jb_cl_words(cl, count), count};
        LOOP(MEM(NULL), MEM(starts), LONG(first), LONG(first + count), MEM(pairs.keys),
             MEM(pairs.carried));
        jb_cl_emit_pairs(job, pairs);
        jb_device_drop_since(cl->device, before);
    }
}

void jb_cl_nested_loop(jb_cl_job *job, jb_cl_tuples build, jb_cl_tuples probe) {
    if (!build.count || !probe.count)
        return;
    loop l = {.build = build, .probe = probe, .sorted = JB_DEVICE_TESTS};
    if (job->method.strategy == JB_RANGE_JOIN)
        sort_sides(job, &l);
    job->cl.phase = JB_PHASE_BUILD;
    make_tests(job, &l);
    job->cl.phase = JB_PHASE_PROBE;
    if (l.tests)
        compare_all(job, &l);
    else
        emit_product(job, &l);
}
