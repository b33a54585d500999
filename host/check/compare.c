#include "check/compare.h"

#include <math.h>
#include <string.h>

#include "check/view.h"

jb_value jb_operand_value(const jb_term *term, size_t operand, jb_row_pair rows) {
    const jb_operand *const o = &term->operands[operand];
    const int64_t row = o->side == JB_CONSTANT ? 0 : rows.of[o->side];
    if (row == JB_NO_ROW || jb_is_null(o->column, (size_t)row))
        return (jb_value){.null = true};
    if (term->domain == JB_INT64)
        return (jb_value){.integer = (__int128)jb_integer_at(o->column, (size_t)row) + o->offset};
    if (term->domain == JB_REAL)
        return (jb_value){.real = jb_real_at(o->column, (size_t)row) + o->real_offset};
    return (jb_value){.text = o->column->kind == JB_TEXT ? jb_text_at(o->column, (size_t)row)
                                                         : (jb_text){"", 0}};
}

int jb_compare_values(jb_kind domain, const jb_value *a, const jb_value *b) {
    if (domain == JB_INT64)
        return (a->integer > b->integer) - (a->integer < b->integer);
    if (domain == JB_REAL && (isnan(a->real) || isnan(b->real)))
        return !!isnan(a->real) - !!isnan(b->real);
    if (domain == JB_REAL)
        return (a->real > b->real) - (a->real < b->real);
    const size_t shared = a->text.length < b->text.length ? a->text.length : b->text.length;
    const int order = memcmp(a->text.bytes, b->text.bytes, shared);
    return order ? order : (a->text.length > shared) - (b->text.length > shared);
}

uint64_t jb_hash_value(jb_kind domain, const jb_value *value) {
    if (value->null)
        return 0;
    if (domain == JB_INT64)
        return (uint64_t)value->integer;
    if (domain == JB_TEXT)
        return jb_check_text_hash(value->text);
    uint64_t bits = 0;
    if (!isnan(value->real) && value->real != 0)
        memcpy(&bits, &value->real, sizeof bits);
    return bits;
}

// Most terms compare two rows' integers as they are, which needs no jb_value.
static bool is_bare_integer(const jb_operand *o, jb_row_pair rows) {
    return o->side != JB_CONSTANT && rows.of[o->side] != JB_NO_ROW && !o->offset &&
           !jb_is_null(o->column, (size_t)rows.of[o->side]);
}

static bool order_satisfies(const jb_term *term, int order) {
    switch (term->op) {
    case JB_EQUAL:
    case JB_NULL_SAFE_EQUAL:
        return order == 0;
    case JB_NOT_EQUAL:
        return order != 0;
    case JB_LESS:
        return order < 0;
    case JB_LESS_EQUAL:
        return order <= 0;
    case JB_GREATER:
        return order > 0;
    case JB_GREATER_EQUAL:
        return order >= 0;
    default:
        return term->op == JB_IS_NOT_NULL;
    }
}

bool jb_term_is_true(const jb_term *term, jb_row_pair rows) {
    const jb_operand *const o = term->operands;
    if (term->domain == JB_INT64 && is_bare_integer(&o[0], rows) && is_bare_integer(&o[1], rows)) {
        const int64_t a = jb_integer_at(o[0].column, (size_t)rows.of[o[0].side]);
        const int64_t b = jb_integer_at(o[1].column, (size_t)rows.of[o[1].side]);
        return order_satisfies(term, (a > b) - (a < b));
    }
    const jb_value a = jb_operand_value(term, 0, rows), b = jb_operand_value(term, 1, rows);
    if (a.null || b.null)
        return term->op == JB_IS_NULL || (term->op == JB_NULL_SAFE_EQUAL && a.null && b.null);
    return order_satisfies(term, jb_compare_values(term->domain, &a, &b));
}

bool jb_condition_is_true(const jb_condition *condition, jb_row_pair rows) {
    for (size_t i = 0; i < condition->count; i++)
        if (!jb_term_is_true(&condition->terms[i], rows))
            return false;
    return true;
}
