#include "join/cpu/emit.h"

#include "join/cpu/select.h"
#include "kernels/cpu/mask.h"

static jb_mask unmatched_of(const uint8_t *marks, const uint32_t *places, size_t count) {
    uint8_t seen[JB_BATCH];
    for (size_t i = 0; i < count; i++)
        seen[i] = __atomic_load_n(&marks[places[i]], __ATOMIC_RELAXED);
    return jb_mask_of_bytes(seen, count, JB_MARK_UNMATCHED);
}

void jb_mark(const jb_job *job, uint8_t *marks, const uint32_t *places, size_t count, bool shared) {
    uint32_t fresh[JB_BATCH + JB_OVERRUN];
    // Looking first keeps a line that other threads read from being taken from them.
    if (shared) {
        const jb_mask unmatched = unmatched_of(marks, places, count);
        count = job->narrow->compress(fresh, places, &unmatched, count);
        places = fresh;
    }
    for (size_t i = 0; i < count; i++)
        __atomic_store_n(&marks[places[i]], JB_MARK_MATCHED, __ATOMIC_RELAXED);
}

static void mark_rows(const jb_job *job, jb_side side, const void *words, size_t count) {
    uint32_t rows[JB_BATCH];
    job->kernels->narrow(rows, words, count);
    jb_mark(job, job->row_marks[side], rows, count, side == job->build);
}

jb_mask jb_unmatched_rows(const jb_job *job, jb_side side, const void *words, size_t count) {
    uint32_t rows[JB_BATCH];
    job->kernels->narrow(rows, words, count);
    return unmatched_of(job->row_marks[side], rows, count);
}

void jb_emit_pairs(jb_worker *worker, const void *probe, const void *build, size_t count) {
    const jb_job *const job = worker->job;
    const void *words[] = {job->probe == JB_LEFT ? probe : build,
                           job->probe == JB_LEFT ? build : probe};
    jb_words unmatched[2], room[2];
    if (job->terms.residual.count && jb_one_match_settles(job, job->build)) {
        const jb_mask open = jb_unmatched_rows(job, job->build, build, count);
        count = jb_keep_selected(job, &open, words, count, unmatched);
    }
    if (job->terms.residual.count && count)
        count = jb_keep_rows(job, &job->terms.residual, words, count, room);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        if (job->row_marks[side])
            mark_rows(job, side, words[side], count);
    if (job->emits.pairs)
        jb_sink_put(worker, words, count);
}

void jb_emit_run(jb_worker *worker, const void *probe_word, const void *build, size_t count) {
    const jb_job *const job = worker->job;
    const bool settles = jb_one_match_settles(job, job->probe);
    jb_words copies;
    job->kernels->repeat(&copies, probe_word, jb_min(count, JB_BATCH));
    // Where one match is enough, the first few candidates usually hold it.
    for (size_t done = 0, step = settles ? 2 : JB_BATCH; done < count && !jb_failed(job->error);
         done += step, step = jb_min(4 * step, JB_BATCH)) {
        if (settles && jb_is_matched(job->row_marks[job->probe], jb_number_at(job, probe_word, 0)))
            return;
        jb_emit_pairs(worker, &copies, jb_word_at(job, build, done), jb_min(count - done, step));
    }
}

void jb_emit_singles(jb_worker *worker, jb_side side, const void *words, size_t count) {
    const void *const sides[] = {side == JB_LEFT ? words : NULL, side == JB_LEFT ? NULL : words};
    jb_sink_put(worker, sides, count);
}

void jb_emit_selected(jb_worker *worker, jb_side side, const void *words, const jb_mask *mask,
                      size_t count) {
    jb_words selected;
    const size_t selected_count = jb_mask_count(mask);
    if (selected_count == 0)
        return;
    if (selected_count < count)
        worker->job->kernels->compress(&selected, words, mask, count);
    jb_emit_singles(worker, side, selected_count < count ? &selected : words, selected_count);
}

typedef struct {
    jb_job *job;
    jb_side side;
} sweep;

static void sweep_morsel(void *context, size_t begin, size_t end, size_t worker) {
    const sweep *const s = context;
    const uint8_t wanted = jb_emitted_mark(&s->job->emits, s->side);
    for (size_t first = begin; first < end; first += JB_BATCH) {
        const size_t count = jb_min(end - first, JB_BATCH);
        const jb_mask mask = jb_mask_of_bytes(s->job->row_marks[s->side] + first, count, wanted);
        jb_words rows;
        s->job->kernels->sequence(&rows, first, count);
        jb_emit_selected(&s->job->workers[worker], s->side, &rows, &mask, count);
    }
}

void jb_emit_marked_rows(jb_job *job) {
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        if (job->row_marks[side])
            jb_parallel(job->pool, job->marked_rows[side], JB_MORSEL_ROWS, sweep_morsel,
                        &(sweep){job, side});
}
