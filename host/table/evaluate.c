#include "table/evaluate.h"

#include <string.h>

#include "kernels/common/compare.h"
#include "runtime/basics.h"

// Loads the batch's values of a column, in a loop of its own for consecutive rows, which the
// compiler can vectorise.
#define LOAD_ROWS(out, type, values, rows, count)                                                  \
    do {                                                                                           \
        const char *const from = (const char *)(values);                                           \
        const size_t stride = (rows).stride ? (rows).stride : sizeof(type);                        \
        if ((rows).list)                                                                           \
            for (size_t i = 0; i < (count); i++)                                                   \
                (out)[i] = *(const type *)(from + (rows).list[i] * stride);                        \
        else                                                                                       \
            for (size_t i = 0; i < (count); i++)                                                   \
                (out)[i] = ((const type *)from)[(rows).first + i];                                 \
    } while (0)

void jb_load_operand(jb_operand_batch *batch, const jb_term *term, size_t operand, jb_row_set rows,
                     size_t count) {
    static const uint32_t first_row[JB_EVALUATED_ROWS];
    const jb_column *const column = term->operands[operand].column;
    int64_t *restrict const words = batch->words;
    uint8_t *restrict const valid = batch->valid;
    if (term->operands[operand].side == JB_CONSTANT)
        rows = (jb_row_set){.list = first_row};

    if (column->valid && !rows.padding)
        LOAD_ROWS(valid, uint8_t, column->valid, rows, count);
    else
        memset(valid, !rows.padding, count);

    // Numbers meet text only where one of the two is all NULL.
    if (rows.padding || (term->domain == JB_TEXT && column->kind != JB_TEXT))
        memset(words, 0, count * sizeof *words);
    else if (column->kind == JB_INT32)
        LOAD_ROWS(words, int32_t, column->values, rows, count);
    else
        LOAD_ROWS(words, int64_t, column->values, rows, count);

    if (term->domain != JB_REAL)
        return;
    const double offset = term->operands[operand].real_offset;
    const bool stored_real = column->kind == JB_REAL;
    for (size_t i = 0; i < count; i++) {
        double value = (double)words[i];
        if (stored_real)
            memcpy(&value, &words[i], sizeof value);
        value += offset;
        memcpy(&words[i], &value, sizeof value);
        words[i] = jb_ordered_bits(words[i]);
    }
}

static void order_texts(uint8_t *orders, const jb_term *term, const jb_operand_batch operands[2],
                        size_t count) {
    const jb_column *const columns[] = {term->operands[0].column, term->operands[1].column};
    memset(orders, JB_SAME, count);
    if (!columns[0]->heap || !columns[1]->heap)
        return; // numbers, which meet text only where one of the two is all NULL
    for (size_t i = 0; i < count; i++) {
        if (!(operands[0].valid[i] & operands[1].valid[i]))
            continue;
        const jb_text a = jb_text_of(columns[0], operands[0].words[i]);
        const jb_text b = jb_text_of(columns[1], operands[1].words[i]);
        const int order = memcmp(a.bytes, b.bytes, jb_min(a.length, b.length));
        orders[i] = (uint8_t)jb_order(order ? order : (int64_t)a.length - (int64_t)b.length, 0);
    }
}

static void order_words(uint8_t *orders, const int64_t *a, const int64_t *b, __int128 shift,
                        size_t count) {
    if (shift == 0)
        for (size_t i = 0; i < count; i++)
            orders[i] = (uint8_t)jb_order(a[i], b[i]);
    else
        for (size_t i = 0; i < count; i++)
            orders[i] =
                (uint8_t)jb_order_shifted(a[i], b[i], (int64_t)(shift >> 64), (uint64_t)shift);
}

int jb_accepted_by(jb_operator op) {
    static const uint8_t accepted[] = {
        [JB_EQUAL] = JB_SAME,
        [JB_NULL_SAFE_EQUAL] = JB_SAME | JB_BOTH_NULL,
        [JB_NOT_EQUAL] = JB_BELOW | JB_ABOVE,
        [JB_LESS] = JB_BELOW,
        [JB_LESS_EQUAL] = JB_BELOW | JB_SAME,
        [JB_GREATER] = JB_ABOVE,
        [JB_GREATER_EQUAL] = JB_ABOVE | JB_SAME,
        [JB_IS_NULL] = JB_BOTH_NULL,
        [JB_IS_NOT_NULL] = JB_SAME,
    };
    return accepted[op];
}

void jb_evaluate_term(const jb_term *term, const jb_row_set rows[2], size_t count,
                      uint8_t *restrict holds) {
    jb_operand_batch operands[2];
    uint8_t orders[JB_EVALUATED_ROWS];
    for (size_t i = 0; i < 2; i++)
        jb_load_operand(&operands[i], term, i, rows[term->operands[i].side == JB_RIGHT], count);
    if (term->domain == JB_TEXT)
        order_texts(orders, term, operands, count);
    else
        order_words(orders, operands[0].words, operands[1].words, jb_term_shift(term), count);
    const int accepted = jb_accepted_by(term->op);
    for (size_t i = 0; i < count; i++)
        holds[i] &= jb_accepts(accepted, orders[i], operands[0].valid[i], operands[1].valid[i]);
}

void jb_evaluate(const jb_condition *condition, const jb_row_set rows[2], size_t count,
                 uint8_t *holds) {
    for (size_t i = 0; i < condition->count; i++)
        jb_evaluate_term(&condition->terms[i], rows, count, holds);
}
