#include <string.h>

#include "join/cpu/intervals.h"
#include "join/cpu/select.h"
#include "kernels/cpu/mask.h"

typedef struct {
    const jb_job *job;
    jb_side side;
    const jb_condition *condition;
    const uint8_t *before;
    uint8_t *flags;
    atomic_size_t flagged;
} narrowing;

static void narrow_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    narrowing *const n = context;
    size_t flagged = 0;
    for (size_t first = begin; first < end; first += JB_BATCH) {
        const size_t count = jb_min(end - first, JB_BATCH);
        jb_mask mask = jb_mask_of_bytes(n->before ? n->before + first : NULL, count, 1);
        if (n->condition->count) {
            jb_words rows;
            const void *words[2] = {0};
            words[n->side] = &rows;
            n->job->kernels->sequence(&rows, first, count);
            const jb_mask holds = jb_test_rows(n->job, n->condition, words, count);
            jb_mask_and(&mask, &holds);
        }
        jb_bytes_of_bits(n->flags + first, &mask, count);
        flagged += jb_mask_count(&mask);
    }
    n->flagged += flagged;
}

// Flags those of the rows flagged before that also satisfy a one-sided condition.
static uint8_t *narrow_rows(jb_job *job, jb_side side, const uint8_t *before,
                            const jb_condition *condition) {
    const size_t rows = job->inputs[side].rows;
    narrowing n = {job, side, condition, before, jb_job_allocate(job, rows), 0};
    if (n.flags)
        jb_parallel(job->pool, rows, JB_MORSEL_ROWS, narrow_morsel, &n);
    job->inputs[side].active_rows = jb_min(job->inputs[side].active_rows, n.flagged);
    return n.flags;
}

static bool prepare_flags(jb_job *job, jb_side side, bool marks_rows) {
    jb_input *const input = &job->inputs[side];
    const jb_terms *const terms = &job->terms;
    if (terms->drops[side].count)
        JB_TRY(input->kept = narrow_rows(job, side, NULL, &terms->drops[side]));
    if (terms->filters[side].count)
        JB_TRY(input->active = narrow_rows(job, side, input->active, &terms->filters[side]));
    if (!marks_rows || !jb_emits_singles(&job->emits, side))
        return true;
    _Static_assert(JB_MARK_UNMATCHED == 1, "a kept row's flag is its first mark");
    job->marked_rows[side] = input->rows;
    return (job->row_marks[side] = narrow_rows(job, side, input->kept, &(jb_condition){0}));
}

static void add_stream(jb_input *input, const jb_column *column) {
    bool known = !column || !column->values || column->values == input->keys.values ||
                 column == input->payload;
    for (size_t i = 0; !known && i < input->stream_count; i++)
        known = input->streams[i].values == column->values;
    if (!known && input->stream_count < JB_MOST_STREAMS)
        input->streams[input->stream_count++] =
            (jb_array){column->values, jb_kind_width(column->kind)};
}

// Behind a runtime filter, few rows have more than their keys read.
static void list_streams(jb_job *job, jb_input *input) {
    const jb_terms *const terms = &job->terms;
    const jb_side side = input->side;
    for (size_t i = 0; input->encoding && i < terms->keys.count; i++)
        add_stream(input, terms->keys.terms[i].operands[side].column);
    if (side == job->probe && job->method->filter != JB_FILTER_NONE && !job->emits.unmatched[side])
        return;
    for (size_t i = 0; i < terms->residual.count; i++)
        add_stream(input, terms->residual.terms[i].operands[side].column);
    for (size_t i = 0; i < job->query->column_count; i++)
        add_stream(input, job->columns[i].sources[side]);
}

// Loops are given row numbers in place of key words.
static bool takes_key_words(const jb_strategy_info *strategy) {
    return strategy->needs_key || strategy->plugin;
}

