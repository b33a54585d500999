#include "join/cpu/filter.h"

#include <string.h>

#include "join/cpu/hash_index.h"
#include "kernels/common/bloom.h"
#include "kernels/cpu/mask.h"

// Threads fill copies of a Bloom filter, which are then merged: setting a bit atomically in a
// shared one takes four times as long. More copies than this would outweigh the keys.
enum { MOST_COPIES = 8 };

// A filter on trial sees a few rows from each of this many places in the probe side.
enum { TRIAL_PLACES = 16 };

struct jb_runtime_filter {
    uint32_t *blocks; // a Bloom filter; or with none, the exact set of key words
    uint32_t block_count;
    jb_index set;
};

typedef struct {
    jb_job *job;
    jb_runtime_filter *filter;
    jb_piece keys;
    size_t copies, rows_each;
} bloom_making;

static void add_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    const jb_runtime_filter *const copy = context;
    worker->job->kernels->bloom_add(copy->blocks, copy->block_count, batch);
}

static void fill_copies(void *context, size_t begin, size_t end, size_t worker) {
    const bloom_making *const m = context;
    for (size_t i = begin; i < end; i++) {
        jb_runtime_filter copy = *m->filter;
        copy.blocks += i * copy.block_count;
        memset(copy.blocks, 0, copy.block_count * sizeof *copy.blocks);
        jb_piece keys = m->keys;
        jb_take(&keys, i * m->rows_each);
        jb_read(&m->job->workers[worker], jb_take(&keys, m->rows_each), add_batch, &copy);
    }
}

static void merge_copies(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const bloom_making *const m = context;
    uint32_t *const blocks = m->filter->blocks;
    for (size_t copy = 1; copy < m->copies; copy++) {
        const uint32_t *const other = blocks + copy * m->filter->block_count;
        for (size_t i = begin; i < end; i++)
            blocks[i] |= other[i];
    }
}

// It may take a bit for each row that it tests, for as long as it stays in L3.
uint32_t jb_filter_blocks(const jb_topology *caches, size_t keys, size_t tests) {
    return jb_bloom_blocks(keys, jb_clamp(tests / 8, caches->l2_bytes, jb_l3_share(caches)));
}

static bool make_bloom(jb_job *job, jb_runtime_filter *filter, jb_piece keys) {
    const size_t copies =
        jb_clamp(keys.rows / JB_MORSEL_ROWS, 1, jb_min(job->threads, MOST_COPIES));
    bloom_making m = {job, filter, keys, copies, jb_divide_up(keys.rows, copies)};
    filter->block_count = jb_filter_blocks(jb_pool_topology(job->pool), keys.rows,
                                           job->inputs[job->probe].active_rows);
    JB_TRY(filter->blocks = jb_job_allocate(job, copies * filter->block_count * sizeof(uint32_t)));
    jb_parallel(job->pool, copies, 1, fill_copies, &m);
    jb_parallel(job->pool, filter->block_count, JB_MORSEL_ROWS, merge_copies, &m);
    return true;
}

typedef struct {
    const jb_runtime_filter *filter;
    size_t tried, passed;
} trial;

static void count_passing(jb_worker *worker, const jb_batch *batch, void *context) {
    trial *const t = context;
    const jb_mask passed = jb_apply_filter(worker->job, t->filter, batch);
    t->passed += jb_mask_count(&passed);
    t->tried += batch->count;
}

bool jb_filter_prunes(jb_job *job, const jb_runtime_filter *filter) {
    const jb_input *const probe = &job->inputs[job->probe];
    trial t = {filter, 0, 0};
    for (size_t first = 0; first < probe->rows; first += probe->rows / TRIAL_PLACES + 1)
        jb_read(job->workers,
                (jb_piece){.input = probe,
                           .first = first,
                           .rows = jb_min(probe->rows - first, JB_OVERRUN),
                           .quiet = true},
                count_passing, &t);
    return (double)t.passed < JB_MOST_PASSING * (double)t.tried;
}

const jb_runtime_filter *jb_make_filter(jb_job *job, jb_filter kind) {
    jb_runtime_filter *const filter = jb_allocate_zeroed(&job->arena, sizeof *filter, job->error);
    const jb_piece keys = jb_quietly(jb_whole(&job->inputs[job->build]));
    const bool made =
        filter && (kind == JB_FILTER_BLOOM
                       ? make_bloom(job, filter, keys)
                       : jb_hash_index_parallel(job, true, jb_whole_table_size(job, JB_FIND_HITS),
                                                JB_FIND_HITS, &filter->set));
    jb_end_phase(job->profile, JB_PHASE_FILTER);
    return made ? filter : NULL;
}

jb_mask jb_apply_filter(const jb_job *job, const jb_runtime_filter *filter, const jb_batch *batch) {
    jb_found found;
    if (filter->blocks)
        job->kernels->bloom_test(filter->blocks, filter->block_count, batch, &found.hits);
    else
        jb_hash_find(job, &filter->set, batch, JB_FIND_HITS, &found);
    return found.hits;
}
