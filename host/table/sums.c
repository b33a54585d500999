#include "table/result.h"

bool jb_rows_of_output(jb_rows *rows, jb_result *result, const jb_query *query, jb_error *error) {
    if (query->output != JB_OUTPUT_SUM)
        return jb_rows_of_result(rows, result, query, error);
    jb_arena *const arena = &result->arena;
    const size_t count = query->column_count + 1;
    int64_t *const values = jb_allocate(arena, count * sizeof *values, error);
    jb_chunk *const row = jb_allocate_zeroed(arena, sizeof *row + count * sizeof(jb_column), error);
    JB_TRY(values && row);
    for (size_t i = 0; i < count; i++) {
        values[i] = (int64_t)(i ? result->sums[i - 1] : result->rows);
        row->columns[i] = (jb_column){.name = "rows", .kind = JB_INT64, .values = &values[i]};
        if (i)
            JB_TRY(row->columns[i].name =
                       jb_format(arena, error, "sum_%s", query->columns[i - 1].name));
    }
    row->rows = 1;
    *rows = (jb_rows){count, row->columns, row};
    return true;
}
