// Conditions: comparisons joined by AND, with their columns looked up and their types settled.
#pragma once

#include "table/table.h"

typedef enum { JB_LEFT, JB_RIGHT, JB_CONSTANT } jb_side;

static inline jb_side jb_other(jb_side side) {
    return side == JB_LEFT ? JB_RIGHT : JB_LEFT;
}

typedef enum {
    JB_EQUAL,
    JB_NULL_SAFE_EQUAL,
    JB_NOT_EQUAL,
    JB_LESS,
    JB_LESS_EQUAL,
    JB_GREATER,
    JB_GREATER_EQUAL,
    JB_IS_NULL, // these two have the same operand twice
    JB_IS_NOT_NULL,
} jb_operator;

// The operator that says the same with its operands swapped.
jb_operator jb_mirror(jb_operator op);

// A column plus an offset. A constant is a column of one row.
typedef struct {
    jb_side side;
    const jb_column *named;  // the column that the user wrote
    const jb_column *column; // the values compared: `named`, or the numbers that it spells
    int64_t offset;          // used by integer terms, whose sums are exact and never wrap
    double real_offset;      // used by real terms
} jb_operand;

typedef struct {
    jb_operator op;
    jb_kind domain;         // compared as JB_INT64, JB_REAL or JB_TEXT
    jb_operand operands[2]; // when a term spans both tables, left then right
} jb_term;

enum { JB_MAX_TERMS = 64, JB_MAX_CONDITION_BYTES = 1 << 16 };

typedef struct {
    size_t count;
    jb_term terms[JB_MAX_TERMS];
} jb_condition;

static inline bool jb_term_names(const jb_term *term, jb_side side) {
    return term->operands[0].side == side || term->operands[1].side == side;
}

static inline bool jb_term_spans(const jb_term *term) {
    return jb_term_names(term, JB_LEFT) && jb_term_names(term, JB_RIGHT);
}

// Whether the term can serve as a join key.
static inline bool jb_term_is_key(const jb_term *term) {
    return jb_term_spans(term) && (term->op == JB_EQUAL || term->op == JB_NULL_SAFE_EQUAL);
}

// What a condition's text is read against.
typedef struct {
    const jb_table *tables[2];
    jb_arena *arena;
    jb_error *error;
} jb_scope;

// Whether the text is a list of column names (SQL's USING) rather than comparisons.
bool jb_is_name_list(const char *text);

// Adds the text's terms to the condition. `flag` is how messages refer to it.
bool jb_parse_condition(jb_condition *condition, const char *text, const char *flag,
                        const jb_scope *scope);
