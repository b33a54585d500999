#include "join/terms.h"

#include "runtime/basics.h"
#include "table/evaluate.h"

static jb_condition *place_on_term(jb_terms *terms, const jb_term *term) {
    if (jb_term_spans(term))
        return jb_term_is_key(term) ? &terms->keys : &terms->residual;
    return &terms->filters[jb_term_names(term, JB_RIGHT)];
}

static jb_condition *place_where_term(jb_terms *terms, const jb_term *term, const jb_emits *emits) {
    if (!emits->unmatched[JB_LEFT] && !emits->unmatched[JB_RIGHT])
        return place_on_term(terms, term);
    const jb_side side = jb_term_names(term, JB_RIGHT) ? JB_RIGHT : JB_LEFT;
    return jb_term_spans(term) || emits->unmatched[jb_other(side)] ? &terms->where
                                                                   : &terms->drops[side];
}

static void append(jb_condition *condition, jb_term term) {
    condition->terms[condition->count++] = term;
}

void jb_place_terms(jb_terms *terms, const jb_query *query) {
    terms->keys.count = terms->residual.count = terms->where.count = 0;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        terms->filters[side].count = terms->drops[side].count = 0;
    for (size_t i = 0; i < query->on.count; i++)
        append(place_on_term(terms, &query->on.terms[i]), query->on.terms[i]);
    for (size_t i = 0; i < query->where.count; i++)
        append(place_where_term(terms, &query->where.terms[i], &jb_types[query->type].emits),
               query->where.terms[i]);
}

void jb_place_null_awareness(jb_terms *terms, const jb_query *query) {
    const size_t right_rows = query->tables[JB_RIGHT]->rows;
    if (!jb_types[query->type].null_aware || right_rows == 0)
        return;
    const jb_operand *const keys = query->on.terms[0].operands;
    // Against a NULL no key is known to be absent, so keep the rows whose key is below itself.
    const bool unknown = jb_has_nulls(keys[JB_RIGHT].column, right_rows);
    if (unknown || keys[JB_LEFT].column->valid)
        append(&terms->drops[JB_LEFT], (jb_term){unknown ? JB_LESS : JB_IS_NOT_NULL,
                                                 JB_INT64,
                                                 {keys[JB_LEFT], keys[JB_LEFT]}});
}

void jb_recheck_keys(jb_terms *terms, uint64_t proven) {
    for (size_t i = 0; i < terms->keys.count; i++)
        if (!(proven >> i & 1))
            append(&terms->residual, terms->keys.terms[i]);
}

bool jb_share_an_interval(const jb_term *a, const jb_term *b, jb_side build) {
    return a->op != JB_NOT_EQUAL && b->op != JB_NOT_EQUAL && a->domain == b->domain &&
           a->operands[build].column == b->operands[build].column &&
           (a->domain != JB_REAL ||
            a->operands[build].real_offset == b->operands[build].real_offset);
}

jb_bounds jb_count_bounds(const jb_condition *residual, jb_side build) {
    jb_bounds bounds = {0};
    for (const jb_term *term = residual->terms; term < residual->terms + residual->count; term++) {
        unsigned earlier = 0;
        for (const jb_term *other = residual->terms; other < term; other++)
            earlier |= jb_share_an_interval(term, other, build) ? jb_ends_of(other, build) : 0;
        const unsigned ends = earlier | jb_ends_of(term, build);
        bounds.tests += ends && !earlier;
        bounds.closed += ends == JB_BOTH_ENDS && earlier != JB_BOTH_ENDS;
    }
    return bounds;
}

unsigned jb_ends_of(const jb_term *term, jb_side build) {
    const jb_operator op = jb_bound_of(term, build).op;
    return op == JB_NOT_EQUAL                     ? 0
           : op == JB_LESS || op == JB_LESS_EQUAL ? JB_UPPER_END
                                                  : JB_LOWER_END;
}

jb_bound jb_bound_of(const jb_term *term, jb_side build) {
    return build == JB_LEFT ? (jb_bound){term->op, jb_term_shift(term)}
                            : (jb_bound){jb_mirror(term->op), -jb_term_shift(term)};
}

jb_cargo jb_cargo_of(const jb_query *query, jb_side side) {
    size_t count = 0;
    const jb_column *last = NULL;
    for (size_t i = 0; i < query->column_count; i++)
        if (query->columns[i].sources[side])
            last = query->columns[i].sources[side], count++;
    const bool payload = count == 1 && !last->valid && last->kind != JB_ROW_NUMBER;
    return (jb_cargo){count > 0, payload ? last : NULL};
}

jb_duties jb_duties_of(const jb_query *query, const jb_terms *terms, const bool sees_all[2],
                       bool needs_row_numbers) {
    const jb_emits *const emits = &jb_types[query->type].emits;
    jb_duties duties = {0};
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        duties.marks_rows |=
            jb_emits_singles(emits, side) && (terms->residual.count || !sees_all[side]);
    duties.wanted = duties.marks_rows ? (jb_emits){.pairs = true} : *emits;
    needs_row_numbers |= duties.marks_rows || terms->residual.count || terms->where.count;
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        duties.cargo[side] = needs_row_numbers ? (jb_cargo){true, NULL} : jb_cargo_of(query, side);
    return duties;
}

static bool is_output(const jb_query *query, const jb_column *column, jb_side side) {
    for (size_t i = 0; i < query->column_count; i++)
        if (query->columns[i].sources[side] == column)
            return true;
    return false;
}

size_t jb_fetched_bytes(const jb_query *query, const jb_terms *terms, jb_side side) {
    enum { USUAL_TEXT_BYTES = 16 };
    const jb_condition *const conditions[] = {&terms->residual, &terms->where};
    if (!terms->residual.count && !terms->where.count && jb_cargo_of(query, side).payload)
        return 0;
    size_t bytes = 0;
    for (size_t i = 0; i < query->column_count; i++)
        if (query->columns[i].sources[side])
            bytes += jb_column_bytes(query->columns[i].sources[side], 1);
    for (size_t c = 0; c < JB_COUNT(conditions); c++)
        for (size_t i = 0; i < 2 * conditions[c]->count; i++) {
            const jb_operand *const operand = &conditions[c]->terms[i / 2].operands[i % 2];
            if (operand->side == side && !is_output(query, operand->column, side))
                bytes += jb_column_bytes(operand->column, 1) +
                         (operand->column->kind == JB_TEXT ? USUAL_TEXT_BYTES : 0);
        }
    return bytes;
}
