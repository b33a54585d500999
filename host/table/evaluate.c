#include "table/evaluate.h"

#include <string.h>

#include "runtime/basics.h"

// Runs `statement` for each i of the batch with `row` set, in a loop of its own for consecutive
// rows, which the compiler can vectorise.
#define FOR_ROWS(rows, count, statement)                                                           \
    do {                                                                                           \
        if ((rows).list)                                                                           \
            for (size_t i = 0, row; i < (count) && (row = (rows).list[i], true); i++)              \
                (statement);                                                                       \
        else                                                                                       \
            for (size_t i = 0, row = (rows).first; i < (count); i++, row++)                        \
                (statement);                                                                       \
    } while (0)

static int64_t ordered_bits(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value != value ? INT64_MAX : bits < 0 ? INT64_MIN - bits : bits;
}

void jb_load_operand(jb_operand_batch *batch, const jb_term *term, size_t operand, jb_row_set rows,
                     size_t count) {
    static const uint32_t first_row[JB_EVALUATED_ROWS];
    const jb_column *const column = term->operands[operand].column;
    int64_t *restrict const words = batch->words;
    uint8_t *restrict const valid = batch->valid;
    if (term->operands[operand].side == JB_CONSTANT)
        rows = (jb_row_set){.list = first_row};

    const uint8_t *const flags = column->valid;
    if (flags && !rows.padding)
        FOR_ROWS(rows, count, valid[i] = flags[row]);
    else
        memset(valid, !rows.padding, count);

    const int32_t *const narrow = column->values;
    const int64_t *const wide = column->values;
    // Numbers meet text only where one of the two is all NULL.
    if (rows.padding || (term->domain == JB_TEXT && column->kind != JB_TEXT))
        memset(words, 0, count * sizeof *words);
    else if (column->kind == JB_INT32)
        FOR_ROWS(rows, count, words[i] = narrow[row]);
    else
        FOR_ROWS(rows, count, words[i] = wide[row]);

    if (term->domain != JB_REAL)
        return;
    const double offset = term->operands[operand].real_offset;
    const bool stored_real = column->kind == JB_REAL;
    for (size_t i = 0; i < count; i++) {
        double value = (double)words[i];
        if (stored_real)
            memcpy(&value, &words[i], sizeof value);
        words[i] = ordered_bits(value + offset);
    }
}

enum { BELOW = 1, SAME = 2, ABOVE = 4 };

static void order_texts(uint8_t *orders, const jb_term *term, const jb_operand_batch operands[2],
                        size_t count) {
    const jb_column *const columns[] = {term->operands[0].column, term->operands[1].column};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; columns[side]->heap && i < count; i++)
            __builtin_prefetch(jb_text_of(columns[side], operands[side].words[i]).bytes);
    for (size_t i = 0; i < count; i++) {
        orders[i] = SAME;
        if (!(operands[0].valid[i] & operands[1].valid[i]))
            continue;
        const jb_text a = jb_text_of(columns[0], operands[0].words[i]);
        const jb_text b = jb_text_of(columns[1], operands[1].words[i]);
        const int order = memcmp(a.bytes, b.bytes, jb_min(a.length, b.length));
        if (order || a.length != b.length)
            orders[i] = (order ? order < 0 : a.length < b.length) ? BELOW : ABOVE;
    }
}

static void order_words(uint8_t *orders, const int64_t *a, const int64_t *b, __int128 shift,
                        size_t count) {
    if (shift == 0)
        for (size_t i = 0; i < count; i++)
            orders[i] = (uint8_t)(SAME - (a[i] < b[i]) + 2 * (a[i] > b[i]));
    else
        for (size_t i = 0; i < count; i++)
            orders[i] = (uint8_t)(SAME - (a[i] < b[i] + shift) + 2 * (a[i] > b[i] + shift));
}

static void evaluate_term(const jb_term *term, const jb_row_set rows[2], size_t count,
                          uint8_t *restrict holds) {
    // The orders that satisfy each operator, when neither operand is NULL.
    static const uint8_t accepted_by[] = {
        [JB_EQUAL] = SAME,
        [JB_NULL_SAFE_EQUAL] = SAME,
        [JB_NOT_EQUAL] = BELOW | ABOVE,
        [JB_LESS] = BELOW,
        [JB_LESS_EQUAL] = BELOW | SAME,
        [JB_GREATER] = ABOVE,
        [JB_GREATER_EQUAL] = ABOVE | SAME,
        [JB_IS_NULL] = 0,
        [JB_IS_NOT_NULL] = SAME,
    };
    jb_operand_batch operands[2];
    uint8_t orders[JB_EVALUATED_ROWS];
    for (size_t i = 0; i < 2; i++)
        jb_load_operand(&operands[i], term, i, rows[term->operands[i].side == JB_RIGHT], count);
    if (term->domain == JB_TEXT)
        order_texts(orders, term, operands, count);
    else
        order_words(orders, operands[0].words, operands[1].words, jb_term_shift(term), count);
    const uint8_t accepted = accepted_by[term->op];
    const uint8_t two_nulls = term->op == JB_NULL_SAFE_EQUAL || term->op == JB_IS_NULL;
    for (size_t i = 0; i < count; i++) {
        const uint8_t a = operands[0].valid[i], b = operands[1].valid[i];
        holds[i] &= (a & b & ((orders[i] & accepted) != 0)) | (two_nulls & !(a | b));
    }
}

void jb_evaluate(const jb_condition *condition, const jb_row_set rows[2], size_t count,
                 uint8_t *holds) {
    for (size_t i = 0; i < condition->count; i++)
        evaluate_term(&condition->terms[i], rows, count, holds);
}
