#include <string.h>

#include "cli/plugins.h"
#include "runtime/file.h"
#include "table/npy.h"

static bool write_rows(const jb_rows *rows, const char *path, jb_error *error) {
    if (path && *path && (path[strlen(path) - 1] == '/' || jb_is_folder(path)))
        return jb_npy_write(path, rows, error);
    jb_new_file file;
    JB_TRY(jb_new_file_open(&file, path, error));
    jb_csv_write(file.stream, rows);
    return jb_new_file_close(&file, true, error);
}

static bool join_and_write(jb_invocation *in, jb_execution *e, jb_error *error) {
    const char *const obstacle = jb_execution_obstacle(e);
    if (obstacle)
        return JB_FAIL(error, "%s", obstacle);
    jb_rows rows;
    return jb_execution_stage(e, error) && jb_execution_complete(e, error) &&
           jb_check_plugin(in, e, error) && jb_rows_of_output(&rows, &e->result, e->query, error) &&
           write_rows(&rows, in->options[JB_OPTION_OUT], error);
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
                        join_and_write(in, &execution, error);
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
    .options = JB_RANGE(JB_OPTION_ON, JB_OPTION_TEXT) | JB_ONLY(JB_OPTION_OUT) |
               JB_ONLY(JB_OPTION_PLUGIN) | JB_DEVICE_OPTIONS | JB_ONLY(JB_OPTION_MEMORY_LIMIT) |
               JB_SPARK_OPTIONS,
    .axes = JB_RANGE(JB_WORKLOAD_AXES, JB_AXES - 1),
    .run = join,
};
