// The two strategies that compare every pair. The build side is laid out in blocks that fit in L1,
// and a batch of probe rows goes past one block at a time, with the comparisons in vectors.
//
// Nested-loop gives a worker some probe rows and the whole build side, so a row that needs only one
// match can leave early. Cartesian hands out tiles: some probe rows against some blocks.
#include <string.h>

#include "join/cpu/emit.h"
#include "join/cpu/intervals.h"
#include "join/cpu/read.h"
#include "kernels/cpu/mask.h"

enum {
    LARGEST_BLOCK_ROWS = 4096,
    // A tile's build rows: with two columns of words, they stay in L2.
    TILE_BUILD_ROWS = 4 * LARGEST_BLOCK_ROWS,
    // A task takes some tens of microseconds at least, and a thread gets several.
    SMALLEST_TASK_PAIRS = 1 << 18,
    TASKS_PER_THREAD = 16,
};

typedef struct {
    jb_job *job;
    jb_tests tests;
    // The build side's active rows. A loop's "keys" are row numbers.
    atomic_size_t rows;
    uint32_t *row_numbers;
    char *carried;
    jb_mask *present; // for each batch: the rows with no NULL in a test
    size_t block_rows, task_probe_rows, task_build_rows;
} loop;

static void collect_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    loop *const l = context;
    const jb_kernels *const kernels = worker->job->kernels;
    const size_t place = atomic_fetch_add(&l->rows, batch->count);
    kernels->narrow(l->row_numbers + place, batch->keys, batch->count);
    memcpy(l->carried + place * kernels->width, batch->carried, batch->count * kernels->width);
}

static void store_words(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const loop *const l = context;
    for (size_t first = begin; first < end; first += JB_BATCH)
        l->present[first / JB_BATCH] = jb_store_test_words(
            l->job, &l->tests, l->row_numbers + first, jb_min(end - first, JB_BATCH), first);
}

static bool lay_out_build_side(loop *l) {
    jb_job *const job = l->job;
    const jb_input *const build = &job->inputs[job->build];
    l->row_numbers = jb_job_allocate(job, build->rows * sizeof *l->row_numbers);
    l->carried = jb_job_reserve(job, &(jb_buffer){0}, build->rows);
    l->present = jb_job_allocate(job, jb_divide_up(build->rows, JB_BATCH) * sizeof *l->present);
    JB_TRY(!jb_failed(job->error) && jb_plan_tests(job, &l->tests, build->rows));
    jb_read_parallel(job, jb_whole(build), collect_batch, l);
    jb_parallel(job->pool, l->rows, JB_MORSEL_ROWS, store_words, l);
    size_t row_bytes = 0;
    for (size_t t = 0; t < l->tests.count; t++)
        row_bytes += l->tests.tests[t].kernels->width;
    const size_t fitting = jb_pool_topology(job->pool)->l1_bytes / 2 / jb_max(row_bytes, 1);
    l->block_rows = jb_clamp(fitting / JB_BATCH * JB_BATCH, JB_BATCH, LARGEST_BLOCK_ROWS);
    jb_end_phase(job->profile, JB_PHASE_BUILD);
    return true;
}

// Some build rows, with a bit for each that is still of interest.
typedef struct {
    size_t first, rows, batches;
    jb_mask masks[LARGEST_BLOCK_ROWS / JB_BATCH];
} block;

// Drops the build rows that have the one match they need, and tells whether any row is left.
static bool drop_settled(const loop *l, block *b) {
    const uint8_t *const marks = l->job->row_marks[l->job->build];
    size_t left = 0;
    for (size_t batch = 0; batch < b->batches; batch++) {
        const uint32_t *const rows = l->row_numbers + b->first + batch * JB_BATCH;
        jb_mask *const mask = &b->masks[batch];
        JB_FOR_EACH_ROW (row, mask)
            mask->bits[row / 64] ^= (uint64_t)jb_is_matched(marks, rows[row]) << row % 64;
        left += jb_mask_count(mask);
    }
    return left;
}

