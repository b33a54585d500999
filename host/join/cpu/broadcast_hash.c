// One table of the whole build side, probed by every worker straight from the probe columns.
#include "join/cpu/hash_index.h"
#include "join/cpu/schedule.h"

// Building a row takes about as long as probing this many.
enum { PROBES_PER_INSERT = 3 };

typedef struct {
    jb_job *job;
    jb_table_size size;
    jb_index *copies; // one for each thread; those that were built are alike, slot for slot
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
    if (!jb_hash_index(worker, copy ? jb_quietly(jb_whole(build)) : jb_whole(build), c->size,
                       jb_index_need(job), &own.index))
        return;
    worker->seconds[JB_PHASE_BUILD] += jb_now() - start;
    c->copies[copy] = own.index;
    const size_t rows = jb_morsel_rows(job, &own);
    while ((own.probe.first = atomic_fetch_add(&c->next_row, rows)) < probe->rows &&
           !jb_failed(job->error)) {
        own.probe.rows = jb_min(rows, probe->rows - own.probe.first);
        jb_hash_probe(worker, &own.index, own.probe);
    }
}

// A slot that is matched in any copy becomes so in the first.
static void sweep_copies(void *context, size_t begin, size_t end, size_t worker) {
    const copying *const c = context;
    uint8_t *restrict const all = c->copies->marks;
    for (const jb_index *other = c->copies + 1; other < c->copies + c->job->threads; other++) {
        const uint8_t *restrict const marks = other->marks;
        for (size_t slot = begin; marks && slot < end; slot++)
            all[slot] = marks[slot] > all[slot] ? marks[slot] : all[slot];
    }
    jb_emit_marked_slots(&c->job->workers[worker], c->copies, begin, end);
}

static void join_on_copies(jb_job *job, jb_table_size size) {
    copying c = {job, size,
                 jb_allocate_zeroed(&job->arena, job->threads * sizeof(jb_index), job->error), 0};
    if (!c.copies)
        return;
    jb_parallel(job->pool, job->threads, 1, build_and_probe, &c);
    if (!jb_failed(job->error) && c.copies->marks)
        jb_parallel(job->pool, c.copies->slots, JB_MORSEL_ROWS, sweep_copies, &c);
}

// A table that fits L2 is built by each worker, in the time that it would wait for another's. That
// spares it a fetch of every line from that core, which may be on another die. The copies take no
// more memory than the input.
static bool is_worth_copies(const jb_job *job, jb_table_size size) {
    const size_t rows = job->inputs[job->probe].rows;
    const size_t bytes = jb_table_bytes(job, size.span, jb_index_need(job));
    return rows > JB_MORSEL_ROWS && bytes <= jb_l2_bytes(job) &&
           jb_max(bytes, jb_min(2 * bytes, size.spare_bytes)) * job->threads <=
               rows * 2 * job->kernels->width;
}

void jb_broadcast_hash(jb_job *job) {
    const jb_table_size size = jb_whole_table_size(job, jb_index_need(job));
    if (is_worth_copies(job, size)) {
        join_on_copies(job, size);
        return;
    }
    jb_pairing all = {.probe = jb_whole(&job->inputs[job->probe])};
    if (!jb_hash_index_parallel(job, false, size, jb_index_need(job), &all.index))
        return;
    jb_end_phase(job->profile, JB_PHASE_BUILD);
    jb_probe_shared(job, &all, 1, jb_hash_probe);
}
