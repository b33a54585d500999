// Partitions are chains of blocks, cut from one allocation that is large enough for any spread of
// the keys. Pages that no block reaches are never touched.
#include "join/cpu/partition.h"

#include <string.h>

#include "join/cpu/records.h"

enum {
    // Each open partition keeps a few lines in L2 and a page in the TLB. Measured on Zen 3, a pass
    // slows down sharply beyond one partition for this many bytes of L2.
    L2_BYTES_PER_PARTITION = 512,
    MOST_PARTITIONS = 2048,
    // Reading stalls at each new block; larger ones than this gained nothing more.
    LARGEST_BLOCK_BYTES = 65536,
    SMALLEST_BLOCK_ROWS = 16,
    // A worker's share of a partition fills about this many blocks, so the last one wastes little.
    BLOCKS_PER_CHAIN = 6,
    // Workers take blocks in slabs of at most a huge page.
    LARGEST_SLAB_BYTES = 2 << 20,
    // The gap before a block's rows holds its header and what runs over from the block before. It
    // also staggers the blocks across cache sets.
    GAP_BYTES = 64,
    PAGE_BYTES = 4096,
};

_Static_assert(JB_RECORD_OVERRUN + sizeof(jb_block) + _Alignof(jb_block) <= GAP_BYTES, "");

typedef struct {
    jb_block *newest, *oldest;
    size_t blocks;
} chain;

// One worker's blocks.
typedef struct {
    _Alignas(JB_CACHE_LINE) struct partitioner *owner;
    jb_cursor *cursors;
    chain *chains;
    char *slab, *slab_end;
} writer;

typedef struct partitioner {
    jb_job *job;
    const jb_partitioning *how;
    jb_records *records; // none for tuples
    size_t stride, block_rows, gap_bytes, block_bytes, slab_bytes;
    char *base;
    atomic_size_t used_bytes;
    writer *writers;
    jb_piece *partitions;
    uint8_t *marks; // for each place of a record, if the side's rows are marked
} partitioner;

size_t jb_most_partitions(const jb_job *job) {
    return jb_clamp(jb_l2_bytes(job) / L2_BYTES_PER_PARTITION, 2, MOST_PARTITIONS);
}

static void refill(void *context, uint32_t partition) {
    writer *const w = context;
    partitioner *const p = w->owner;
    if (w->slab == w->slab_end) {
        w->slab = p->base + atomic_fetch_add(&p->used_bytes, p->slab_bytes);
        w->slab_end = w->slab + p->slab_bytes;
    }
    char *const rows = w->slab + p->gap_bytes;
    jb_block *const block = (jb_block *)(rows - (uintptr_t)rows % _Alignof(jb_block)) - 1;
    w->slab += p->block_bytes;
    __builtin_prefetch(w->slab, 1);
    __builtin_prefetch(w->slab + JB_CACHE_LINE, 1);
    chain *const c = &w->chains[partition];
    *block = (jb_block){c->newest, p->block_rows, rows};
    *c = (chain){block, c->oldest ? c->oldest : block, c->blocks + 1};
    w->cursors[partition] = (jb_cursor){rows, w->slab};
}

static void partition_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    partitioner *const p = context;
    jb_job *const job = p->job;
    writer *const w = &p->writers[worker - job->workers];
    if (!w->owner) {
        w->owner = p;
        // In pages of their own, or a neighbour's prefetcher keeps taking their lines.
        w->cursors = jb_allocate_zeroed(
            &job->arena, jb_round_up(p->how->count * sizeof(jb_cursor), PAGE_BYTES), job->error);
        w->chains = jb_allocate_zeroed(&job->arena, p->how->count * sizeof(chain), job->error);
    }
    if (!w->cursors || !w->chains)
        return;
    jb_batch tuples = *batch;
    jb_words room;
    if (!p->records || jb_records_as_tuples(job, p->records, &tuples, &room)) {
        job->kernels->partition(p->how, &tuples, w->cursors, refill, w);
        return;
    }
    char *places[JB_BATCH];
    job->kernels->claim_places(p->how, batch, p->stride, w->cursors, refill, w, places);
    jb_write_records(worker, p->records, batch, places);
}