// Pairs one probe row with the rows of a block that lie in its intervals; false if there is none.
static bool pair_row(jb_worker *worker, const loop *l, const block *b,
                     const jb_intervals *intervals, size_t row, const void *probe_word) {
    const jb_job *const job = l->job;
    jb_mask masks[JB_COUNT(b->masks)];
    memcpy(masks, b->masks, b->batches * sizeof *masks);
    for (size_t t = 0; t < l->tests.count; t++) {
        const jb_test *const test = &l->tests.tests[t];
        JB_TRY(test->kernels->within(
            (uint64_t *)masks, (const char *)test->words + b->first * test->kernels->width,
            jb_round_up(b->rows, 64), intervals->low[t][row], intervals->span[t][row]));
    }
    for (size_t batch = 0; batch < b->batches; batch++) {
        if (!jb_mask_count(&masks[batch]))
            continue;
        const size_t first = batch * JB_BATCH;
        jb_words matches;
        jb_emit_run(worker, probe_word, &matches,
                    job->kernels->compress(&matches, jb_word_at(job, l->carried, b->first + first),
                                           &masks[batch], jb_min(b->rows - first, JB_BATCH)));
        if (jb_one_match_settles(job, job->probe) &&
            jb_is_matched(job->row_marks[job->probe], jb_number_at(job, probe_word, 0)))
            break;
    }
    return true;
}

typedef struct {
    const loop *loop;
    size_t begin, end; // of the build rows
} tile;

static void loop_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    const tile *const t = context;
    const loop *const l = t->loop;
    const jb_job *const job = l->job;
    const bool probe_settles = jb_one_match_settles(job, job->probe);
    const bool build_settles = jb_one_match_settles(job, job->build);
    uint32_t rows[JB_BATCH];
    jb_intervals intervals;
    job->kernels->narrow(rows, batch->keys, batch->count);
    jb_make_intervals(job, &l->tests, rows, batch->count, &intervals);
    jb_mask *const open = &intervals.possible;
    for (size_t first = t->begin; first < t->end && jb_mask_count(open); first += l->block_rows) {
        block b = {.first = first, .rows = jb_min(t->end - first, l->block_rows)};
        b.batches = jb_divide_up(b.rows, JB_BATCH);
        memcpy(b.masks, l->present + first / JB_BATCH, b.batches * sizeof *b.masks);
        bool wanted = !build_settles || drop_settled(l, &b);
        size_t pairings = 0;
        JB_FOR_EACH_ROW (row, open) {
            if (!wanted ||
                !pair_row(worker, l, &b, &intervals, row, jb_word_at(job, batch->carried, row)))
                continue;
            if (probe_settles && jb_is_matched(job->row_marks[job->probe], rows[row]))
                open->bits[row / 64] ^= UINT64_C(1) << row % 64;
            // Looking at the marks costs as much as many rows' tests, so do it ever more rarely.
            pairings++;
            if (build_settles && (pairings & (pairings - 1)) == 0)
                wanted = drop_settled(l, &b);
        }
    }
}

static void run_tasks(void *context, size_t begin, size_t end, size_t worker) {
    const loop *const l = context;
    const jb_input *const probe = &l->job->inputs[l->job->probe];
    const size_t across = jb_divide_up(probe->rows, l->task_probe_rows);
    for (size_t task = begin; task < end && !jb_failed(l->job->error); task++) {
        const size_t first_build = task / across * l->task_build_rows;
        jb_piece rows = jb_whole(probe);
        jb_take(&rows, task % across * l->task_probe_rows);
        jb_read(&l->job->workers[worker], jb_take(&rows, l->task_probe_rows), loop_batch,
                &(tile){l, first_build, jb_min(first_build + l->task_build_rows, l->rows)});
    }
}

static void run_loop(jb_job *job, bool tiled) {
    loop l = {.job = job};
    if (!lay_out_build_side(&l) || !l.rows)
        return;
    const size_t probe_rows = job->inputs[job->probe].rows;
    const size_t fair_rows = probe_rows / (job->threads * TASKS_PER_THREAD);
    // Too few probe rows to keep every thread busy leave only the build side to divide.
    tiled |= fair_rows < JB_LINE_ROWS;
    l.task_build_rows = tiled ? jb_min(l.rows, TILE_BUILD_ROWS) : l.rows;
    l.task_probe_rows = jb_clamp(SMALLEST_TASK_PAIRS / l.task_build_rows,
                                 tiled ? JB_BATCH : jb_min(fair_rows, JB_BATCH), JB_MORSEL_ROWS);
    const size_t tasks =
        jb_divide_up(probe_rows, l.task_probe_rows) * jb_divide_up(l.rows, l.task_build_rows);
    jb_parallel(job->pool, tasks, 1, run_tasks, &l);
}

void jb_nested_loop(jb_job *job) {
    run_loop(job, false);
}

void jb_cartesian(jb_job *job) {
    run_loop(job, true);
}
