#include "plan/spark/inputs.h"

#include <string.h>

#include "runtime/basics.h"

// Spark's estimates of a row's overhead and of a text.
enum { ROW_OVERHEAD = 8, TEXT_ESTIMATE = 20 };

static bool rejects_padding(const jb_condition *where, jb_side side) {
    for (const jb_term *term = where->terms; term < where->terms + where->count; term++)
        if (jb_term_names(term, side) && term->op != JB_IS_NULL &&
            (term->op != JB_NULL_SAFE_EQUAL || jb_term_names(term, JB_CONSTANT)))
            return true;
    return false;
}

const jb_query *jb_spark_simplify(jb_query *copy, const jb_query *query) {
    static const jb_join_type keeping[2][2] = {{JB_INNER, JB_RIGHT_OUTER},
                                               {JB_LEFT_OUTER, JB_FULL_OUTER}};
    const jb_emits *const emits = &jb_types[query->type].emits;
    if (!emits->pairs || !jb_emits_any_singles(emits))
        return query;
    const jb_join_type type =
        keeping[emits->unmatched[JB_LEFT] && !rejects_padding(&query->where, JB_RIGHT)]
               [emits->unmatched[JB_RIGHT] && !rejects_padding(&query->where, JB_LEFT)];
    if (type == query->type)
        return query;
    *copy = *query;
    copy->type = type;
    return copy;
}

// No term of the query adds more than one to a side's filter, so there is always room.
static void push(jb_spark_input *input, jb_term term) {
    input->filter.terms[input->filter.count++] = term;
    input->selective |= term.op != JB_IS_NULL && term.op != JB_IS_NOT_NULL &&
                        (jb_term_names(&term, JB_LEFT) || jb_term_names(&term, JB_RIGHT));
}

static void push_all(jb_spark_input *input, const jb_condition *condition) {
    for (size_t i = 0; i < condition->count; i++)
        push(input, condition->terms[i]);
}

static void push_not_null(jb_spark_input *input, const jb_condition *spanning, jb_side side) {
    for (const jb_term *term = spanning->terms; term < spanning->terms + spanning->count; term++)
        if (term->op != JB_NULL_SAFE_EQUAL && term->operands[side].column->valid)
            push(input,
                 (jb_term){JB_IS_NOT_NULL, JB_INT64, {term->operands[side], term->operands[side]}});
}

// Restates a term about nothing but one side of `l.a = r.b` for the other, `side`.
static bool restate(jb_term *term, const jb_term *key, jb_side side) {
    const jb_operand *const from = &key->operands[jb_other(side)], *const to = &key->operands[side];
    if (key->op != JB_EQUAL || from->real_offset != 0 || to->real_offset != 0 ||
        from->column->kind != to->column->kind)
        return false;
    for (jb_operand *operand = term->operands; operand < term->operands + 2; operand++) {
        if (operand->side == JB_CONSTANT)
            continue;
        if (strcmp(operand->named->name, from->named->name) != 0 ||
            operand->column->kind != from->column->kind)
            return false;
        *operand = (jb_operand){side, to->named, to->column, operand->offset, operand->real_offset};
    }
    return jb_term_names(term, side);
}

static void push_across(jb_spark_input *input, const jb_condition *others, const jb_condition *keys,
                        jb_side side) {
    for (size_t i = 0; i < others->count; i++)
        for (size_t k = 0; k < keys->count; k++) {
            jb_term term = others->terms[i];
            if (restate(&term, &keys->terms[k], side)) {
                push(input, term);
                break;
            }
        }
}

static bool is_preserved(const jb_query *query, jb_side side) {
    return jb_types[query->type].emits.unmatched[side];
}

static void push_filters(jb_spark_inputs *inputs, jb_side side) {
    const jb_terms *const terms = &inputs->terms;
    jb_spark_input *const input = &inputs->sides[side];
    push_all(input, &terms->drops[side]);
    if (is_preserved(inputs->query, side))
        return;
    push_all(input, &terms->filters[side]);
    push_not_null(input, &terms->keys, side);
    push_not_null(input, &terms->residual, side);
    push_across(input, &terms->filters[jb_other(side)], &terms->keys, side);
    push_across(input, &terms->drops[jb_other(side)], &terms->keys, side);
}

static bool names(const jb_condition *condition, const jb_column *column, jb_side side) {
    for (size_t i = 0; i < 2 * condition->count; i++) {
        const jb_operand *const operand = &condition->terms[i / 2].operands[i % 2];
        if (operand->named == column && operand->side == side)
            return true;
    }
    return false;
}

bool jb_spark_needs(const jb_spark_inputs *inputs, const jb_column *column, jb_side side) {
    const jb_query *const query = inputs->query;
    const jb_terms *const terms = &inputs->terms;
    for (size_t i = 0; i < query->column_count; i++)
        if (query->columns[i].sources[side] == column)
            return true;
    return names(&terms->keys, column, side) || names(&terms->residual, column, side) ||
           names(&terms->where, column, side) ||
           (is_preserved(query, side) && names(&terms->filters[side], column, side));
}

static void size_up(jb_spark_inputs *inputs, jb_side side) {
    const jb_query *const query = inputs->query;
    const jb_table *const table = query->tables[side];
    jb_spark_input *const input = &inputs->sides[side];
    // A row number in the output is one more column of longs.
    size_t fields = query->output == JB_OUTPUT_PAIRS && side < query->column_count;
    size_t needed = ROW_OVERHEAD + fields * sizeof(int64_t), all = needed;
    for (const jb_column *c = table->columns; c < table->columns + table->column_count; c++) {
        const size_t estimate = c->kind == JB_TEXT ? TEXT_ESTIMATE : jb_kind_width(c->kind);
        all += estimate;
        if (!jb_spark_needs(inputs, c, side))
            continue;
        needed += estimate;
        fields++;
        input->has_texts |= c->kind == JB_TEXT;
    }
    input->bytes = table->stated_bytes ? *table->stated_bytes : (double)(table->rows * needed);
    input->scan_bytes = table->stated_bytes ? *table->stated_bytes : (double)(table->rows * all);
    // A word for each field, and a bit for each to say whether it is NULL.
    input->row_bytes = (fields + jb_divide_up(fields, 64)) * sizeof(int64_t);
}

void jb_spark_read_inputs(jb_spark_inputs *inputs, const jb_query *query) {
    inputs->query = query;
    jb_place_terms(&inputs->terms, query);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        inputs->sides[side] = (jb_spark_input){0};
        push_filters(inputs, side);
        size_up(inputs, side);
    }
}
