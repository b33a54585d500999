// Conditions on a batch of rows: one tight loop for each operand and each comparison.
#pragma once

#include "table/condition.h"

enum { JB_EVALUATED_ROWS = 512 };

// A batch of rows of one side: those in `list`, or without it those from `first` on.
typedef struct {
    const uint32_t *list;
    size_t first;
    size_t stride; // bytes between listed rows, when the columns are fields of records
    bool padding;  // the side has no row, and all its columns are NULL
} jb_row_set;

// An operand's values as words. An integer is itself, without its offset (see jb_term_shift). A
// real includes its offset, and is mapped by jb_ordered_bits. A text is its reference.
typedef struct {
    int64_t words[JB_EVALUATED_ROWS];
    uint8_t valid[JB_EVALUATED_ROWS];
} jb_operand_batch;

void jb_load_operand(jb_operand_batch *batch, const jb_term *term, size_t operand, jb_row_set rows,
                     size_t count);

// A term holds when `first operand's word  op  second operand's word + shift`.
static inline __int128 jb_term_shift(const jb_term *term) {
    return term->domain == JB_INT64 ? (__int128)term->operands[1].offset - term->operands[0].offset
                                    : 0;
}

// The operator as a set of the orders in kernels/common/compare.h.
int jb_accepted_by(jb_operator op);

// Clears `holds` for the rows in which the term or the condition is false or NULL.
void jb_evaluate_term(const jb_term *term, const jb_row_set rows[2], size_t count, uint8_t *holds);
void jb_evaluate(const jb_condition *condition, const jb_row_set rows[2], size_t count,
                 uint8_t *holds);
