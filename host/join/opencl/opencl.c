#include <string.h>

#include "join/opencl/job.h"

static void (*const strategies[JB_STRATEGIES])(jb_cl_job *, jb_cl_tuples, jb_cl_tuples) = {
    [JB_BROADCAST_HASH] = jb_cl_broadcast_hash, [JB_SHUFFLE_HASH] = jb_cl_shuffle_hash,
    [JB_SORT_MERGE] = jb_cl_sort_merge,         [JB_NESTED_LOOP] = jb_cl_nested_loop,
    [JB_CARTESIAN] = jb_cl_nested_loop,         [JB_RANGE_JOIN] = jb_cl_nested_loop,
};

static bool compares_reals(const jb_condition *condition) {
    for (size_t i = 0; i < condition->count; i++)
        if (condition->terms[i].domain == JB_REAL)
            return true;
    return false;
}

const char *jb_cl_obstacle(const jb_query *query, const jb_device *device,
                           const jb_tuning *tuning) {
    if (tuning->group > device->info.largest_group ||
        tuning->local_bytes > device->info.local_bytes)
        return "this device's work-groups or local memory are too small for the tuning";
    if (!device->info.has_doubles && (compares_reals(&query->on) || compares_reals(&query->where)))
        return "this device has no double precision";
    return NULL;
}

static jb_cl launcher_of(jb_cl_session *session, jb_error *error) {
    return (jb_cl){.device = session->device,
                   .tuning = session->tuning,
                   .events = &session->events,
                   .arena = &session->run_arena,
                   .error = error};
}

bool jb_cl_stage(jb_cl_session *session, jb_error *error) {
    if (!session->resident)
        return true;
    jb_cl cl = launcher_of(session, error);
    jb_cl_piece *const sides = jb_allocate(&session->arena, 2 * sizeof *sides, error);
    JB_TRY(sides);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        JB_TRY(
            jb_cl_list_columns(&sides[side], session->query, side, NULL, &session->arena, error));
    // A run that has to cut the tables up after all, because of its build side, evicts them.
    size_t rows[2], spare;
    const jb_side smaller = sides[JB_LEFT].rows < sides[JB_RIGHT].rows ? JB_LEFT : JB_RIGHT;
    jb_cl_fit_pieces(session->query, session->device, sides, smaller, rows, &spare);
    if (rows[JB_LEFT] < sides[JB_LEFT].rows || rows[JB_RIGHT] < sides[JB_RIGHT].rows)
        return true;
    session->staged = sides;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        jb_cl_load_piece(&cl, &sides[side], NULL);
    return jb_courier_wait(session->device, SIZE_MAX, error) && !jb_failed(error);
}

static void evict(jb_cl_session *session) {
    for (jb_side side = JB_LEFT; session->staged && side <= JB_RIGHT; side++)
        jb_cl_unload_piece(session->device, &session->staged[side]);
    session->staged = NULL;
}

// The joins of pieces, with the probe side's running fastest. While one runs, the next is uploaded.
typedef struct {
    jb_cl_job *job;
    size_t counts[2];    // of each side's pieces
    jb_cl_piece next[2]; // on their way
    jb_mem *marks[2];    // for each piece
} schedule;

static size_t piece_at(const schedule *s, jb_side side, size_t step) {
    return side == s->job->probe ? step % s->counts[side] : step / s->counts[s->job->probe];
}

static bool piece_changes(const schedule *s, jb_side side, size_t step) {
    return step == 0 || piece_at(s, side, step) != piece_at(s, side, step - 1);
}

static void start_loading(schedule *s, size_t step) {
    jb_cl_job *const job = s->job;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        if (!piece_changes(s, side, step))
            continue;
        jb_cl_piece *const piece = &s->next[side];
        piece->first = piece_at(s, side, step) * job->piece_rows[side];
        piece->rows = jb_min(job->query->tables[side]->rows - piece->first, job->piece_rows[side]);
        jb_cl_load_piece(&job->cl, piece,
                         job->session->staged ? &job->session->staged[side] : NULL);
        job->profile->transferred |= piece->ticket > 0;
    }
}

static void take_pieces(schedule *s, size_t step) {
    jb_cl_job *const job = s->job;
    const double start = jb_now();
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        if (!piece_changes(s, side, step))
            continue;
        jb_cl_piece done = job->pieces[side];
        jb_cl_unload_piece(job->cl.device, &done);
        job->pieces[side] = s->next[side];
        s->next[side] = done;
        jb_courier_wait(job->cl.device, job->pieces[side].ticket, job->cl.error);
    }
    if (job->profile->transferred)
        job->profile->seconds[JB_PHASE_UPLOAD] += jb_now() - start;
}

