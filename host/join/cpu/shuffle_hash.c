// Both sides are partitioned by hash, so that each partition's table stays in one core's L2.
#include "join/cpu/hash_index.h"
#include "join/cpu/partition.h"
#include "join/cpu/schedule.h"

enum {
    // Even if one table would fit the cache, each thread gets a few to build, of at least these
    // rows.
    PARTITIONS_PER_THREAD = 4,
    SMALLEST_PARTITION = 2048,
    // Up to half the most that one pass can write, more partitions cost little, and hash tables
    // this much smaller than L2 have room to spare.
    L2_SHARE = 6,
    // Beyond that, fewer overflows repay clearing this much of a table that is used again and
    // again.
    SPARE_BYTES_PER_LOOKUP = 16,
};

static size_t fewest_partitions(const jb_job *job, jb_key_span span, jb_find need) {
    const size_t rows = job->inputs[job->build].active_rows;
    const size_t bytes = span.slots ? 0 : jb_hashed_bytes(rows, job->kernels->width, need);
    const size_t most = jb_most_partitions(job) / 2;
    return jb_max(jb_partition_count(rows, SMALLEST_PARTITION,
                                     jb_min(PARTITIONS_PER_THREAD * job->threads, most)),
                  jb_partition_count(bytes, jb_l2_bytes(job) / L2_SHARE, most));
}

// A partition far above the usual size holds a hot key, not more keys.
static bool make_index(jb_worker *worker, const jb_partitioned *all, size_t partition,
                       jb_index *index) {
    const jb_job *const job = worker->job;
    const jb_piece rows = all->build[partition];
    const jb_table_size size = {
        jb_key_span_of(all->how, partition),
        jb_min(rows.rows, 2 * job->inputs[job->build].active_rows / all->count),
        jb_max(jb_l2_bytes(job) / 2, all->probe[partition].rows * SPARE_BYTES_PER_LOOKUP)};
    return jb_hash_index(worker, rows, size, jb_index_need(job), index);
}

void jb_shuffle_hash(jb_job *job) {
    const jb_find need = jb_index_need(job);
    const jb_key_span span = jb_build_span(job, need);
    const jb_partitioning how = jb_table_partitioning(
        job, span, need, jb_fetched_bytes(job->query, &job->terms, job->build),
        fewest_partitions(job, span, need));
    jb_partitioned partitions = {.count = how.count,
                                 .how = &how,
                                 .make_index = make_index,
                                 .probe_index = jb_hash_probe,
                                 .index_phase = JB_PHASE_BUILD};
    partitions.build = jb_partition_side(job, job->build, &how);
    partitions.probe = partitions.build ? jb_partition_side(job, job->probe, &how) : NULL;
    jb_end_phase(job->profile, JB_PHASE_PARTITION);
    if (partitions.probe)
        jb_join_partitions(job, &partitions);
}
