#include <string.h>

#include "join/keys.h"
#include "join/opencl/job.h"

// Upper bounds, for 64-bit words, on the working memory of any strategy for each row. A build row
// has its tuple, two slots with their run lengths, starts and marks, and its slot, rank and place
// in a run. A probe row has a hit, a miss, a selected copy of the hit, and its pairs' place in a
// run.
enum { BUILD_ROW_BYTES = 96, PROBE_ROW_BYTES = 64, PAIR_BYTES = 40 };

// In a nested loop a probe row has its tuple, a count and its sum, and an interval for each test.
enum { LOOP_ROW_BYTES = 28, INTERVAL_BYTES = 16 };

// A share of the device's memory for batches of output, and one left to the driver and to rounding.
enum { OUTPUT_SHARE = 8, SPARE_SHARE = 8 };

// Pieces keep positions well within 32 bits. Batches of output this long keep any device busy.
enum { LONGEST_PIECE = 1 << 28, LONGEST_OUTPUT = 1 << 24 };

static void add_column(jb_cl_piece *piece, const jb_column *column) {
    if (column && column->kind != JB_ROW_NUMBER && !jb_cl_column_of(piece, column))
        piece->columns[piece->column_count++] = (struct jb_cl_column){.of = column};
}

static void add_operands(jb_cl_piece *piece, const jb_condition *condition, jb_side side) {
    for (const jb_term *term = condition->terms; term < condition->terms + condition->count; term++)
        for (size_t i = 0; i < 2; i++)
            if (term->operands[i].side == side && term->domain != JB_TEXT)
                add_column(piece, term->operands[i].column);
}

bool jb_cl_list_columns(jb_cl_piece *piece, const jb_query *query, jb_side side,
                        const jb_column *extra, jb_arena *arena, jb_error *error) {
    const size_t most = query->column_count + 2 * (query->on.count + query->where.count) + 2;
    *piece = (jb_cl_piece){.rows = query->tables[side]->rows};
    JB_TRY(piece->columns = jb_allocate(arena, most * sizeof *piece->columns, error));
    for (size_t i = 0; i < query->column_count; i++)
        add_column(piece, query->columns[i].sources[side]);
    add_operands(piece, &query->on, side);
    add_operands(piece, &query->where, side);
    if (jb_types[query->type].null_aware)
        add_column(piece, query->on.terms[0].operands[side].column);
    add_column(piece, extra);
    return true;
}

static size_t output_row_bytes(const jb_query *query) {
    return query->column_count * (sizeof(int64_t) + 1);
}

void jb_cl_fit_pieces(const jb_query *query, const jb_device *device, const jb_cl_piece columns[2],
                      jb_side build, size_t rows[2], size_t *spare_bytes) {
    const jb_device_info *const info = &device->info;
    size_t left =
        info->memory_bytes - info->memory_bytes / OUTPUT_SHARE - info->memory_bytes / SPARE_SHARE;
    const size_t tests = jb_min(query->on.count + query->where.count, JB_DEVICE_TESTS);
    const size_t probe_bytes = jb_max(PROBE_ROW_BYTES, LOOP_ROW_BYTES + tests * INTERVAL_BYTES);
    size_t row_bytes[2], column_bytes[2];
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        // Two pieces are there at once, as are a batch of output being made and one leaving.
        column_bytes[side] = columns[side].column_count * (sizeof(int64_t) + 1);
        row_bytes[side] = (side == build ? BUILD_ROW_BYTES : probe_bytes) +
                          2 * output_row_bytes(query) + 2 * column_bytes[side];
        left -= jb_min(query->tables[side]->rows, left / 4); // row marks last the whole join
    }
    // Building again for each probe piece costs less than probing again for each build piece.
    const jb_side probe = jb_other(build);
    const size_t probe_share = jb_min(query->tables[probe]->rows * row_bytes[probe], left / 3);
    const size_t longest =
        jb_min(LONGEST_PIECE, info->largest_buffer / INTERVAL_BYTES / JB_DEVICE_TESTS);
    for (jb_side side = build, turn = 0; turn < 2; turn++, side = probe) {
        const size_t fitting = (left - (side == build ? probe_share : 0)) / row_bytes[side];
        const size_t all = jb_max(query->tables[side]->rows, 1);
        rows[side] = jb_divide_up(all, jb_divide_up(all, jb_max(jb_min(fitting, longest), 1)));
        left -= jb_min(rows[side] * row_bytes[side], left);
    }
    // A side that is whole has no next piece.
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        left += rows[side] == query->tables[side]->rows ? rows[side] * column_bytes[side] : 0;
    *spare_bytes = left;
}

