#include "join/cpu/select.h"

#include <string.h>

#include "join/cpu/fetch.h"
#include "kernels/cpu/mask.h"
#include "table/evaluate.h"

_Static_assert((int)JB_BATCH <= (int)JB_EVALUATED_ROWS, "a batch is evaluated at once");

typedef struct {
    const jb_job *job;
    const void *const *words;
    size_t count;
    jb_selection rows[2];
    jb_mask holds;
} testing;

// Whether the term is false on any NULL, and compares integers as they are or texts for equality.
static bool is_plain(const testing *t, const jb_term *term) {
    bool plain = term->op != JB_NULL_SAFE_EQUAL && term->op < JB_IS_NULL &&
                 (term->domain == JB_INT64 ? !jb_term_shift(term)
                                           : term->domain == JB_TEXT && term->op == JB_EQUAL);
    for (const jb_operand *operand = term->operands; operand < term->operands + 2; operand++)
        plain &= (operand->side == JB_CONSTANT ? !operand->column->valid
                                               : t->words[operand->side] != NULL) &&
                 (term->domain != JB_TEXT || operand->column->kind == JB_TEXT);
    return plain;
}

// An operand's values as words of the kernels' width. Rows in which it is NULL stop holding.
static const void *load(testing *t, const jb_operand *operand, const jb_kernels *kernels,
                        jb_words room[2]) {
    const jb_column *const column = operand->column;
    const size_t width = jb_kind_width(column->kind);
    const void *values = &room[0];
    if (operand->side == JB_CONSTANT) {
        jb_kernels_of_width(t->job, width)->repeat(&room[0], column->values, t->count);
    } else {
        const jb_selection *const rows = &t->rows[operand->side];
        values = jb_fetch(t->job, rows, column->values, width, &room[0]);
        if (column->kind == JB_TEXT)
            jb_prefetch_texts(rows, column, values);
        if (column->valid) {
            uint8_t flags[JB_BATCH];
            jb_fetch_flags(rows, column->valid, flags);
            const jb_mask valid = jb_mask_of_bytes(flags, t->count, 1);
            jb_mask_and(&t->holds, &valid);
        }
    }
    if (width == kernels->width)
        return values;
    kernels->widen(&room[1], values, t->count);
    return &room[1];
}

static void test_plainly(testing *t, const jb_term *term) {
    const jb_column *const a = term->operands[0].column, *const b = term->operands[1].column;
    const jb_kernels *const kernels =
        jb_kernels_of_width(t->job, jb_max(jb_kind_width(a->kind), jb_kind_width(b->kind)));
    jb_words room[2][2];
    const int64_t *const first = load(t, &term->operands[0], kernels, room[0]);
    const int64_t *const second = load(t, &term->operands[1], kernels, room[1]);
    if (term->domain == JB_INT64)
        kernels->compare(&t->holds, first, second, t->count, jb_accepted_by(term->op));
    else
        kernels->same_texts(&t->holds, (jb_texts){a->heap, first}, (jb_texts){b->heap, second},
                            t->count);
}

static void evaluate(testing *t, const jb_term *term) {
    jb_row_set sets[2];
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        sets[side] = t->words[side]
                         ? (jb_row_set){.list = t->rows[side].list, .stride = t->rows[side].stride}
                         : (jb_row_set){.padding = true};
    uint8_t holds[JB_BATCH];
    memset(holds, 1, t->count);
    jb_evaluate_term(term, sets, t->count, holds);
    const jb_mask mask = jb_mask_of_bytes(holds, t->count, 1);
    jb_mask_and(&t->holds, &mask);
}

jb_mask jb_test_rows(const jb_job *job, const jb_condition *condition, const void *const words[2],
                     size_t count) {
    testing t;
    t.job = job;
    t.words = words;
    t.count = count;
    t.holds = jb_mask_of_bytes(NULL, count, 1);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        if (words[side])
            jb_select(&t.rows[side], job, side, job->inputs[side].records, words[side], count);
    for (const jb_term *term = condition->terms; term < condition->terms + condition->count; term++)
        (is_plain(&t, term) ? test_plainly : evaluate)(&t, term);
    return t.holds;
}

size_t jb_keep_selected(const jb_job *job, const jb_mask *kept, const void *words[2], size_t count,
                        jb_words room[2]) {
    const size_t kept_count = jb_mask_count(kept);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT && kept_count < count; side++)
        if (words[side]) {
            job->kernels->compress(&room[side], words[side], kept, count);
            words[side] = &room[side];
        }
    return kept_count;
}

size_t jb_keep_rows(const jb_job *job, const jb_condition *condition, const void *words[2],
                    size_t count, jb_words room[2]) {
    const jb_mask kept = jb_test_rows(job, condition, words, count);
    return jb_keep_selected(job, &kept, words, count, room);
}
