// The two strategies that compare every pair. The build side is laid out in blocks that fit in L1,
// and a batch of probe rows goes past one block at a time, with the comparisons in vectors.
//
// Nested-loop gives a worker some probe rows and the whole build side, so a row that needs only one
// match can leave early. Cartesian hands out tiles: some probe rows against some blocks.
#include "join/cpu/emit.h"
#include "join/cpu/loop.h"
#include "kernels/cpu/mask.h"

enum {
    // A tile's build rows: with two columns of words, they stay in L2.
    TILE_BUILD_ROWS = 4 * JB_LARGEST_BLOCK_ROWS,
    // A task takes some tens of microseconds at least, and a thread gets several.
    SMALLEST_TASK_PAIRS = 1 << 18,
    TASKS_PER_THREAD = 16,
};

// Drops the build rows that have the one match they need, and tells whether any row is left.
static bool drop_settled(const jb_loop *l, jb_loop_block *b) {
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

typedef struct {
    const jb_loop *loop;
    size_t begin, end; // of the build rows
} tile;

static void loop_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    const tile *const t = context;
    const jb_loop *const l = t->loop;
    const jb_job *const job = l->job;
    const bool probe_settles = jb_one_match_settles(job, job->probe);
    const bool build_settles = jb_one_match_settles(job, job->build);
    uint32_t rows[JB_BATCH];
    jb_intervals intervals;
    job->kernels->narrow(rows, batch->keys, batch->count);
    jb_make_intervals(job, &l->tests, rows, batch->count, &intervals);
    jb_mask *const open = &intervals.possible;
    for (size_t first = t->begin; first < t->end && jb_mask_count(open); first += l->block_rows) {
        jb_loop_block b;
        jb_open_block(&b, l, first, t->end);
        bool wanted = !build_settles || drop_settled(l, &b);
        size_t pairings = 0;
        JB_FOR_EACH_ROW (row, open) {
            if (!wanted ||
                !jb_pair_row(worker, l, &b, &intervals, row, jb_word_at(job, batch->carried, row)))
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

typedef struct {
    jb_loop loop;
    size_t probe_rows, build_rows; // of a task
} tiling;

static void run_tasks(void *context, size_t begin, size_t end, size_t worker) {
    const tiling *const t = context;
    jb_job *const job = t->loop.job;
    const jb_input *const probe = &job->inputs[job->probe];
    const size_t across = jb_divide_up(probe->rows, t->probe_rows);
    for (size_t task = begin; task < end && !jb_failed(job->error); task++) {
        const size_t first_build = task / across * t->build_rows;
        jb_piece rows = jb_whole(probe);
        jb_take(&rows, task % across * t->probe_rows);
        jb_read(&job->workers[worker], jb_take(&rows, t->probe_rows), loop_batch,
                &(tile){&t->loop, first_build, jb_min(first_build + t->build_rows, t->loop.rows)});
    }
}

static void run_loop(jb_job *job, bool tiled) {
    tiling t = {.loop = {.job = job}};
    if (!jb_lay_out_loop(&t.loop) || !t.loop.rows)
        return;
    const size_t probe_rows = job->inputs[job->probe].rows, build_rows = t.loop.rows;
    const size_t fair_rows = probe_rows / (job->threads * TASKS_PER_THREAD);
    // Too few probe rows to keep every thread busy leave only the build side to divide.
    tiled |= fair_rows < JB_LINE_ROWS;
    t.build_rows = tiled ? jb_min(build_rows, TILE_BUILD_ROWS) : build_rows;
    t.probe_rows = jb_clamp(SMALLEST_TASK_PAIRS / t.build_rows,
                            tiled ? JB_BATCH : jb_min(fair_rows, JB_BATCH), JB_MORSEL_ROWS);
    const size_t tasks =
        jb_divide_up(probe_rows, t.probe_rows) * jb_divide_up(build_rows, t.build_rows);
    jb_parallel(job->pool, tasks, 1, run_tasks, &t);
}

void jb_nested_loop(jb_job *job) {
    run_loop(job, false);
}

void jb_cartesian(jb_job *job) {
    run_loop(job, true);
}