// Keys with a text in them are encoded by the host, and reach the device as one integer column.
static bool encode_texts(jb_cl_job *job) {
    jb_condition *const keys = &job->terms.keys;
    bool any_text = false;
    for (size_t i = 0; i < keys->count; i++)
        any_text |= keys->terms[i].domain == JB_TEXT;
    if (!any_text)
        return true;
    const jb_table *const *const tables = job->query->tables;
    const jb_scope scope = {{tables[JB_LEFT], tables[JB_RIGHT]}, job->cl.arena, job->cl.error};
    jb_keys encoded;
    jb_array words[2];
    JB_TRY(jb_plan_keys(&encoded, keys, job->build, &scope, job->session->pool, jb_best_isa()) &&
           jb_encode_side(&encoded, JB_LEFT, &words[JB_LEFT]) &&
           jb_encode_side(&encoded, JB_RIGHT, &words[JB_RIGHT]));
    jb_recheck_keys(&job->terms, encoded.packed);
    keys->count = 1;
    keys->terms[0] = (jb_term){.op = JB_EQUAL, .domain = JB_INT64};
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        job->host_keys[side] = (jb_column){.kind = words[side].width == 4 ? JB_INT32 : JB_INT64,
                                           .values = (void *)words[side].values,
                                           .valid = (uint8_t *)encoded.usable[side]};
        keys->terms[0].operands[side] = (jb_operand){.side = side, .column = &job->host_keys[side]};
    }
    job->profile->text_on_host = true;
    return true;
}

static size_t word_width(const jb_cl_job *job) {
    const jb_condition *const keys = &job->terms.keys, *const tests = &job->loop_terms;
    bool wide = keys->count > 1;
    for (size_t i = 0; i < keys->count + tests->count; i++) {
        const jb_term *const term =
            i < keys->count ? &keys->terms[i] : &tests->terms[i - keys->count];
        wide |= term->domain == JB_REAL || term->operands[job->build].column->kind != JB_INT32 ||
                (i < keys->count && term->operands[job->probe].column->kind != JB_INT32);
    }
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        wide |= job->cargo[side].payload && job->cargo[side].payload->kind != JB_INT32;
    return wide ? 8 : 4;
}

bool jb_cl_plan_pieces(jb_cl_job *job) {
    const jb_query *const query = job->query;
    jb_terms *const terms = &job->terms;
    jb_place_terms(terms, query);
    jb_place_null_awareness(terms, query);
    JB_TRY(encode_texts(job));
    if (!jb_strategies[job->method.strategy].needs_key)
        jb_cl_take_loop_terms(job);

    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        JB_TRY(jb_cl_list_columns(&job->pieces[side], query, side,
                                  job->host_keys[side].values ? &job->host_keys[side] : NULL,
                                  job->cl.arena, job->cl.error));
    const jb_device_info *const info = &job->cl.device->info;
    jb_cl_fit_pieces(query, job->cl.device, job->pieces, job->build, job->piece_rows,
                     &job->result_budget);
    job->output_rows = jb_clamp(
        jb_min(info->memory_bytes / OUTPUT_SHARE / (PAIR_BYTES + 2 * output_row_bytes(query)),
               info->largest_buffer / sizeof(int64_t)),
        1, LONGEST_OUTPUT);
    return true;
}

bool jb_cl_plan_tuples(jb_cl_job *job) {
    const jb_query *const query = job->query;
    const bool keyed = jb_strategies[job->method.strategy].needs_key;
    jb_cl_plan_key_words(job);
    bool sees_all[2]; // a row that meets several pieces may match in any
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        sees_all[jb_other(side)] = keyed && job->piece_rows[side] >= query->tables[side]->rows;
    const jb_duties duties = jb_duties_of(query, &job->terms, sees_all, !keyed);
    job->marks_rows = duties.marks_rows;
    job->wanted = duties.wanted;
    memcpy(job->cargo, duties.cargo, sizeof job->cargo);
    job->cl.width = word_width(job);
    return !jb_failed(job->cl.error) && jb_cl_start(&job->cl);
}
