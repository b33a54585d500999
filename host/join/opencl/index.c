#include "join/opencl/index.h"

jb_cl_matches jb_cl_start_matches(jb_cl_job *job, const jb_cl_index *index, jb_cl_tuples probe) {
    jb_cl *const cl = &job->cl;
    const jb_emits *const wanted = &job->wanted;
    cl->phase = JB_PHASE_PROBE;
    return (jb_cl_matches){
        .probe = probe,
        .has_runs = index->runs,
        .marks = jb_emits_singles(wanted, job->build) ? jb_cl_filled(cl, index->slots, 0) : NULL,
        .hit_probe =
            wanted->pairs || wanted->matched[job->probe] ? jb_cl_words(cl, probe.count) : NULL,
        .hit_build = wanted->pairs ? jb_cl_words(cl, probe.count) : NULL,
        .missed = wanted->unmatched[job->probe] ? jb_cl_words(cl, probe.count) : NULL,
        .cursors = jb_cl_filled(cl, 2 * sizeof(cl_uint), 0),
    };
}

static void emit_runs(jb_cl_job *job, const jb_cl_index *index, jb_cl_tuples hits) {
    jb_cl_emit_runs(job,
                    (jb_cl_expansion){.hits = hits, .starts = index->starts, .runs = index->runs});
}

// Where one match is enough for a build row, one probe row tries each run first. Unless a residual
// sets the rows apart, that settles the run, and its other hits need not be expanded.
static void settle_runs(jb_cl_job *job, const jb_cl_index *index, jb_cl_tuples hits) {
    jb_cl *const cl = &job->cl;
    for (int first = 1; first >= 0; first--) {
        const size_t before = cl->device->acquisitions;
        jb_mem open = jb_cl_filled(cl, index->slots * sizeof(cl_uint), (uint8_t)first);
        jb_mem levels = jb_cl_buffer(cl, hits.count);
        JB_LAUNCH(cl, "open_slots", first ? 0 : index->rows.count, MEM(index->rows.carried),
                  MEM(index->row_slots), MEM(job->row_marks[job->build]), MEM(open));
        JB_LAUNCH(cl, "hit_open_slots", hits.count, MEM(hits.keys), MEM(open), UINT(first),
                  MEM(levels));
        emit_runs(job, index,
                  jb_cl_select(cl, hits.count, levels, JB_ROW_PAIRED,
                               &(jb_cl_array){hits.keys, cl->width},
                               &(jb_cl_array){hits.carried, cl->width}));
        jb_device_drop_since(cl->device, before);
    }
}

void jb_cl_emit_matches(jb_cl_job *job, const jb_cl_index *index, const jb_cl_matches *m) {
    jb_cl *const cl = &job->cl;
    struct {
        cl_uint hits, misses;
    } found;
    jb_cl_drop(cl, m->probe.keys);
    jb_cl_drop(cl, m->probe.carried);
    jb_cl_read(cl, &found, m->cursors, 0, sizeof found);
    if (job->wanted.matched[job->probe])
        jb_cl_sink(job, jb_cl_singles(job->probe, m->hit_probe, found.hits));
    if (m->missed)
        jb_cl_sink(job, jb_cl_singles(job->probe, m->missed, found.misses));
    const jb_cl_tuples hits = {m->hit_build, m->hit_probe, found.hits};
    if (m->has_runs && !job->emits.pairs && job->row_marks[job->build])
        settle_runs(job, index, hits);
    else if (m->has_runs)
        emit_runs(job, index, hits);
    else if (job->wanted.pairs)
        jb_cl_emit_pairs(job, (jb_cl_tuples){m->hit_probe, m->hit_build, found.hits});
    if (!m->marks)
        return;
    jb_mem levels = NULL;
    jb_cl_lower(cl, index->rows.count, m->marks, index->row_slots, JB_ROW_ALONE, &levels);
    jb_cl_emit_level(job, job->build, (jb_cl_array){index->rows.carried, cl->width},
                     index->rows.count, levels, jb_cl_emitted_level(&job->wanted, job->build));
}
