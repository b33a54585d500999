#include "join/cpu/partition.h"

enum {
    // Each open partition keeps a few lines in L2 and a page in the TLB. Measured on Zen 3, a pass
    // slows down sharply beyond one partition for this many bytes of L2.
    L2_BYTES_PER_PARTITION = 512,
    MOST_PARTITIONS = 2048,
    // Reading stalls at each new block; larger ones than this gained nothing more.
    LARGEST_BLOCK_BYTES = 16384,
    SMALLEST_BLOCK_ROWS = 16,
    // A worker's share of a partition fills about this many blocks, so the last one wastes little.
    BLOCKS_PER_CHAIN = 4,
    // Workers take memory from the job in slabs of at most a huge page.
    LARGEST_SLAB_BYTES = 2 << 20,
};

typedef struct {
    jb_block *newest, *oldest;
    size_t blocks;
} chain;

// One worker's blocks.
typedef struct {
    _Alignas(JB_CACHE_LINE) const struct partitioner *owner;
    jb_cursor *cursors;
    chain *chains;
    char *slab, *slab_end;
    _Alignas(JB_CACHE_LINE) int64_t discard[2]; // where tuples go once memory has run out
} writer;

typedef struct partitioner {
    jb_job *job;
    const jb_partitioning *how;
    size_t block_rows, block_bytes, slab_bytes;
    writer *writers;
    jb_piece *partitions;
} partitioner;

size_t jb_partition_count(const jb_job *job, size_t bytes, size_t bytes_each) {
    const size_t most = jb_clamp(jb_l2_bytes(job) / L2_BYTES_PER_PARTITION, 2, MOST_PARTITIONS);
    return jb_clamp(jb_divide_up(bytes, bytes_each), 1, most);
}

static void refill(void *context, uint32_t partition) {
    writer *const w = context;
    const partitioner *const p = w->owner;
    if (w->slab == w->slab_end) {
        char *const slab = jb_failed(p->job->error) ? NULL : jb_job_allocate(p->job, p->slab_bytes);
        if (!slab) {
            char *const discard = (char *)w->discard;
            w->cursors[partition] = (jb_cursor){discard, discard + 2 * p->job->kernels->width};
            return;
        }
        w->slab = slab;
        w->slab_end = slab + p->slab_bytes;
    }
    jb_block *const block = (jb_block *)w->slab;
    w->slab += p->block_bytes;
    __builtin_prefetch(w->slab, 1);
    __builtin_prefetch(w->slab + JB_CACHE_LINE, 1);
    chain *const c = &w->chains[partition];
    block->next = c->newest;
    block->count = p->block_rows;
    *c = (chain){block, c->oldest ? c->oldest : block, c->blocks + 1};
    w->cursors[partition] = (jb_cursor){block->tuples, w->slab};
}

static void partition_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    const partitioner *const p = context;
    jb_job *const job = p->job;
    writer *const w = &p->writers[worker - job->workers];
    if (!w->owner) {
        w->owner = p;
        w->cursors = jb_allocate_zeroed(&job->arena, p->how->count * sizeof(jb_cursor), job->error);
        w->chains = jb_allocate_zeroed(&job->arena, p->how->count * sizeof(chain), job->error);
    }
    if (w->cursors && w->chains)
        job->kernels->partition(p->how, batch, w->cursors, refill, w);
}

// Links the workers' chains of each partition into one.
static void link_chains(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const partitioner *const p = context;
    const size_t tuple_bytes = 2 * p->job->kernels->width;
    for (size_t partition = begin; partition < end; partition++) {
        jb_piece all = {0};
        for (const writer *w = p->writers; w < p->writers + p->job->threads; w++) {
            if (!w->owner || !w->chains[partition].blocks)
                continue;
            const chain c = w->chains[partition];
            c.newest->count = (size_t)(w->cursors[partition].next - c.newest->tuples) / tuple_bytes;
            c.oldest->next = all.block;
            all.block = c.newest;
            all.rows += c.newest->count + (c.blocks - 1) * p->block_rows;
        }
        p->partitions[partition] = all;
    }
}

jb_piece *jb_partition(jb_job *job, jb_piece side, const jb_partitioning *how) {
    const size_t tuple_bytes = 2 * job->kernels->width;
    const size_t share = side.rows / job->threads;
    partitioner p = {.job = job, .how = how, .block_rows = LARGEST_BLOCK_BYTES / tuple_bytes};
    while (p.block_rows > jb_max(share / how->count / BLOCKS_PER_CHAIN, SMALLEST_BLOCK_ROWS))
        p.block_rows /= 2;
    p.block_bytes = sizeof(jb_block) + p.block_rows * tuple_bytes;
    p.slab_bytes = p.block_bytes * jb_clamp(share / p.block_rows / 16, how->count / 8 + 1,
                                            LARGEST_SLAB_BYTES / p.block_bytes);
    p.writers = jb_allocate_zeroed(&job->arena, job->threads * sizeof *p.writers, job->error);
    p.partitions = jb_job_allocate(job, how->count * sizeof *p.partitions);
    if (!jb_failed(job->error))
        jb_read_parallel(job, side, partition_batch, &p);
    if (jb_failed(job->error))
        return NULL;
    jb_parallel(job->pool, how->count, jb_divide_up(JB_BATCH, job->threads), link_chains, &p);
    return p.partitions;
}
