// One side goes to every rank. If its rows can come out on their own, no rank knows alone which do:
// each marks those that it has a match for, and the rank that a row came from merges its marks.
#include "mpi/split.h"

static bool all_usable(const jb_mpi_job *job, jb_side side) {
    const jb_terms *const terms = &job->terms;
    return !terms->filters[side].count &&
           !(terms->keys.count && terms->keys.terms[0].operands[side].column->valid);
}

bool jb_usable_rows(jb_mpi_job *job, jb_side side, bool emit, jb_table *usable) {
    *usable = job->slices.own[side];
    if (all_usable(job, side))
        return true;
    const bool kept = emit && jb_types[job->slices.query.type].emits.unmatched[side];
    jb_split split = {.job = job, .side = side, .bins = 2, .keeps_unusable = kept};
    jb_table others;
    jb_destination to[2];
    const bool ready = jb_split_rows(&split) && jb_table_for_bin(&split, 0, usable, &to[0]) &&
                       jb_table_for_bin(&split, 1, &others, &to[1]);
    if (ready)
        jb_move_rows(&split, to);
    jb_arena_release(&split.arena);
    return ready && jb_emit_alone(job, &others, side, NULL);
}

bool jb_join_everywhere(jb_mpi_job *job, const jb_table tables[2], jb_side sent) {
    const jb_query *const query = &job->slices.query;
    const jb_emits *const emits = &jb_types[query->type].emits;
    jb_table here[2] = {tables[JB_LEFT], tables[JB_RIGHT]};
    jb_slice *places;
    JB_TRY(jb_gather_rows(job, &tables[sent], &here[sent], &places));
    if (!jb_emits_singles(emits, sent))
        return jb_join_here(job, here, query->type);
    const bool others_kept = emits->unmatched[jb_other(sent)];
    if (emits->pairs)
        JB_TRY(jb_join_here(job, here,
                            jb_type_keeping(true, others_kept && sent == JB_RIGHT,
                                            others_kept && sent == JB_LEFT)));
    uint8_t *const marks = jb_mark_matches(job, here, sent, &query->on);
    return marks && jb_merge_bits(job, marks, places) &&
           jb_emit_alone(job, &tables[sent], sent, marks + places[jb_cluster.rank].first);
}

bool jb_broadcast_join(jb_mpi_job *job) {
    const jb_side build = job->request.method.build;
    jb_table tables[2] = {job->slices.own[JB_LEFT], job->slices.own[JB_RIGHT]};
    return jb_usable_rows(job, build, true, &tables[build]) &&
           jb_join_everywhere(job, tables, build);
}
