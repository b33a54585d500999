#include "join/cpu/index.h"

#include "join/cpu/emit.h"
#include "join/cpu/select.h"
#include "kernels/common/compare.h"
#include "kernels/cpu/mask.h"

// Added to the mark of a long run's first row once all its rows are matched.
enum { MARK_RUN_SETTLED = 4 };

// Runs that may be longer than this are copied faster than they are gathered in rounds.
enum { MOST_ROUNDS = 4 };

jb_find jb_need_for(const jb_emits *wanted, jb_side build) {
    return jb_emits_singles(wanted, build) ? JB_FIND_SLOTS
           : wanted->pairs                 ? JB_FIND_VALUES
                                           : JB_FIND_HITS;
}

static void pair_with_long_run(jb_worker *worker, const void *probe_word, const void *run,
                               size_t length) {
    const jb_job *const job = worker->job;
    if (!jb_one_match_settles(job, job->build)) {
        jb_emit_run(worker, probe_word, run, length);
        return;
    }
    uint8_t *const marks = job->row_marks[job->build];
    uint8_t *const first_mark = &marks[jb_number_at(job, run, 0)];
    if (__atomic_load_n(first_mark, __ATOMIC_RELAXED) & MARK_RUN_SETTLED)
        return;
    jb_emit_run(worker, probe_word, run, length);
    for (size_t i = 0; i < length; i++)
        if (!jb_is_matched(marks, jb_number_at(job, run, i)))
            return;
    __atomic_store_n(first_mark, JB_MARK_MATCHED | MARK_RUN_SETTLED, __ATOMIC_RELAXED);
}

// Emits the build rows that slot values stand for: each with its probe row, or with none, alone.
static void emit_values(jb_worker *worker, const jb_index *index, const void *probe,
                        const void *values, size_t count) {
    const jb_job *const job = worker->job;
    for (size_t done = 0, step; done < count; done += step) {
        const void *probe_words = jb_word_at(job, probe ? probe : values, done);
        const void *build_words = jb_word_at(job, values, done);
        size_t rows = step = count - done;
        jb_words room[2];
        if (index->runs) {
            rows = job->kernels->expand(&room[0], &room[1], probe_words, build_words, &step,
                                        index->runs);
            if (step == 0) {
                const size_t offset = jb_number_at(job, build_words, 0);
                build_words = jb_word_at(job, index->runs, offset + 1);
                rows = jb_number_at(job, index->runs, offset);
            } else {
                probe_words = &room[0];
                build_words = &room[1];
            }
        }
        if (!probe)
            for (size_t first = 0; first < rows; first += JB_BATCH)
                jb_emit_singles(worker, job->build, jb_word_at(job, build_words, first),
                                jb_min(rows - first, JB_BATCH));
        else if (step)
            jb_emit_pairs(worker, probe_words, build_words, rows);
        else
            pair_with_long_run(worker, probe_words, build_words, rows);
        step += !step;
    }
}

// Probe rows that have not met their whole runs yet.
typedef struct {
    jb_words probe, offsets, lengths;
} unfinished;

// Pairs each probe row with its run's first row, then with the second, and so on. That moves short
// runs in vectors, keeps the probe rows in order, and lets a row leave once a match settles it.
// Such rows get one round of long runs too: a residual that only checks the keys nearly always
// holds.
static void emit_in_rounds(jb_worker *worker, const jb_index *index, const void *probe,
                           const void *offsets, size_t count) {
    const jb_job *const job = worker->job;
    const jb_kernels *const kernels = job->kernels;
    const bool settles = jb_one_match_settles(job, job->probe);
    const size_t rounds = index->longest_run <= MOST_ROUNDS ? index->longest_run : settles;
    uint32_t places[JB_BATCH];
    unfinished rooms[2], *room = rooms;
    if (rounds && count) {
        kernels->narrow(places, offsets, count);
        kernels->gather(&room->lengths, index->runs, kernels->width, places, count);
    }
    for (size_t round = 1; round <= rounds && count; round++) {
        jb_words words;
        kernels->gather(&words, jb_word_at(job, index->runs, round), kernels->width, places, count);
        jb_emit_pairs(worker, probe, &words, count);
        jb_mask going = settles ? jb_unmatched_rows(job, job->probe, probe, count)
                                : jb_mask_of_bytes(NULL, count, 1);
        kernels->repeat(&words, &round, count);
        kernels->compare(&going, &room->lengths, &words, count, JB_ABOVE);
        const size_t left = jb_mask_count(&going);
        if (left == 0)
            return;
        if (left == count)
            continue;
        unfinished *const next = &rooms[room == rooms];
        kernels->compress(&next->probe, probe, &going, count);
        kernels->compress(&next->offsets, offsets, &going, count);
        count = kernels->compress(&next->lengths, &room->lengths, &going, count);
        room = next, probe = &room->probe, offsets = &room->offsets;
        kernels->narrow(places, offsets, count);
    }
    emit_values(worker, index, probe, offsets, count);
}

void jb_match(jb_worker *worker, const jb_index *index, const jb_batch *batch,
              const jb_found *found) {
    const jb_job *const job = worker->job;
    const size_t count = batch->count, hits = jb_mask_count(&found->hits);
    if (index->marks) {
        uint32_t slots[JB_BATCH + JB_OVERRUN];
        job->narrow->compress(slots, found->slots, &found->hits, count);
        jb_mark(job, index->marks, slots, hits, index->shared);
    }
    if (job->wanted.matched[job->probe])
        jb_emit_selected(worker, job->probe, batch->carried, &found->hits, count);
    if (job->wanted.unmatched[job->probe]) {
        const jb_mask misses = jb_mask_not(&found->hits, count);
        jb_emit_selected(worker, job->probe, batch->carried, &misses, count);
    }
    if (!job->wanted.pairs)
        return;
    const void *matched[] = {batch->carried, &found->values};
    jb_words room[2];
    jb_keep_selected(job, &found->hits, matched, count, room);
    if (index->runs)
        emit_in_rounds(worker, index, matched[0], matched[1], hits);
    else
        emit_values(worker, index, matched[0], matched[1], hits);
}

void jb_emit_marked_slots(jb_worker *worker, const jb_index *index, size_t begin, size_t end) {
    const jb_job *const job = worker->job;
    const uint8_t wanted = jb_emitted_mark(&job->wanted, job->build);
    for (size_t first = begin; index->marks && first < end; first += JB_BATCH) {
        const size_t count = jb_min(end - first, JB_BATCH);
        const jb_mask mask = jb_mask_of_bytes(index->marks + first, count, wanted);
        jb_words all, selected;
        const void *values = &all;
        if (index->table.buckets)
            job->kernels->tables[index->table.direct].values(&index->table, first, count, &all);
        else
            values = jb_word_at(job, index->sorted.values, first);
        emit_values(worker, index, NULL, &selected,
                    job->kernels->compress(&selected, values, &mask, count));
    }
}
