#include <string.h>

#include "join/opencl/job.h"
#include "table/evaluate.h"

enum { MORSEL_ROWS = 1 << 14 };

jb_cl_operand jb_cl_operand_of(const jb_cl_job *job, const jb_term *term, size_t operand,
                               const jb_cl_rows *rows) {
    const jb_operand *const o = &term->operands[operand];
    if (o->side == JB_CONSTANT || rows->padded[o->side]) {
        jb_operand_batch constant;
        jb_load_operand(&constant, term, operand, (jb_row_set){.padding = true}, 1);
        return (jb_cl_operand){{MEM(NULL), MEM(NULL), MEM(NULL),
                                UINT(o->side == JB_CONSTANT ? JB_FROM_CONSTANT : JB_FROM_PADDING),
                                UINT(false), LONG(constant.words[0])}};
    }
    const struct jb_cl_column *const column = jb_cl_column_of(&job->pieces[o->side], o->column);
    uint64_t offset_bits;
    memcpy(&offset_bits, &o->real_offset, sizeof offset_bits);
    return (jb_cl_operand){{MEM(column->values), MEM(column->valid), MEM(rows->lists[o->side]),
                            UINT(o->column->kind == JB_INT32  ? JB_FROM_INT32
                                 : o->column->kind == JB_REAL ? JB_FROM_REAL
                                                              : JB_FROM_INT64),
                            UINT(term->domain == JB_REAL), LONG(offset_bits)}};
}

static void make_levels(jb_cl *cl, size_t count, jb_mem *levels) {
    if (!*levels)
        *levels = jb_cl_filled(cl, count, JB_ROW_PAIRED);
}

void jb_cl_lower(jb_cl *cl, size_t count, jb_mem flags, jb_mem places, uint8_t level,
                 jb_mem *levels) {
    if (!flags)
        return;
    make_levels(cl, count, levels);
    JB_LAUNCH(cl, "lower_rows", count, MEM(flags), MEM(places), UINT(level), MEM(*levels));
}

typedef struct {
    const jb_cl_job *job;
    const jb_condition *condition;
    const jb_cl_rows *rows;
    void *lists[2];
    uint8_t *holds;
} host_test;

static void test_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const host_test *const t = context;
    memset(t->holds + begin, 1, end - begin);
    for (size_t first = begin; first < end; first += JB_EVALUATED_ROWS) {
        const size_t count = jb_min(end - first, JB_EVALUATED_ROWS);
        uint32_t numbers[2][JB_EVALUATED_ROWS];
        jb_row_set sets[2];
        for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
            const jb_column list = {.kind = t->job->cl.width == 4 ? JB_INT32 : JB_INT64,
                                    .values = t->lists[side]};
            for (size_t i = 0; i < count; i++)
                numbers[side][i] =
                    (uint32_t)(t->job->pieces[side].first +
                               (list.values ? (size_t)jb_integer_at(&list, first + i) : first + i));
            sets[side] = (jb_row_set){.list = numbers[side], .padding = t->rows->padded[side]};
        }
        jb_evaluate(t->condition, sets, count, t->holds + first);
    }
}

// The device has only references to texts, so the host compares them.
static void test_on_host(jb_cl_job *job, const jb_condition *condition, const jb_cl_rows *rows,
                         uint8_t level, jb_mem *levels) {
    jb_cl *const cl = &job->cl;
    jb_arena arena = {0};
    host_test t = {job, condition, rows, {NULL, NULL}, jb_allocate(&arena, rows->count, cl->error)};
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        t.lists[side] = jb_cl_map(cl, rows->lists[side], rows->count * cl->width);
    if (!jb_failed(cl->error))
        jb_parallel(job->session->pool, rows->count, MORSEL_ROWS, test_morsel, &t);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++)
        jb_cl_unmap(cl, rows->lists[side], t.lists[side]);
    if (!jb_failed(cl->error) && memchr(t.holds, 0, rows->count)) {
        jb_mem holds = jb_cl_upload(cl, t.holds, rows->count);
        jb_cl_lower(cl, rows->count, holds, NULL, level, levels);
        jb_cl_drop(cl, holds);
    }
    jb_arena_release(&arena);
    job->profile->text_on_host = true;
}

void jb_cl_test(jb_cl_job *job, const jb_condition *condition, const jb_cl_rows *rows,
                uint8_t level, jb_mem *levels) {
    jb_condition on_texts;
    on_texts.count = 0;
    for (const jb_term *term = condition->terms; term < condition->terms + condition->count;
         term++) {
        if (term->domain == JB_TEXT) {
            on_texts.terms[on_texts.count++] = *term;
            continue;
        }
        const jb_cl_operand a = jb_cl_operand_of(job, term, 0, rows),
                            b = jb_cl_operand_of(job, term, 1, rows);
        const __int128 shift = jb_term_shift(term);
        make_levels(&job->cl, rows->count, levels);
        JB_LAUNCH(&job->cl, "test_term", rows->count, OPERAND(a), OPERAND(b),
                  UINT(jb_accepted_by(term->op)), LONG(shift >> 64), LONG(shift), UINT(level),
                  MEM(*levels));
    }
    if (on_texts.count)
        test_on_host(job, &on_texts, rows, level, levels);
}
