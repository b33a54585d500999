#include "join/opencl/job.h"

// Where one match is enough, each round tries this many times more of a run than the last.
enum { ROUND_GROWTH = 8 };

void jb_cl_emit_pairs(jb_cl_job *job, jb_cl_tuples pairs) {
    jb_cl_rows rows = {.count = pairs.count};
    rows.lists[job->probe] = pairs.keys;
    rows.lists[job->build] = pairs.carried;
    jb_cl_filter_rows(job, &job->terms.residual, &rows);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        if (job->row_marks[side])
            JB_LAUNCH(&job->cl, "mark_rows", rows.count, MEM(rows.lists[side]),
                      MEM(job->row_marks[side]));
    if (job->emits.pairs)
        jb_cl_sink(job, rows);
}

void jb_cl_emit_runs(jb_cl_job *job, jb_cl_expansion runs) {
    jb_cl *const cl = &job->cl;
    jb_mem settled = job->emits.pairs ? NULL : job->row_marks[job->probe];
    for (size_t limit = settled ? 1 : UINT32_MAX; runs.skip < JB_MAX_ROWS;
         runs.skip += limit, limit = jb_min(limit * ROUND_GROWTH, JB_MAX_ROWS)) {
        jb_cl_count_pairs(cl, &runs, limit, settled);
        for (uint64_t first = 0; first < runs.pairs && !jb_failed(cl->error);
             first += job->output_rows) {
            const size_t before = cl->device->acquisitions;
            jb_cl_emit_pairs(
                job, jb_cl_expand(cl, &runs, first, jb_min(runs.pairs - first, job->output_rows)));
            jb_device_drop_since(cl->device, before);
        }
        jb_cl_drop(cl, runs.offsets);
        jb_cl_drop(cl, runs.begins);
        if (!runs.pairs)
            return;
    }
}

void jb_cl_emit_level(jb_cl_job *job, jb_side side, jb_cl_array carried, size_t count,
                      jb_mem levels, uint8_t level) {
    const size_t before = job->cl.device->acquisitions;
    const jb_cl_tuples selected = jb_cl_select(&job->cl, count, levels, level, NULL, &carried);
    jb_cl_sink(job, jb_cl_singles(side, selected.carried, selected.count));
    jb_device_drop_since(job->cl.device, before);
}

void jb_cl_emit_marked_rows(jb_cl_job *job, jb_side side) {
    const jb_cl_rows rows = {.count = job->pieces[side].rows};
    jb_mem levels = NULL;
    job->cl.phase = JB_PHASE_FINISH;
    jb_cl_test(job, &job->terms.drops[side], &rows, JB_ROW_DROPPED, &levels);
    jb_cl_lower(&job->cl, rows.count, job->row_marks[side], NULL, JB_ROW_ALONE, &levels);
    jb_cl_emit_level(job, side, (jb_cl_array){0}, rows.count, levels,
                     jb_cl_emitted_level(&job->emits, side));
    jb_cl_drop(&job->cl, levels);
}
