// One table of the whole build side, probed by every worker straight from the probe columns.
#include "join/cpu/hash_index.h"
#include "join/cpu/schedule.h"

// Building a row takes about as long as probing this many.
enum { PROBES_PER_INSERT = 3 };

typedef struct {
    jb_job *job;
    jb_table_size size;
    atomic_size_t next_row;
} copying;

static void build_and_probe(void *context, size_t copy, size_t end, size_t worker_index) {
    (void)end;
    copying *const c = context;
    const jb_job *const job = c->job;
    jb_worker *const worker = &job->workers[worker_index];
    const jb_input *const build = &job->inputs[job->build], *const probe = &job->inputs[job->probe];
    if (copy && c->next_row + PROBES_PER_INSERT * build->rows >= probe->rows)
        return; // the others would have to wait for this one
    jb_pairing own = {.probe = jb_whole(probe)};
    const double start = jb_now();
    if (!jb_hash_index(worker, jb_whole(build), c->size, jb_index_need(job), &own.index))
        return;
    worker->seconds[JB_PHASE_BUILD] += jb_now() - start;
    const size_t rows = jb_morsel_rows(job, &own);
    while ((own.probe.first = atomic_fetch_add(&c->next_row, rows)) < probe->rows &&
           !jb_failed(job->error)) {
        own.probe.rows = jb_min(rows, probe->rows - own.probe.first);
        jb_hash_probe(worker, &own.index, own.probe);
    }
}

// A table that fits L2 is built by each worker, in the time that it would wait for another's. That
// spares it a fetch of every line from that core, which may be on another die. The copies take no
// more memory than the input, and cannot tell which build rows have no match.
static bool is_worth_copies(const jb_job *job, jb_table_size size) {
    const size_t rows = job->inputs[job->probe].rows;
    const size_t bytes = jb_table_bytes(job, size.span, jb_index_need(job));
    return jb_index_need(job) != JB_FIND_SLOTS && rows > JB_MORSEL_ROWS &&
           bytes <= jb_l2_bytes(job) &&
           jb_max(bytes, jb_min(2 * bytes, size.spare_bytes)) * job->threads <=
               rows * 2 * job->kernels->width;
}

void jb_broadcast_hash(jb_job *job) {
    const jb_table_size size = jb_whole_table_size(job, jb_index_need(job));
    if (is_worth_copies(job, size)) {
        jb_parallel(job->pool, job->threads, 1, build_and_probe, &(copying){job, size, 0});
        return;
    }
    jb_pairing all = {.probe = jb_whole(&job->inputs[job->probe])};
    if (!jb_hash_index_parallel(job, false, size, jb_index_need(job), &all.index))
        return;
    jb_end_phase(job->profile, JB_PHASE_BUILD);
    jb_probe_shared(job, &all, 1, jb_hash_probe);
}
