// Both sides are radix sorted, unless they are in order already. The build side is reduced to its
// distinct keys, and merge path finds each probe key's place among them.
#include "join/opencl/index.h"

// Returns the distinct keys, each with its carried word if no key repeats.
static jb_cl_tuples index_sorted(jb_cl_job *job, jb_cl_index *index) {
    jb_cl *const cl = &job->cl;
    const jb_cl_tuples rows = index->rows;
    jb_mem heads = jb_cl_buffer(cl, rows.count * sizeof(cl_uint));
    JB_LAUNCH(cl, "run_heads", rows.count, MEM(rows.keys), MEM(heads));
    jb_mem heads_before = jb_cl_scan(cl, heads, rows.count);
    jb_cl_tuples distinct = {rows.keys, rows.carried,
                             index->slots = jb_cl_total(cl, heads_before, rows.count)};
    if (distinct.count < rows.count) {
        distinct.keys = jb_cl_words(cl, distinct.count);
        index->starts = jb_cl_buffer(cl, (distinct.count + 1) * sizeof(cl_ulong));
        index->row_slots = jb_cl_buffer(cl, rows.count * sizeof(cl_uint));
        index->runs = job->wanted.pairs ? rows.carried : NULL;
        JB_LAUNCH(cl, "run_starts", rows.count, MEM(rows.keys), MEM(heads_before),
                  MEM(distinct.keys), MEM(index->starts), MEM(index->row_slots));
    }
    jb_cl_drop(cl, heads);
    jb_cl_drop(cl, heads_before);
    return distinct;
}

void jb_cl_sort_merge(jb_cl_job *job, jb_cl_tuples build, jb_cl_tuples probe) {
    jb_cl *const cl = &job->cl;
    cl->phase = JB_PHASE_SORT;
    jb_cl_index index = {.rows = jb_cl_sort(cl, build)};
    probe = jb_cl_sort(cl, probe);
    const jb_cl_tuples distinct = index_sorted(job, &index);
    const jb_cl_matches matches = jb_cl_start_matches(job, &index, probe);
    jb_mem ranks = jb_cl_merge_ranks(cl, probe, distinct);
    JB_LAUNCH(cl, "probe_sorted", probe.count, MEM(probe.keys), MEM(ranks), MEM(distinct.keys),
              UINT(distinct.count), MEM(distinct.carried), MATCHES(matches));
    jb_cl_drop(cl, ranks);
    jb_cl_emit_matches(job, &index, &matches);
}
