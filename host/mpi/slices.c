#include "mpi/slices.h"

#include <string.h>

enum { MORSEL_ROWS = 1 << 16 };

typedef struct {
    const jb_column *column;
    int64_t start, step;
} progression;

static void fill_morsel(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const progression p = *(const progression *)context;
    int32_t *const narrow = p.column->values;
    int64_t *const wide = p.column->values;
    if (p.column->kind == JB_INT32)
        for (size_t row = begin; row < end; row++)
            narrow[row] = (int32_t)(p.start + (int64_t)row);
    else
        for (size_t row = begin; row < end; row++)
            wide[row] = p.start + p.step * (int64_t)row;
}

static const jb_column *counterpart(const jb_column *column, const jb_table *old,
                                    const jb_table *table) {
    return &table->columns[column->kind == JB_ROW_NUMBER ? table->column_count - 1
                                                         : (size_t)(column - old->columns)];
}

static void restate_terms(jb_condition *condition, const jb_query *query,
                          const jb_table tables[2]) {
    for (size_t i = 0; i < 2 * condition->count; i++) {
        jb_operand *const operand = &condition->terms[i / 2].operands[i % 2];
        const jb_side side = operand->side;
        if (side != JB_CONSTANT)
            operand->named = operand->column =
                counterpart(operand->column, query->tables[side], &tables[side]);
    }
}

bool jb_restate(jb_slices *s, jb_query *query, const jb_table tables[2]) {
    jb_output_column *const columns =
        jb_allocate(&s->arena, query->column_count * sizeof *columns, s->error);
    JB_TRY(columns);
    restate_terms(&query->on, query, tables);
    restate_terms(&query->where, query, tables);
    query->columns = memcpy(columns, query->columns, query->column_count * sizeof *columns);
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        for (jb_output_column *c = columns; c < columns + query->column_count; c++)
            if (c->sources[side])
                c->sources[side] =
                    counterpart(c->sources[side], query->tables[side], &tables[side]);
        query->tables[side] = &tables[side];
    }
    return true;
}

static bool reads(const jb_query *query, const jb_column *column, jb_side side) {
    bool read = false;
    for (size_t i = 0; i < query->column_count; i++)
        read |= query->columns[i].sources[side] == column;
    for (size_t i = 0; i < 2 * query->on.count; i++)
        read |= query->on.terms[i / 2].operands[i % 2].column == column;
    return read;
}

static bool fill_side(jb_slices *s, jb_side side, jb_slice slice) {
    const jb_table *const whole = s->whole->tables[side];
    jb_column *const columns = s->own[side].columns, *const numbers = columns + whole->column_count;
    for (size_t i = 0; i < whole->column_count; i++)
        if (reads(&s->query, &columns[i], side))
            columns[i] = whole->columns[i];
    if (!reads(&s->query, numbers, side))
        return true;
    *numbers = (jb_column){.name = "row", .kind = JB_INT32};
    JB_TRY(numbers->values = jb_allocate(&s->arena, slice.count * sizeof(int32_t), s->error));
    jb_parallel(s->pool, slice.count, MORSEL_ROWS, fill_morsel,
                &(progression){numbers, (int64_t)slice.first, 1});
    return true;
}

bool jb_slices_init(jb_slices *s) {
    jb_slice slices[2];
    for (jb_side side = JB_LEFT; side <= JB_RIGHT; side++) {
        const jb_table *const whole = s->whole->tables[side];
        slices[side] = jb_slice_of(whole->rows, jb_cluster.rank, jb_cluster.ranks);
        const size_t count = whole->column_count + 1;
        s->own[side] = (jb_table){
            .name = whole->name,
            .rows = slices[side].count,
            .column_count = count,
            .columns = jb_allocate_zeroed(&s->arena, count * sizeof(jb_column), s->error)};
        if (slices[side].count && whole->columns[0].kind == JB_TEXT)
            s->text_bytes = jb_text_at(&whole->columns[0], 0).length;
    }
    s->query = *s->whole;
    if (!jb_failed(s->error) && jb_restate(s, &s->query, s->own) &&
        fill_side(s, JB_LEFT, slices[JB_LEFT]))
        fill_side(s, JB_RIGHT, slices[JB_RIGHT]);
    return jb_reduce(&s->text_bytes, 1, MPI_UINT64_T, MPI_MAX, s->error);
}

bool jb_table_like(const jb_slices *s, jb_table *table, const jb_table *like, size_t rows,
                   jb_arena *arena) {
    *table = (jb_table){.name = like->name, .rows = rows, .column_count = like->column_count};
    JB_TRY(table->columns = jb_allocate(arena, like->column_count * sizeof(jb_column), s->error));
    for (size_t i = 0; i < like->column_count; i++) {
        jb_column *const column = &table->columns[i];
        *column = like->columns[i];
        if (!column->values)
            continue;
        JB_TRY(column->values = jb_allocate(arena, rows * jb_kind_width(column->kind), s->error));
        JB_TRY(!column->valid || (column->valid = jb_allocate(arena, rows, s->error)));
        if (column->kind != JB_TEXT)
            continue;
        JB_TRY(column->heap = jb_allocate(arena, rows * s->text_bytes, s->error));
        jb_parallel(s->pool, rows, MORSEL_ROWS, fill_morsel,
                    &(progression){column, jb_text_reference(0, s->text_bytes),
                                   jb_text_reference(s->text_bytes, 0)});
    }
    return true;
}

static void add_array(jb_arrays *arrays, const void *data, size_t width) {
    arrays->of[arrays->count].data = (char *)data;
    arrays->of[arrays->count++].width = width;
}

jb_arrays jb_arrays_of(const jb_slices *s, const jb_table *table) {
    jb_arrays arrays = {0};
    for (const jb_column *c = table->columns; c < table->columns + table->column_count; c++) {
        if (!c->values)
            continue;
        if (c->kind == JB_TEXT)
            add_array(&arrays, c->heap, s->text_bytes);
        else
            add_array(&arrays, c->values, jb_kind_width(c->kind));
        if (c->valid)
            add_array(&arrays, c->valid, 1);
    }
    return arrays;
}

jb_join_type jb_type_keeping(bool pairs, bool left, bool right) {
    return !pairs ? JB_ANTI
           : left ? (right ? JB_FULL_OUTER : JB_LEFT_OUTER)
                  : (right ? JB_RIGHT_OUTER : JB_INNER);
}

void jb_require(jb_query *query, jb_side side, const jb_column *column, jb_operator test) {
    const jb_operand operand = {.side = side, .named = column, .column = column};
    query->where.terms[query->where.count++] = (jb_term){test, JB_INT64, {operand, operand}};
}
