#include <string.h>

#include "cli/notes.h"
#include "cli/outputs.h"
#include "cli/plugins.h"
#include "table/npy.h"

// Writes the rows of a join that has run, or else runs it and writes them as they are made.
static bool write_rows(const jb_writer *writer, const jb_rows *rows, jb_execution *pending,
                       jb_error *error) {
    if (!pending)
        return jb_write_chunks(writer, rows->chunks, error);
    pending->writer = writer;
    return jb_execution_complete(pending, error) && jb_result_flush(&pending->result, error);
}

static bool names_folder(const char *path) {
    return path && *path && (path[strlen(path) - 1] == '/' || jb_is_folder(path));
}

static bool check_output(const jb_invocation *in, jb_error *error) {
    const jb_output_kind kind = {
        .option = JB_OPTION_OUT,
        .formats = "comma-separated CSV, or with DIR/ a folder of NumPy files",
        .suffixes = names_folder(jb_output_path(in, JB_OPTION_OUT)) ? ".npy" : ".csv",
        .operand_files = JB_COLUMN_FILES,
        .replaces_operand = true};
    return jb_check_output(in, &kind, error);
}

static bool join_and_write(jb_invocation *in, jb_execution *e, jb_error *error) {
    const char *const obstacle = jb_execution_obstacle(e);
    const char *const path = jb_output_path(in, JB_OPTION_OUT);
    if (obstacle)
        return JB_FAIL(error, "%s", obstacle);
    jb_note_query(in, e->query);
    JB_TRY(jb_execution_stage(e, error));
    // A plug-in's rows are validated before any is written.
    const bool streams =
        e->query->output != JB_OUTPUT_SUM && !jb_strategies[jb_execution_method(e).strategy].plugin;
    jb_execution *const pending = streams ? e : NULL;
    jb_rows rows;
    JB_TRY(streams ? jb_rows_of_sources(&rows, e->query, &in->arena, error)
                   : jb_execution_complete(e, error) && jb_check_plugin(in, e, error) &&
                         jb_rows_of_output(&rows, &e->result, e->query, error));
    jb_writer writer = {.pool = e->backend.pool};
    if (names_folder(path)) {
        const jb_join_type type = e->query->type;
        const bool padded =
            type == JB_LEFT_OUTER || type == JB_RIGHT_OUTER || type == JB_FULL_OUTER;
        const bool written = jb_npy_start(&writer, path, &rows, padded, error) &&
                             write_rows(&writer, &rows, pending, error);
        return jb_npy_finish(&writer, written, error);
    }
    jb_new_file file;
    JB_TRY(jb_new_file_open(&file, path, error));
    const bool written =
        jb_csv_start(&writer, &file, &rows, error) && write_rows(&writer, &rows, pending, error);
    return jb_new_file_close(&file, written, error);
}

static bool join(jb_invocation *in, jb_error *error) {
    jb_case c;
    JB_TRY(jb_single_case(&c, &in->grid, "join", error) && check_output(in, error));
    jb_table tables[2] = {0};
    jb_query query = {0};
    const jb_query_text text = jb_query_text_of(in, &c, tables);
    jb_execution execution = {.query = &query, .request = jb_request_of(&c)};
    const bool joined = jb_backend_of(&in->machine, &c, &execution.backend, error) &&
                        jb_read_tables(tables, in->operands, in, error) &&
                        jb_query_init(&query, &text, error) &&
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
    .options = JB_RANGE(JB_OPTION_ON, JB_OPTION_TEXT) | JB_RANGE(JB_OPTION_OUT, JB_OPTION_PLUGIN) |
               JB_DEVICE_OPTIONS | JB_ONLY(JB_OPTION_MEMORY_LIMIT) | JB_SPARK_OPTIONS,
    .axes = JB_RANGE(JB_WORKLOAD_AXES, JB_AXES - 1),
    .run = join,
};