static void join_pieces(const schedule *s, size_t step) {
    jb_cl_job *const job = s->job;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        jb_mem *const marks = &s->marks[side][piece_at(s, side, step)];
        if (job->marks_rows && jb_emits_singles(&job->emits, side) && !*marks)
            *marks = jb_cl_filled(&job->cl, job->pieces[side].rows, 0);
        job->row_marks[side] = *marks;
    }
    const size_t before = job->cl.device->acquisitions;
    jb_cl_tuples tuples[2];
    jb_cl_make_tuples(job, tuples);
    strategies[job->method.strategy](job, tuples[job->build], tuples[job->probe]);
    jb_device_drop_since(job->cl.device, before);
    // A piece's marks are final once it has met the other side's last piece.
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        if (job->row_marks[side] &&
            piece_at(s, jb_other(side), step) + 1 == s->counts[jb_other(side)])
            jb_cl_emit_marked_rows(job, side);
}

static bool run(schedule *s) {
    jb_cl_job *const job = s->job;
    jb_cl *const cl = &job->cl;
    JB_TRY(jb_cl_plan_pieces(job));
    jb_end_phase(job->profile, JB_PHASE_PREPARE);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        const jb_cl_piece *const listed = &job->pieces[side];
        const size_t bytes = listed->column_count * sizeof *listed->columns;
        s->counts[side] = jb_max(jb_divide_up(listed->rows, job->piece_rows[side]), 1);
        JB_TRY(s->marks[side] =
                   jb_allocate_zeroed(cl->arena, s->counts[side] * sizeof(jb_mem), cl->error));
        JB_TRY(s->next[side].columns = jb_allocate(cl->arena, bytes, cl->error));
        memcpy(s->next[side].columns, listed->columns, bytes);
        s->next[side].column_count = listed->column_count;
    }
    const size_t steps = job->profile->pieces = s->counts[JB_LEFT] * s->counts[JB_RIGHT];
    if (steps > 1)
        evict(job->session);
    start_loading(s, 0);
    take_pieces(s, 0);
    JB_TRY(jb_cl_plan_tuples(job));
    if (job->query->output == JB_OUTPUT_SUM)
        job->sums = jb_cl_filled(cl, job->query->column_count * sizeof(uint64_t), 0);
    for (size_t step = 0; step < steps && !jb_failed(cl->error); step++) {
        const bool more = step + 1 < steps;
        if (more)
            start_loading(s, step + 1);
        join_pieces(s, step);
        if (more)
            take_pieces(s, step + 1);
    }
    job->profile->pruned_rows /= s->counts[job->build]; // each had a filter of its own
    jb_cl_finish_sink(job);
    return !jb_failed(cl->error);
}

bool jb_cl_join(jb_cl_session *session, jb_method *method, jb_result *result, jb_profile *profile,
                jb_error *error) {
    jb_device *const device = session->device;
    const size_t before = device->acquisitions,
                 resident_bytes = device->peak_bytes = device->used_bytes;
    jb_cl_job job = {.cl = launcher_of(session, error),
                     .session = session,
                     .query = session->query,
                     .method = *method,
                     .build = method->build,
                     .probe = jb_other(method->build),
                     .emits = jb_types[session->query->type].emits,
                     .result = result,
                     .profile = profile};
    job.cl.phase = JB_PHASE_PREPARE;
    schedule s = {.job = &job};
    const bool joined = run(&s);
    *method = job.method;
    jb_courier_wait(device, SIZE_MAX, error);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        jb_cl_unload_piece(device, &job.pieces[side]);
        jb_cl_unload_piece(device, &s.next[side]);
    }
    jb_device_drop_since(device, before);
    // What is in use now is the resident input and the result.
    profile->working_bytes = device->peak_bytes - jb_max(device->used_bytes, resident_bytes);
    return joined;
}

bool jb_cl_collect(jb_cl_session *session, jb_result *result, jb_profile *profile,
                   jb_error *error) {
    const bool fetched = jb_cl_fetch_chunks(session, jb_failed(error) ? NULL : result, error);
    jb_cl_account(&session->events, profile);
    jb_arena_release(&session->run_arena);
    return fetched;
}

void jb_cl_release(jb_cl_session *session) {
    evict(session);
    jb_arena_release(&session->arena);
}