static bool prepare_input(jb_job *job, jb_side side, jb_cargo cargo) {
    const jb_strategy strategy = job->method->strategy;
    jb_input *const input = &job->inputs[side];
    *input = (jb_input){.side = side,
                        .rows = job->query->tables[side]->rows,
                        .active_rows = job->query->tables[side]->rows,
                        .payload = cargo.payload,
                        .active = job->keys.usable[side]};
    // A hash join reads its probe side once, in order.
    if (side == job->probe && !job->keys.plain &&
        (strategy == JB_BROADCAST_HASH || strategy == JB_SHUFFLE_HASH))
        input->encoding = &job->keys;
    else if (job->terms.keys.count)
        JB_TRY(jb_encode_side(&job->keys, side, &job->key_words[side]));
    if (takes_key_words(&jb_strategies[strategy]))
        input->keys = job->key_words[side];
    if (cargo.payload)
        input->carried = (jb_array){cargo.payload->values, jb_kind_width(cargo.payload->kind)};
    else if (!cargo.anything)
        input->carried = input->keys; // costs no further reading
    list_streams(job, input);
    return true;
}

static bool prepare_keys(jb_job *job) {
    jb_terms *const terms = &job->terms;
    if (!terms->keys.count)
        return true;
    const jb_table *const *const tables = job->query->tables;
    const jb_scope scope = {{tables[JB_LEFT], tables[JB_RIGHT]}, &job->arena, job->error};
    JB_TRY(jb_plan_keys(&job->keys, &terms->keys, job->build, &scope, job->pool, job->isa));
    jb_recheck_keys(terms, job->keys.packed);
    return true;
}

// Whether the output may take one column's texts for the other's, wherever the two are equal.
static bool stands_for(const jb_column *column, const jb_column *other) {
    return column->kind == JB_TEXT && other->kind == JB_TEXT && !column->valid &&
           column->untyped == other->untyped;
}

// Whoever reads the output finds a key's bytes sooner in the heap of the smaller table.
static void output_smaller_keys(jb_job *job) {
    const jb_query *const query = job->query;
    const jb_side small = query->tables[JB_RIGHT]->rows < query->tables[JB_LEFT]->rows;
    for (const jb_term *term = job->terms.keys.terms;
         term < job->terms.keys.terms + job->terms.keys.count; term++) {
        const jb_column *const own = term->operands[small].column,
                               *const other = term->operands[jb_other(small)].column;
        for (jb_output_column *c = query->columns; c < query->columns + query->column_count; c++)
            if (term->op == JB_EQUAL && c->sources[jb_other(small)] == other &&
                stands_for(own, other))
                c->sources[small] = own, c->sources[jb_other(small)] = NULL;
    }
}

// The query's columns are the output's. The job's are the same, until they lie in records.
static bool prepare_columns(jb_job *job) {
    const size_t count = job->query->column_count;
    jb_query *const query = jb_job_allocate(job, sizeof *query);
    JB_TRY(query && (job->columns = jb_job_allocate(job, 2 * count * sizeof *job->columns)));
    *query = *job->query;
    query->columns = job->columns + count;
    for (size_t i = 0; i < count; i++)
        query->columns[i] = job->query->columns[i];
    job->query = query;
    if (!jb_emits_any_singles(&job->emits))
        output_smaller_keys(job);
    memcpy(job->columns, query->columns, count * sizeof *job->columns);
    return true;
}

bool jb_prepare(jb_job *job) {
    const jb_strategy_info *const strategy = &jb_strategies[job->method->strategy];
    const bool keyed = takes_key_words(strategy);
    jb_terms *const terms = &job->terms;
    jb_place_terms(terms, job->query);
    jb_place_null_awareness(terms, job->query);
    JB_TRY(prepare_columns(job));
    if (!keyed)
        jb_take_loop_terms(&job->loop_terms, &terms->residual);
    JB_TRY(prepare_keys(job));

    const bool sees_all = strategy->needs_key && !strategy->plugin;
    const jb_duties duties =
        jb_duties_of(job->query, terms, (bool[]){sees_all, sees_all}, strategy->plugin);
    job->wanted = duties.wanted;
    size_t width = keyed ? job->keys.width : 4;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        JB_TRY(prepare_input(job, side, duties.cargo[side]));
        width = jb_max(width, job->inputs[side].carried.width);
    }
    job->kernels = jb_kernels_of_width(job, width);
    return prepare_flags(job, JB_LEFT, duties.marks_rows) &&
           prepare_flags(job, JB_RIGHT, duties.marks_rows);
}
