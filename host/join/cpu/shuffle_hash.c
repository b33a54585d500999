// Both sides are partitioned by hash, so that each partition's table stays in one core's L2.
#include "join/cpu/hash_index.h"
#include "join/cpu/partition.h"
#include "join/cpu/schedule.h"

// Even if one table would fit the cache, each thread gets a few to build, of at least these rows.
enum { PARTITIONS_PER_THREAD = 4, SMALLEST_PARTITION = 2048 };

// A partition far above the usual size holds a hot key, not more keys.
static bool make_index(jb_worker *worker, const jb_partitioned *all, size_t partition,
                       jb_index *index) {
    const jb_job *const job = worker->job;
    const jb_piece rows = all->build[partition];
    return jb_hash_index(worker, rows, jb_key_span_of(all->how, partition),
                         jb_min(rows.rows, 2 * job->inputs[job->build].active_rows / all->count),
                         jb_index_need(job), index);
}

void jb_shuffle_hash(jb_job *job) {
    const jb_find need = jb_index_need(job);
    const jb_partitioning how = jb_table_partitioning(
        job, jb_build_span(job, need), need, jb_fetched_bytes(job->query, &job->terms, job->build),
        jb_clamp(job->inputs[job->build].active_rows / SMALLEST_PARTITION, 1,
                 PARTITIONS_PER_THREAD * job->threads));
    jb_partitioned partitions = {.count = how.count,
                                 .how = &how,
                                 .make_index = make_index,
                                 .probe_index = jb_hash_probe,
                                 .index_phase = JB_PHASE_BUILD};
    partitions.build = jb_partition_side(job, job->build, &how, true);
    partitions.probe = partitions.build ? jb_partition_side(job, job->probe, &how, true) : NULL;
    jb_end_phase(job->profile, JB_PHASE_PARTITION);
    if (partitions.probe)
        jb_join_partitions(job, &partitions);
}
