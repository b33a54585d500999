#include <string.h>

#include "cli/cli.h"
#include "runtime/file.h"
#include "table/npy.h"

// The count and the sums, as a table of one row.
static bool rows_of_sums(jb_rows *rows, jb_result *result, const jb_query *query, jb_table *table,
                         jb_error *error) {
    const size_t count = query->column_count + 1;
    int64_t *const values = jb_allocate(&table->arena, count * sizeof *values, error);
    jb_column *const columns = jb_allocate(&table->arena, count * sizeof *columns, error);
    JB_TRY(values && columns);
    for (size_t i = 0; i < count; i++) {
        values[i] = (int64_t)(i ? result->sums[i - 1] : result->rows);
        columns[i] = (jb_column){.name = "rows", .kind = JB_INT64, .values = &values[i]};
        if (i)
            JB_TRY(columns[i].name =
                       jb_format(&table->arena, error, "sum_%s", query->columns[i - 1].name));
    }
    table->rows = 1;
    table->column_count = count;
    table->columns = columns;
    return jb_rows_of_table(rows, table, error);
}

static bool write_rows(const jb_rows *rows, const char *path, jb_error *error) {
    if (path && *path && (path[strlen(path) - 1] == '/' || jb_is_folder(path)))
        return jb_npy_write(path, rows, error);
    jb_new_file file;
    JB_TRY(jb_new_file_open(&file, path, error));
    jb_csv_write(file.stream, rows);
    return jb_new_file_close(&file, true, error);
}

static bool join_and_write(jb_execution *e, const char *path, jb_error *error) {
    const char *const obstacle = jb_execution_obstacle(e);
    if (obstacle)
        return JB_FAIL(error, "%s", obstacle);
    jb_table sums = {0};
    jb_rows rows;
    const bool written = jb_execution_stage(e, error) && jb_execution_complete(e, error) &&
                         (e->query->output == JB_OUTPUT_SUM
                              ? rows_of_sums(&rows, &e->result, e->query, &sums, error)
                              : jb_rows_of_result(&rows, &e->result, e->query, error)) &&
                         write_rows(&rows, path, error);
    jb_table_release(&sums);
    return written;
}

static bool join(jb_invocation *in, jb_error *error) {
    jb_case c;
    JB_TRY(jb_single_case(&c, &in->grid, "join", error));
    jb_table tables[2] = {0};
    jb_query query = {0};
    const jb_query_text text = jb_query_text_of(in, &c, tables);
    jb_execution execution = {.query = &query, .request = jb_request_of(&c)};
    const bool joined = jb_read_tables(tables, in->operands, in, error) &&
                        jb_query_init(&query, &text, error) &&
                        jb_backend_of(&in->machine, &c, &execution.backend, error) &&
                        join_and_write(&execution, in->options[JB_OPTION_OUT], error);
    jb_execution_release(&execution);
    jb_query_release(&query);
    jb_table_release(&tables[JB_LEFT]);
    jb_table_release(&tables[JB_RIGHT]);
    return joined;
}

const jb_command jb_join_command = {
    .name = "join",
    .usage = "join LEFT RIGHT [--on COND] [--where COND] [AXES] [-o OUT.csv | -o DIR/]",
    .summary = "Join two tables, and write the rows as CSV or as a folder of .npy files.",
    .fewest_operands = 2,
    .most_operands = 2,
    .options = JB_RANGE(JB_OPTION_ON, JB_OPTION_TEXT) | JB_ONLY(JB_OPTION_OUT) | JB_DEVICE_OPTIONS |
               JB_SPARK_OPTIONS,
    .axes = JB_RANGE(JB_WORKLOAD_AXES, JB_AXES - 1),
    .run = join,
};
