#include <string.h>

#include "cli/notes.h"
#include "runtime/file.h"
#include "table/npy.h"

static bool read_delimiter(const char *text, char *delimiter, jb_error *error) {
    if (!text)
        return true;
    const bool tab = strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0;
    *delimiter = *(tab ? "\t" : text);
    return tab || (strlen(text) == 1 && !strchr("\"\r\n", *text)) ||
           JB_FAIL(error, "--delimiter takes one character or `tab`, not '%s'", text);
}

static bool has_column(const jb_table *table, const char *name) {
    for (size_t i = 0; i < table->column_count; i++)
        if (jb_same_name(table->columns[i].name, name))
            return true;
    return false;
}

jb_pool *jb_pool_for_tables(const jb_invocation *in) {
    return in->machine.case_pool ? in->machine.case_pool : in->machine.all_cores;
}

bool jb_read_tables(jb_table tables[2], const char *const paths[2], const jb_invocation *in,
                    jb_error *error) {
    jb_csv_options csv = {.no_header = in->options[JB_OPTION_NO_HEADER],
                          .null_text = in->options[JB_OPTION_NULL],
                          .text_columns = in->text_columns};
    JB_TRY(read_delimiter(in->options[JB_OPTION_DELIMITER], &csv.delimiter, error));
    jb_pool *const pool = jb_pool_for_tables(in);
    for (size_t side = 0; side < 2; side++)
        JB_TRY(jb_is_folder(paths[side])
                   ? jb_npy_read(&tables[side], paths[side], pool, error)
                   : jb_csv_read(&tables[side], paths[side], &csv, pool, error));
    for (const char **name = in->text_columns; *name; name++)
        if (!has_column(&tables[JB_LEFT], *name) && !has_column(&tables[JB_RIGHT], *name))
            return JB_FAIL(error, "--text: neither table has a column '%s'", *name);
    return true;
}

jb_query_text jb_query_text_of(const jb_invocation *in, const jb_case *c,
                               const jb_table tables[2]) {
    return (jb_query_text){.left = &tables[JB_LEFT],
                           .right = &tables[JB_RIGHT],
                           .type = jb_axis_of(c, JB_AXIS_TYPE),
                           .on = in->options[JB_OPTION_ON],
                           .where = in->options[JB_OPTION_WHERE],
                           .output = jb_axis_of(c, JB_AXIS_OUTPUT),
                           .with_keys = true};
}
