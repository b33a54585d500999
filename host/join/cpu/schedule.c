#include "join/cpu/schedule.h"

// No task should be more than about this fraction of a thread's work, or the others
// wait at the end.
enum { TASKS_PER_THREAD = 16 };

// Runs this long make a partition's output, not its size, the measure of its work.
enum { HEAVY_RUN = 256 };

// Below this many rows of input and output, waking another thread costs more than it saves.
enum { SMALLEST_TASK = 4096 };

typedef struct {
    const jb_index *index;
    jb_piece rows;
} morsel;

typedef struct {
    jb_job *job;
    jb_probe_fn *probe;
    const morsel *morsels;
    const jb_index *swept;
} sharing;

size_t jb_morsel_rows(const jb_job *job, const jb_pairing *pairing) {
    const size_t fair = pairing->probe.rows / (job->threads * TASKS_PER_THREAD);
    // Merging a morsel passes over all the sorted keys, so it should be no shorter than they are.
    const size_t rows = jb_clamp(fair, jb_divide_up(SMALLEST_TASK, pairing->index.longest_run),
                                 jb_max(JB_MORSEL_ROWS, pairing->index.sorted.count));
    return rows < JB_BATCH ? rows : jb_round_up(rows, JB_BATCH);
}

static void probe_morsels(void *context, size_t begin, size_t end, size_t worker) {
    const sharing *const s = context;
    for (size_t i = begin; i < end && !jb_failed(s->job->error); i++)
        s->probe(&s->job->workers[worker], s->morsels[i].index, s->morsels[i].rows);
}

static void sweep_slots(void *context, size_t begin, size_t end, size_t worker) {
    const sharing *const s = context;
    jb_emit_marked_slots(&s->job->workers[worker], s->swept, begin, end);
}

void jb_probe_shared(jb_job *job, jb_pairing *pairings, size_t count, jb_probe_fn *probe) {
    size_t morsel_count = 0;
    for (size_t i = 0; i < count; i++) {
        pairings[i].index.shared = job->threads > 1;
        morsel_count += jb_divide_up(pairings[i].probe.rows, jb_morsel_rows(job, &pairings[i]));
    }
    morsel *const morsels = jb_job_allocate(job, morsel_count * sizeof *morsels);
    if (!morsels)
        return;
    for (size_t i = 0, made = 0; i < count; i++)
        for (jb_piece rest = pairings[i].probe; rest.rows; made++)
            morsels[made] =
                (morsel){&pairings[i].index, jb_take(&rest, jb_morsel_rows(job, &pairings[i]))};
    sharing s = {.job = job, .probe = probe, .morsels = morsels};
    jb_parallel(job->pool, morsel_count, 1, probe_morsels, &s);
    for (size_t i = 0; i < count; i++) {
        s.swept = &pairings[i].index;
        if (s.swept->marks)
            jb_parallel(job->pool, s.swept->slots, JB_MORSEL_ROWS, sweep_slots, &s);
    }
}

typedef struct {
    jb_job *job;
    const jb_partitioned *partitions;
    size_t fair_probe_rows;
    jb_index *indexes; // one for each worker
    jb_pairing *heavy;
    atomic_size_t heavy_count;
} partitionwise;

static void join_partition(partitionwise *p, size_t partition, size_t worker_index) {
    jb_job *const job = p->job;
    jb_worker *const worker = &job->workers[worker_index];
    jb_index *const index = &p->indexes[worker_index];
    const jb_piece build = p->partitions->build[partition], probe = p->partitions->probe[partition];
    if ((!build.rows && (!probe.rows || !job->wanted.unmatched[job->probe])) ||
        (!probe.rows && !job->wanted.unmatched[job->build]) || jb_failed(job->error))
        return;
    const double start = jb_now();
    if (!p->partitions->make_index(worker, p->partitions, partition, index))
        return;
    worker->seconds[p->partitions->index_phase] += jb_now() - start;
    const size_t work = probe.rows * (index->longest_run < HEAVY_RUN ? 1 : index->longest_run);
    if (job->threads > 1 && work > p->fair_probe_rows && !job->method->whole_partitions) {
        p->heavy[p->heavy_count++] = (jb_pairing){*index, probe};
        *index = (jb_index){0};
        return;
    }
    p->partitions->probe_index(worker, index, probe);
    jb_emit_marked_slots(worker, index, 0, index->slots);
}

static void join_some(void *context, size_t begin, size_t end, size_t worker) {
    for (size_t partition = begin; partition < end; partition++)
        join_partition(context, partition, worker);
}

void jb_join_partitions(jb_job *job, const jb_partitioned *partitions) {
    size_t probe_rows = 0;
    for (size_t i = 0; i < partitions->count; i++)
        probe_rows += partitions->probe[i].rows;
    // Partitions of the usual size balance among themselves when there are enough to go round.
    const size_t tasks = partitions->count < 4 * job->threads
                             ? job->threads * TASKS_PER_THREAD
                             : jb_min(job->threads * TASKS_PER_THREAD, partitions->count / 2);
    partitionwise p = {
        .job = job,
        .partitions = partitions,
        .fair_probe_rows = jb_max(probe_rows / jb_max(tasks, 1), SMALLEST_TASK),
        .indexes = jb_allocate_zeroed(&job->arena, job->threads * sizeof(jb_index), job->error),
        .heavy = jb_job_allocate(job, partitions->count * sizeof(jb_pairing)),
    };
    if (jb_failed(job->error))
        return;
    jb_parallel(job->pool, partitions->count, 1, join_some, &p);
    jb_probe_shared(job, p.heavy, p.heavy_count, partitions->probe_index);
}
