#include "join/cpu/filter.h"

#include "join/cpu/hash_index.h"

// A filter that fits in L2 can afford to be sharp; beyond it, size costs more than false positives.
enum { CACHED_BITS_PER_KEY = 16, BITS_PER_KEY = 8 };

struct jb_runtime_filter {
    uint64_t *blocks; // a Bloom filter; or with none, the exact set of key words
    uint32_t block_count;
    bool shared;
    jb_index set;
};

static void add_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    const jb_runtime_filter *const filter = context;
    worker->job->kernels->bloom_add(filter->blocks, filter->block_count, batch, filter->shared);
}

static bool make_bloom(jb_job *job, jb_runtime_filter *filter, jb_piece keys) {
    const size_t bits =
        jb_clamp(8 * jb_l2_bytes(job), keys.rows * BITS_PER_KEY, keys.rows * CACHED_BITS_PER_KEY);
    filter->block_count = (uint32_t)(bits / 64 + 1);
    filter->shared = job->threads > 1 && keys.rows > JB_MORSEL_ROWS;
    JB_TRY(filter->blocks =
               jb_allocate_zeroed(&job->arena, filter->block_count * sizeof(uint64_t), job->error));
    jb_read_parallel(job, keys, add_batch, filter);
    return true;
}

const jb_runtime_filter *jb_make_filter(jb_job *job, jb_filter kind) {
    jb_runtime_filter *const filter = jb_allocate_zeroed(&job->arena, sizeof *filter, job->error);
    const jb_piece keys = jb_quietly(jb_whole(&job->inputs[job->build]));
    const bool made =
        filter &&
        (kind == JB_FILTER_BLOOM ? make_bloom(job, filter, keys)
                                 : jb_hash_index_parallel(job, keys, JB_FIND_HITS, &filter->set));
    jb_end_phase(job->profile, JB_PHASE_FILTER);
    return made ? filter : NULL;
}

jb_mask jb_apply_filter(const jb_job *job, const jb_runtime_filter *filter, const jb_batch *batch) {
    jb_found found;
    if (filter->blocks)
        job->kernels->bloom_test(filter->blocks, filter->block_count, batch, &found.hits);
    else
        job->kernels->table_find(&filter->set.table, batch, JB_FIND_HITS, &found);
    return found.hits;
}
