// A join over all the ranks. Its plan goes by the sizes of the whole tables and by nothing that
// differs between machines, so every rank comes to the same one.
#include "mpi/job.h"

// `auto` tries a filter when the probe side is this many times the build side.
enum { FILTERED_SIZE_RATIO = 4 };

static double side_bytes(const jb_slices *s, jb_side side) {
    const jb_arrays arrays = jb_arrays_of(s, &s->own[side]);
    size_t row_bytes = 0;
    for (size_t i = 0; i < arrays.count; i++)
        row_bytes += arrays.of[i].width;
    return (double)row_bytes * (double)s->whole->tables[side]->rows;
}

// Whichever sends less, unless a broadcast would need marks, which cost a second join.
static jb_strategy choose_exchange(const jb_slices *s, jb_side build) {
    const double shuffled = side_bytes(s, JB_LEFT) + side_bytes(s, JB_RIGHT);
    return !jb_emits_singles(&jb_types[s->query.type].emits, build) &&
                   side_bytes(s, build) * (double)jb_cluster.ranks <= shuffled
               ? JB_BROADCAST_HASH
               : JB_SHUFFLE_HASH;
}

static bool shuffles(const jb_mpi_job *job) {
    const jb_strategy strategy = job->request.method.strategy;
    return jb_strategies[strategy].plugin
               ? job->terms.keys.count > 0
               : strategy == JB_SHUFFLE_HASH || strategy == JB_SORT_MERGE;
}

static bool merge_bits(void *words, size_t count, jb_error *error) {
    for (size_t done = 0, step = jb_divide_up(jb_message_bytes, 4); done < count; done += step)
        JB_TRY(jb_reduce((uint32_t *)words + done, jb_min(count - done, step), MPI_UINT32_T,
                         MPI_BOR, error));
    return true;
}

static bool follow_spark(jb_mpi_job *job) {
    jb_execution *const e = job->execution;
    jb_spark_peers peers = {.sum = jb_sum, .merge_bits = merge_bits};
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        peers.rows[side] =
            jb_slice_of(e->query->tables[side]->rows, jb_cluster.rank, jb_cluster.ranks).count;
    JB_TRY(jb_spark_decide_among(&peers, &e->spark, e->query, &e->request.spark, job->slices.pool,
                                 job->slices.error));
    job->request = jb_spark_request(&e->request, &e->spark.final);
    job->spreads_hot_keys = e->spark.final.splits_skew;
    return true;
}

static bool plan(jb_mpi_job *job) {
    jb_execution *const e = job->execution;
    const size_t rows[2] = {e->query->tables[JB_LEFT]->rows, e->query->tables[JB_RIGHT]->rows};
    jb_request *const request = &job->request;
    jb_method *const method = &request->method;
    *request = e->request;
    job->spreads_hot_keys = true;
    JB_TRY(method->strategy != JB_STRATEGY_SPARK || follow_spark(job));
    if (request->any_build)
        method->build = rows[JB_LEFT] < rows[JB_RIGHT] ? JB_LEFT : JB_RIGHT;
    if (method->strategy == JB_STRATEGY_AUTO)
        method->strategy = job->terms.keys.count ? choose_exchange(&job->slices, method->build)
                                                 : jb_execution_method(e).strategy;
    if (request->any_filter && shuffles(job) &&
        rows[method->build] * FILTERED_SIZE_RATIO <= rows[jb_other(method->build)]) {
        method->filter = JB_FILTER_BLOOM;
        method->filter_on_trial = true;
    }
    request->any_filter = false;
    // A loop may still run along whichever of its inputs suits it.
    request->any_build &= !jb_strategies[method->strategy].needs_key && !shuffles(job);
    e->chosen = *method;
    return true;
}

// NOT IN is an anti join of the left rows that have a key, or of none if any right row lacks one.
static bool settle_nulls(jb_mpi_job *job) {
    jb_slices *const s = &job->slices;
    if (!jb_types[s->query.type].null_aware)
        return true;
    s->query.type = JB_ANTI;
    const jb_operand *const keys = s->query.on.terms[0].operands;
    double unknown = jb_has_nulls(keys[JB_RIGHT].column, s->own[JB_RIGHT].rows);
    JB_TRY(jb_sum(&unknown, 1, s->error));
    if (unknown > 0)
        s->own[JB_LEFT].rows = s->own[JB_RIGHT].rows = 0;
    else if (keys[JB_LEFT].column->valid && s->whole->tables[JB_RIGHT]->rows)
        jb_require(&s->query, JB_LEFT, keys[JB_LEFT].column, JB_IS_NOT_NULL);
    return true;
}

static bool join(jb_mpi_job *job) {
    jb_execution *const e = job->execution;
    JB_TRY(jb_result_init(&e->result, e->query, job->slices.error) &&
           jb_slices_init(&job->slices) && settle_nulls(job));
    jb_place_terms(&job->terms, &job->slices.query);
    JB_TRY(plan(job));
    jb_end_phase(&e->profile, JB_PHASE_PREPARE);
    return shuffles(job) ? jb_shuffle_join(job) : jb_broadcast_join(job);
}

static bool outputs_texts(const jb_query *query) {
    bool any = false;
    for (const jb_output_column *c = query->columns; c < query->columns + query->column_count; c++)
        any |= c->sources[jb_source_side(c, true, true)]->kind == JB_TEXT;
    return any;
}

bool jb_mpi_stage(jb_execution *e, jb_error *error) {
    (void)e;
    return !jb_failed(error);
}

bool jb_mpi_run(jb_execution *e, jb_error *error) {
    e->profile = (jb_profile){.mark = jb_now()};
    jb_mpi_job job = {.slices = {.whole = e->query, .pool = e->backend.pool, .error = error},
                      .execution = e};
    if (!jb_failed(error))
        join(&job);
    if (outputs_texts(e->query)) // they refer to the bytes that arrived
        jb_arena_hand_over(&job.slices.arena, &e->result.arena);
    jb_arena_release(&job.slices.arena);
    // The clock stops when the last rank is done.
    size_t joined[JB_MOST_RANKS], all = 0, most = 0;
    JB_TRY(jb_agree(error));
    MPI_Allgather(&job.joined_rows, 1, MPI_UINT64_T, joined, 1, MPI_UINT64_T, MPI_COMM_WORLD);
    for (size_t rank = 0; rank < jb_cluster.ranks; rank++) {
        all += joined[rank];
        most = jb_max(most, joined[rank]);
    }
    e->profile.imbalance = all ? (double)(most * jb_cluster.ranks) / (double)all - 1 : 0;
    return true;
}

// Times are the ranks' mean, and counts their sum.
bool jb_mpi_collect(jb_execution *e, jb_error *error) {
    jb_profile *const p = &e->profile;
    size_t *const counts[] = {&p->working_bytes, &p->pruned_rows, &p->sent_bytes};
    for (size_t i = 0; i < JB_COUNT(counts); i++)
        JB_TRY(jb_reduce(counts[i], 1, MPI_UINT64_T, MPI_SUM, error));
    for (jb_phase phase = 0; phase < JB_PHASES; phase++)
        p->seconds[phase] /= (double)jb_cluster.ranks;
    return jb_sum(p->seconds, JB_PHASES, error);
}
