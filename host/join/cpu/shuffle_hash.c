// Both sides are partitioned by hash, so that each partition's table stays in one core's L2.
#include "join/cpu/hash_index.h"
#include "join/cpu/partition.h"
#include "join/cpu/schedule.h"

// A partition far above the usual size holds a hot key, not more keys.
static bool make_index(jb_worker *worker, jb_piece rows, size_t usual_rows, jb_index *index) {
    return jb_hash_index(worker, rows, jb_min(rows.rows, 2 * usual_rows),
                         jb_index_need(worker->job), index);
}

void jb_shuffle_hash(jb_job *job) {
    const jb_piece build = jb_whole(&job->inputs[job->build]);
    const size_t table_bytes = jb_hash_table_bytes(job, build.rows, jb_index_need(job));
    const jb_partitioning how = {
        .count = (uint32_t)jb_partition_count(job, table_bytes, jb_l2_bytes(job) / 2)};
    jb_partitioned partitions = {.count = how.count,
                                 .make_index = make_index,
                                 .probe_index = jb_hash_probe,
                                 .index_phase = JB_PHASE_BUILD};
    partitions.build = jb_partition(job, build, &how);
    partitions.probe = jb_partition(job, jb_whole(&job->inputs[job->probe]), &how);
    jb_end_phase(job->profile, JB_PHASE_PARTITION);
    if (partitions.build && partitions.probe)
        jb_join_partitions(job, &partitions);
}
