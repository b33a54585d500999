#include <string.h>

#include "mpi/job.h"

void jb_note_memory(jb_mpi_job *job, size_t bytes) {
    jb_profile *const profile = &job->execution->profile;
    profile->working_bytes = jb_max(profile->working_bytes, job->slices.arena.bytes + bytes);
}

static void add_profile(jb_profile *sum, const jb_profile *part) {
    for (jb_phase phase = 0; phase < JB_PHASES; phase++)
        sum->seconds[phase] += part->seconds[phase];
    for (size_t i = 0; part->kernels[i].name; i++) {
        size_t at = 0;
        while (sum->kernels[at].name && strcmp(sum->kernels[at].name, part->kernels[i].name) != 0)
            at++;
        if (at + 1 == JB_MOST_KERNELS)
            continue;
        sum->kernels[at].name = part->kernels[i].name;
        sum->kernels[at].seconds += part->kernels[i].seconds;
    }
    sum->pruned_rows += part->pruned_rows;
    sum->pieces = jb_max(sum->pieces, part->pieces);
    sum->transferred |= part->transferred;
    sum->text_on_host |= part->text_on_host;
    sum->mark = jb_now();
}

// Rows arrive in the host's memory, so a device's transfers are always on the clock.
static bool execute(jb_mpi_job *job, jb_execution *local) {
    jb_error *const error = job->slices.error;
    jb_end_phase(&job->execution->profile, JB_PHASE_EXCHANGE);
    local->backend = job->execution->backend;
    local->backend.placement = JB_PLACEMENT_HOST;
    const bool ran = jb_execution_stage(local, error) && jb_execution_complete(local, error);
    add_profile(&job->execution->profile, &local->profile);
    jb_note_memory(job, local->profile.working_bytes);
    if (local->result.fault)
        job->execution->result.fault = "a plug-in named a row or a worker that does not exist";
    return ran;
}

static bool emit(jb_mpi_job *job, const jb_query *query, jb_request request) {
    jb_execution local = {.query = query, .request = request};
    jb_result *const all = &job->execution->result, *const part = &local.result;
    const bool ran = execute(job, &local);
    for (jb_chunk *chunk; ran && (chunk = part->chunks);) {
        part->chunks = chunk->next;
        chunk->next = atomic_exchange(&all->chunks, chunk);
    }
    for (size_t i = 0; ran && i < all->column_count; i++)
        all->sums[i] += part->sums[i];
    all->rows += part->rows;
    jb_arena_hand_over(&part->arena, &all->arena);
    jb_execution_release(&local);
    return ran;
}

bool jb_join_here(jb_mpi_job *job, const jb_table tables[2], jb_join_type type) {
    jb_query query = job->slices.query;
    query.type = type;
    job->joined_rows += tables[JB_LEFT].rows + tables[JB_RIGHT].rows;
    return jb_restate(&job->slices, &query, tables) && emit(job, &query, job->request);
}

// This is an outer or anti join with an empty table, and a WHERE on the marks as NULL flags.
bool jb_emit_alone(jb_mpi_job *job, const jb_table *table, jb_side side, const uint8_t *marks) {
    jb_query query = job->slices.query;
    const jb_emits *const emits = &jb_types[query.type].emits;
    if (!table->rows || !(marks ? jb_emits_singles(emits, side) : emits->unmatched[side]))
        return true;
    jb_table tables[2] = {job->slices.own[JB_LEFT], job->slices.own[JB_RIGHT]};
    tables[side] = *table;
    tables[jb_other(side)].rows = 0;
    JB_TRY(jb_restate(&job->slices, &query, tables));
    query.type = jb_type_keeping(emits->pairs, side == JB_LEFT, side == JB_RIGHT);
    jb_column marked = table->columns[0];
    marked.valid = (uint8_t *)marks;
    if (marks)
        jb_require(&query, side, &marked, emits->matched[side] ? JB_IS_NOT_NULL : JB_IS_NULL);
    const jb_strategy strategy = job->terms.keys.count ? JB_BROADCAST_HASH : JB_NESTED_LOOP;
    return emit(job, &query, (jb_request){.method = {strategy, .build = jb_other(side)}});
}

static void swap_sides(jb_query *query) {
    const jb_table *const left = query->tables[JB_LEFT];
    query->tables[JB_LEFT] = query->tables[JB_RIGHT];
    query->tables[JB_RIGHT] = left;
    for (jb_term *term = query->on.terms; term < query->on.terms + query->on.count; term++) {
        for (jb_operand *operand = term->operands; operand < term->operands + 2; operand++)
            if (operand->side != JB_CONSTANT)
                operand->side = jb_other(operand->side);
        if (jb_term_spans(term))
            *term = (jb_term){
                jb_mirror(term->op), term->domain, {term->operands[1], term->operands[0]}};
    }
}

// This is a semi join that gives row numbers.
uint8_t *jb_mark_matches(jb_mpi_job *job, const jb_table tables[2], jb_side side,
                         const jb_condition *condition) {
    static const jb_column row_number = {.name = "row", .kind = JB_ROW_NUMBER};
    jb_slices *const s = &job->slices;
    jb_query query = {.tables = {&s->own[JB_LEFT], &s->own[JB_RIGHT]},
                      .type = JB_SEMI,
                      .on = *condition,
                      .output = JB_OUTPUT_PAIRS,
                      .columns = s->query.columns};
    uint8_t *const marks = jb_allocate_zeroed(&s->arena, tables[side].rows, s->error);
    if (!marks || !jb_restate(s, &query, tables))
        return NULL;
    query.columns = &(jb_output_column){"row", {&row_number, NULL}};
    query.column_count = 1;
    jb_execution local = {.query = &query, .request = job->request};
    local.request.method.filter = JB_FILTER_NONE;
    if (side == JB_RIGHT) {
        swap_sides(&query);
        local.request.method.build = jb_other(local.request.method.build);
    }
    const bool ran = execute(job, &local);
    for (const jb_chunk *chunk = local.result.chunks; ran && chunk; chunk = chunk->next)
        for (size_t i = 0; i < chunk->rows; i++)
            marks[((const int32_t *)chunk->columns[0].values)[i]] = 1;
    jb_execution_release(&local);
    jb_end_phase(&job->execution->profile, JB_PHASE_FINISH);
    return ran ? marks : NULL;
}
