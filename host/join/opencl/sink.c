#include "join/opencl/job.h"

// Output rows on the device.
typedef struct jb_cl_chunk {
    struct jb_cl_chunk *next;
    bool has[2];
    size_t rows;
    struct jb_cl_column columns[];
} chunk;

void jb_cl_filter_rows(jb_cl_job *job, const jb_condition *condition, jb_cl_rows *rows) {
    if (!condition->count || !rows->count)
        return;
    jb_cl *const cl = &job->cl;
    jb_mem levels = NULL;
    jb_cl_test(job, condition, rows, JB_ROW_DROPPED, &levels);
    // Keys that are checked again come last in a residual, and hardly ever fail.
    if (!levels || (jb_term_is_key(condition->terms) &&
                    jb_cl_select(cl, rows->count, levels, JB_ROW_DROPPED, NULL, NULL).count == 0)) {
        jb_cl_drop(cl, levels);
        return;
    }
    const jb_cl_array left = {rows->lists[JB_LEFT], cl->width},
                      right = {rows->lists[JB_RIGHT], cl->width};
    const jb_cl_tuples kept =
        jb_cl_select(cl, rows->count, levels, JB_ROW_PAIRED, left.values ? &left : NULL,
                     right.values ? &right : NULL);
    jb_cl_drop(cl, levels);
    jb_cl_drop(cl, left.values);
    jb_cl_drop(cl, right.values);
    rows->lists[JB_LEFT] = kept.keys;
    rows->lists[JB_RIGHT] = kept.carried;
    rows->count = kept.count;
}

static struct jb_cl_column make_column(jb_cl_job *job, const jb_column *source, jb_side side,
                                       const jb_cl_rows *rows) {
    jb_cl *const cl = &job->cl;
    const jb_cl_piece *const piece = &job->pieces[side];
    const size_t width = jb_kind_width(source->kind), bytes = rows->count * width;
    const bool carried = source == job->cargo[side].payload || source->kind == JB_ROW_NUMBER;
    const size_t offset = source->kind == JB_ROW_NUMBER ? piece->first : 0;
    jb_mem list = rows->lists[side];
    // The list is the column already, and is taken as it is unless most of its buffer is unused.
    if (carried && width == cl->width && !offset && list && list->bytes / 4 <= bytes)
        return (struct jb_cl_column){.of = source, .values = list};
    const struct jb_cl_column from =
        carried ? (struct jb_cl_column){0} : *jb_cl_column_of(piece, source);
    const struct jb_cl_column made = {.of = source,
                                      .values = jb_cl_buffer(cl, bytes),
                                      .valid = from.valid ? jb_cl_buffer(cl, rows->count) : NULL};
    JB_LAUNCH(cl, "gather", rows->count, MEM(list), MEM(from.values), UINT(carried ? 0 : width),
              UINT(offset), MEM(from.valid), MEM(made.values), UINT(width), MEM(made.valid));
    return made;
}

static void give_up_chunk(jb_device *device, const chunk *c, size_t column_count) {
    for (size_t i = 0; c && i < column_count; i++) {
        jb_device_give_up(device, c->columns[i].values);
        jb_device_give_up(device, c->columns[i].valid);
    }
}

// Returns the ticket of the last transfer. No kernel may still be writing the chunk.
static size_t start_download(const jb_cl_session *session, const chunk *c, jb_result *result,
                             jb_error *error) {
    jb_chunk *const to = jb_result_add_chunk(result, session->query, c->has[JB_LEFT],
                                             c->has[JB_RIGHT], c->rows, error);
    if (!to)
        return 0;
    to->rows = c->rows;
    size_t ticket = 0;
    for (size_t i = 0; i < result->column_count; i++) {
        const jb_column *const column = &to->columns[i];
        if (column->values)
            ticket = jb_courier_send(session->device,
                                     (jb_transfer){c->columns[i].values, column->values,
                                                   c->rows * jb_kind_width(column->kind), false});
        if (column->valid)
            ticket = jb_courier_send(
                session->device, (jb_transfer){c->columns[i].valid, column->valid, c->rows, false});
    }
    return ticket;
}

static void await_download(jb_cl_job *job) {
    if (!job->leaving)
        return;
    const double start = jb_now();
    jb_courier_wait(job->cl.device, job->leaving_ticket, job->cl.error);
    job->profile->seconds[JB_PHASE_DOWNLOAD] += jb_now() - start;
    give_up_chunk(job->cl.device, job->leaving, job->query->column_count);
    job->leaving = NULL;
    jb_result_flush(job->result, job->cl.error);
}

// A chunk stays on the device if it should and can. Otherwise it leaves while the next is made.
static void store_chunk(jb_cl_job *job, chunk *c) {
    size_t bytes = 0;
    for (size_t i = 0; i < 2 * job->query->column_count; i++) {
        jb_mem buffer = i % 2 ? c->columns[i / 2].valid : c->columns[i / 2].values;
        if (buffer) {
            buffer->kept = true;
            bytes += buffer->bytes;
        }
    }
    if (job->session->resident && !job->result->writer && bytes <= job->result_budget) {
        job->result_budget -= bytes;
        c->next = job->session->chunks;
        job->session->chunks = c;
        return;
    }
    jb_cl_finish(&job->cl);
    await_download(job);
    job->leaving = c;
    job->leaving_ticket = start_download(job->session, c, job->result, job->cl.error);
    job->profile->transferred = true;
}

void jb_cl_sink(jb_cl_job *job, jb_cl_rows rows) {
    jb_cl *const cl = &job->cl;
    const jb_query *const query = job->query;
    jb_cl_filter_rows(job, &job->terms.where, &rows);
    chunk *const c =
        rows.count ? jb_allocate_zeroed(
                         cl->arena, sizeof *c + query->column_count * sizeof *c->columns, cl->error)
                   : NULL;
    if (!c)
        return;
    *c = (chunk){.has = {!rows.padded[JB_LEFT], !rows.padded[JB_RIGHT]}, .rows = rows.count};
    job->result->rows += rows.count;
    for (size_t i = 0; i < query->column_count; i++) {
        const jb_side side = jb_source_side(&query->columns[i], c->has[JB_LEFT], c->has[JB_RIGHT]);
        if (side == JB_CONSTANT)
            continue;
        const struct jb_cl_column made = c->columns[i] =
            make_column(job, query->columns[i].sources[side], side, &rows);
        if (job->sums)
            JB_LAUNCH(cl, "sum", rows.count, MEM(made.values), UINT(jb_kind_width(made.of->kind)),
                      MEM(made.valid), MEM(job->sums), UINT(i));
    }
    if (!job->sums && !jb_failed(cl->error))
        store_chunk(job, c);
}

void jb_cl_finish_sink(jb_cl_job *job) {
    jb_cl_finish(&job->cl);
    await_download(job);
    if (job->sums)
        jb_cl_read(&job->cl, job->result->sums, job->sums, 0,
                   job->query->column_count * sizeof(uint64_t));
}

bool jb_cl_fetch_chunks(jb_cl_session *session, jb_result *result, jb_error *error) {
    for (const chunk *c = session->chunks; c && result; c = c->next)
        start_download(session, c, result, error);
    jb_courier_wait(session->device, SIZE_MAX, error);
    for (; session->chunks; session->chunks = session->chunks->next)
        give_up_chunk(session->device, session->chunks, session->query->column_count);
    return !jb_failed(error);
}