// Links the workers' chains of each partition into one.
static void link_chains(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const partitioner *const p = context;
    for (size_t partition = begin; partition < end; partition++) {
        jb_piece all = {.records = p->records};
        for (const writer *w = p->writers; w < p->writers + p->job->threads; w++) {
            if (!w->owner || !w->chains[partition].blocks)
                continue;
            const chain c = w->chains[partition];
            c.newest->count = (size_t)(w->cursors[partition].next - c.newest->rows) / p->stride;
            c.oldest->next = all.block;
            all.block = c.newest;
            all.rows += c.newest->count + (c.blocks - 1) * p->block_rows;
        }
        for (const jb_block *block = all.block; p->marks && block; block = block->next)
            memset(p->marks + (size_t)(block->rows - p->base) / p->stride, JB_MARK_UNMATCHED,
                   block->count);
        p->partitions[partition] = all;
    }
}

// Sizes the blocks and slabs, and returns the most bytes that they can come to.
static size_t size_blocks(partitioner *p, size_t rows) {
    const size_t threads = p->job->threads, share = rows / threads, count = p->how->count;
    p->block_rows = SMALLEST_BLOCK_ROWS;
    while (2 * p->block_rows <=
           jb_min(share / count / BLOCKS_PER_CHAIN, LARGEST_BLOCK_BYTES / p->stride))
        p->block_rows *= 2;
    p->gap_bytes = jb_round_up(GAP_BYTES, p->stride);
    p->block_bytes = p->gap_bytes + p->block_rows * p->stride;
    const size_t slab_blocks = jb_clamp(share / p->block_rows / 16, count / 8 + 1,
                                        jb_divide_up(LARGEST_SLAB_BYTES, p->block_bytes));
    p->slab_bytes = p->block_bytes * slab_blocks;
    return p->block_bytes * (rows / p->block_rows + threads * (count + slab_blocks)) + GAP_BYTES;
}

static bool write_blocks(partitioner *p, jb_piece side) {
    jb_job *const job = p->job;
    p->stride = p->records ? p->records->stride : 2 * job->kernels->width;
    const size_t bytes = size_blocks(p, side.rows);
    if (p->records && bytes / p->stride > UINT32_MAX)
        return JB_FAIL(job->error, "too many rows to partition on %zu threads; use fewer",
                       job->threads);
    p->base = jb_job_allocate(job, bytes);
    p->writers = jb_allocate_zeroed(&job->arena, job->threads * sizeof *p->writers, job->error);
    p->partitions = jb_job_allocate(job, p->how->count * sizeof *p->partitions);
    JB_TRY(!jb_failed(job->error));
    if (p->records)
        p->records->base = p->base;
    jb_read_parallel(job, side, partition_batch, p);
    job->untouched_bytes += bytes - p->used_bytes;
    return !jb_failed(job->error);
}

static jb_piece *link_blocks(partitioner *p) {
    jb_parallel(p->job->pool, p->how->count, jb_divide_up(JB_BATCH, p->job->threads), link_chains,
                p);
    return p->partitions;
}

jb_piece *jb_partition(jb_job *job, jb_piece side, const jb_partitioning *how) {
    partitioner p = {.job = job, .how = how};
    return write_blocks(&p, side) ? link_blocks(&p) : NULL;
}

jb_piece *jb_partition_side(jb_job *job, jb_side side, const jb_partitioning *how) {
    const jb_piece whole = jb_whole(&job->inputs[side]);
    partitioner p = {.job = job, .how = how, .records = jb_plan_records(job, side)};
    if (!p.records)
        return jb_partition(job, whole, how);
    // Rows that skip the strategy get no record, and so no mark: they are emitted as they are read.
    const jb_emits wanted = job->wanted;
    job->wanted.unmatched[side] = job->emits.unmatched[side];
    const bool written = write_blocks(&p, whole);
    job->wanted = wanted;
    if (job->row_marks[side]) {
        job->marked_rows[side] = p.used_bytes / p.stride;
        job->row_marks[side] = p.marks =
            jb_allocate_zeroed(&job->arena, job->marked_rows[side], job->error);
    }
    if (!written || jb_failed(job->error))
        return NULL;
    for (size_t i = 0; i < job->threads; i++)
        jb_sink_flush(&job->workers[i]);
    jb_adopt_records(job, p.records);
    return link_blocks(&p);
}

jb_piece jb_merge_partitions(const jb_piece *partitions, size_t count) {
    jb_piece all = {.records = partitions->records};
    for (const jb_piece *partition = partitions; partition < partitions + count; partition++) {
        jb_block *last = (jb_block *)partition->block;
        if (!last)
            continue;
        while (last->next)
            last = (jb_block *)last->next;
        last->next = all.block;
        all.block = partition->block;
        all.rows += partition->rows;
    }
    return all;
}
