#include "join/cpu/loop.h"

#include <string.h>

#include "join/cpu/emit.h"
#include "kernels/cpu/mask.h"

static void collect_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    jb_loop *const l = context;
    const jb_kernels *const kernels = worker->job->kernels;
    const size_t place = atomic_fetch_add(&l->rows, batch->count);
    kernels->narrow(l->row_numbers + place, batch->keys, batch->count);
    memcpy(l->carried + place * kernels->width, batch->carried, batch->count * kernels->width);
}

static void store_words(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const jb_loop *const l = context;
    for (size_t first = begin; first < end; first += JB_BATCH)
        l->present[first / JB_BATCH] = jb_store_test_words(
            l->job, &l->tests, l->row_numbers + first, jb_min(end - first, JB_BATCH), first);
}

void jb_store_loop_words(jb_loop *l) {
    jb_parallel(l->job->pool, l->rows, JB_MORSEL_ROWS, store_words, l);
}

bool jb_lay_out_loop(jb_loop *l) {
    jb_job *const job = l->job;
    const jb_input *const build = &job->inputs[job->build];
    l->row_numbers = jb_job_allocate(job, build->rows * sizeof *l->row_numbers);
    l->carried = jb_job_reserve(job, &(jb_buffer){0}, build->rows);
    l->present = jb_job_allocate(job, jb_divide_up(build->rows, JB_BATCH) * sizeof *l->present);
    JB_TRY(!jb_failed(job->error) && jb_plan_tests(job, &l->tests, build->rows));
    jb_read_parallel(job, jb_whole(build), collect_batch, l);
    jb_store_loop_words(l);
    size_t row_bytes = 0;
    for (size_t t = 0; t < l->tests.count; t++)
        row_bytes += l->tests.tests[t].kernels->width;
    const size_t fitting = jb_pool_topology(job->pool)->l1_bytes / 2 / jb_max(row_bytes, 1);
    l->block_rows = jb_clamp(fitting / JB_BATCH * JB_BATCH, JB_BATCH, JB_LARGEST_BLOCK_ROWS);
    jb_end_phase(job->profile, JB_PHASE_BUILD);
    return true;
}

void jb_open_block(jb_loop_block *b, const jb_loop *l, size_t first, size_t end) {
    b->first = first;
    b->rows = jb_min(end - first, l->block_rows);
    b->batches = jb_divide_up(b->rows, JB_BATCH);
    memcpy(b->masks, l->present + first / JB_BATCH, b->batches * sizeof *b->masks);
    jb_mask_trim(&b->masks[b->batches - 1], b->rows - (b->batches - 1) * JB_BATCH);
}

bool jb_pair_row(jb_worker *worker, const jb_loop *l, const jb_loop_block *b,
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
