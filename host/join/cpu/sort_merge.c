// Both sides are split into the same key ranges, each range is sorted in cache, and the two are
// merged. The build side's sorted range is reduced to distinct keys and their runs, which lets the
// merge run in vectors. A side that arrives sorted is neither moved nor sorted.
#include <string.h>

#include "join/cpu/ranges.h"
#include "join/cpu/schedule.h"

typedef struct {
    char *tuples;
    size_t count;
} collected;

static void collect_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    collected *const c = context;
    const jb_kernels *const kernels = worker->job->kernels;
    kernels->zip(c->tuples + c->count * 2 * kernels->width, batch);
    c->count += batch->count;
}

// The rows as sorted tuples, in the worker's scratch space.
static bool sort_rows(jb_worker *worker, jb_piece rows, collected *sorted) {
    jb_job *const job = worker->job;
    *sorted = (collected){.tuples = jb_job_reserve(job, &worker->scratch[0], 2 * rows.rows)};
    void *const spare = jb_job_reserve(job, &worker->scratch[1], 2 * rows.rows);
    JB_TRY(sorted->tuples && spare);
    jb_read(worker, rows, collect_batch, sorted);
    uint32_t counters[JB_SORT_COUNTERS];
    if (!rows.input)
        job->kernels->sort(sorted->tuples, spare, sorted->count, counters);
    return true;
}

static bool make_index(jb_worker *worker, const jb_partitioned *all, size_t partition,
                       jb_index *index) {
    const jb_piece rows = all->build[partition];
    jb_job *const job = worker->job;
    const jb_find need = jb_index_need(job);
    collected sorted;
    JB_TRY(sort_rows(worker, rows, &sorted));
    JB_TRY(index->sorted.keys = jb_job_reserve(job, &index->storage.keys, sorted.count));
    JB_TRY(index->sorted.values = jb_job_reserve(job, &index->storage.values, sorted.count));
    job->kernels->distinct(&index->sorted, sorted.tuples, sorted.count);
    index->slots = index->sorted.count;
    index->runs = NULL;
    index->longest_run = 1;
    if (need != JB_FIND_HITS && index->slots < sorted.count) {
        JB_TRY(index->runs =
                   jb_job_reserve(job, &index->storage.runs, index->slots + sorted.count));
        index->longest_run =
            job->kernels->sorted_runs(&index->sorted, sorted.tuples, sorted.count, index->runs);
    }
    if (need == JB_FIND_SLOTS) {
        JB_TRY(index->marks =
                   jb_reserve(&job->arena, &index->storage.marks, index->slots, job->error));
        memset(index->marks, JB_MARK_UNMATCHED, index->slots);
    }
    return true;
}

typedef struct {
    const jb_index *index;
    size_t cursor;
} merging;

static void merge_batch(jb_worker *worker, const jb_batch *batch, void *context) {
    merging *const m = context;
    jb_found found;
    m->cursor = worker->job->kernels->merge(&m->index->sorted, m->cursor, batch, &found);
    jb_match(worker, m->index, batch, &found);
}

static void sort_and_merge(jb_worker *worker, const jb_index *index, jb_piece rows) {
    merging m = {.index = index};
    if (rows.input) {
        jb_read(worker, rows, merge_batch, &m);
        return;
    }
    const double start = jb_now();
    collected sorted;
    if (!sort_rows(worker, rows, &sorted))
        return;
    worker->seconds[JB_PHASE_SORT] += jb_now() - start;
    jb_read_tuples(worker, sorted.tuples, sorted.count, merge_batch, &m);
}

void jb_sort_merge(jb_job *job) {
    const jb_piece *sides[2];
    size_t count;
    if (!jb_partition_by_range(job, sides, &count))
        return;
    jb_end_phase(job->profile, JB_PHASE_PARTITION);
    jb_join_partitions(job, &(jb_partitioned){count, sides[job->build], sides[job->probe],
                                              make_index, sort_and_merge, JB_PHASE_SORT, NULL});
}
