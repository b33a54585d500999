#include "check/compare.h"

#include <math.h>
#include <string.h>

#include "check/view.h"
#include "runtime/basics.h"

// The callers pass a constant domain, so that each gets code for that domain alone.
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    bool null;
    __int128 integer;
    double real;
    jb_text text;
} value;

INLINE value value_of(jb_kind domain, const jb_operand *o, int64_t row) {
    if (row == JB_NO_ROW || jb_is_null(o->column, (size_t)row))
        return (value){.null = true};
    if (domain == JB_INT64)
        return (value){.integer = (__int128)jb_integer_at(o->column, (size_t)row) + o->offset};
    if (domain == JB_REAL)
        return (value){.real = jb_real_at(o->column, (size_t)row) + o->real_offset};
    return (value){.text = o->column->kind == JB_TEXT ? jb_text_at(o->column, (size_t)row)
                                                      : (jb_text){"", 0}};
}

INLINE int compare(jb_kind domain, value a, value b) {
    if (domain == JB_INT64)
        return (a.integer > b.integer) - (a.integer < b.integer);
    if (domain == JB_REAL && (isnan(a.real) || isnan(b.real)))
        return !!isnan(a.real) - !!isnan(b.real);
    if (domain == JB_REAL)
        return (a.real > b.real) - (a.real < b.real);
    const size_t shared = jb_min(a.text.length, b.text.length);
    const int order = memcmp(a.text.bytes, b.text.bytes, shared);
    return order ? (order > 0) - (order < 0) : (a.text.length > shared) - (b.text.length > shared);
}

int jb_compare_right_rows(const jb_term *term, uint32_t a, uint32_t b) {
    // Without the offset, which could round two values together.
    const jb_operand plain = {.column = term->operands[JB_RIGHT].column};
    const value x = value_of(term->domain, &plain, a), y = value_of(term->domain, &plain, b);
    return x.null || y.null ? 0 : compare(term->domain, x, y);
}

INLINE uint64_t hash_of(jb_kind domain, value v) {
    if (v.null)
        return 0;
    if (domain == JB_INT64)
        return (uint64_t)v.integer;
    if (domain == JB_TEXT)
        return jb_check_text_hash(v.text);
    uint64_t bits = 0;
    if (!isnan(v.real) && v.real != 0)
        memcpy(&bits, &v.real, sizeof bits);
    return bits;
}

void jb_hash_key(const jb_term *key, jb_side side, size_t first, size_t count,
                 uint64_t *restrict hashes, bool *restrict unmatchable) {
    for (size_t i = 0; i < count; i++) {
        const value v = value_of(key->domain, &key->operands[side], (int64_t)(first + i));
        unmatchable[i] |= v.null && key->op == JB_EQUAL;
        hashes[i] = jb_check_mix(hashes[i] + hash_of(key->domain, v));
    }
}

INLINE int64_t row_of(const jb_operand *o, jb_row_pair rows) {
    return o->side == JB_LEFT ? rows.of[JB_LEFT] : o->side == JB_RIGHT ? rows.of[JB_RIGHT] : 0;
}

INLINE bool is_true_as(jb_kind domain, const jb_term *term, jb_row_pair rows) {
    // When the first operand is less than, equal to and greater than the second.
    static const bool truths[][3] = {
        [JB_EQUAL] = {0, 1, 0},         [JB_NULL_SAFE_EQUAL] = {0, 1, 0},
        [JB_NOT_EQUAL] = {1, 0, 1},     [JB_LESS] = {1, 0, 0},
        [JB_LESS_EQUAL] = {1, 1, 0},    [JB_GREATER] = {0, 0, 1},
        [JB_GREATER_EQUAL] = {0, 1, 1}, [JB_IS_NULL] = {0, 0, 0},
        [JB_IS_NOT_NULL] = {1, 1, 1},
    };
    const jb_operand *const o = term->operands;
    const value a = value_of(domain, &o[0], row_of(&o[0], rows));
    const value b = value_of(domain, &o[1], row_of(&o[1], rows));
    if (a.null || b.null)
        return term->op == JB_IS_NULL || (term->op == JB_NULL_SAFE_EQUAL && a.null && b.null);
    return truths[term->op][1 + compare(domain, a, b)];
}

bool jb_term_is_true(const jb_term *term, jb_row_pair rows) {
    return term->domain == JB_INT64  ? is_true_as(JB_INT64, term, rows)
           : term->domain == JB_REAL ? is_true_as(JB_REAL, term, rows)
                                     : is_true_as(JB_TEXT, term, rows);
}
