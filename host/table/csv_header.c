#include "table/csv_header.h"

#include <string.h>

#include "table/number.h"

// The commonest candidate in the first line; 0 if two are as common.
static char delimiter_of(const char *text) {
    static const char candidates[] = ",;\t|";
    size_t counts[sizeof candidates] = {0}, best = 0;
    bool quoted = false;
    const char *const start = text;
    for (text += strspn(text, " \t\r\n"); text > start && text[-1] == '\t';)
        text--;
    for (; *text && (quoted || !strchr("\r\n", *text)); text++) {
        quoted ^= *text == '"';
        counts[strchrnul(candidates, *text) - candidates] += !quoted;
    }
    for (size_t i = 1; candidates[i]; i++)
        best = counts[i] > counts[best] ? i : best;
    for (size_t i = best + 1; candidates[i]; i++)
        if (counts[i] && counts[i] == counts[best])
            return 0;
    return candidates[best];
}

// Excel takes the delimiter from a first line such as `sep=;`.
static char take_stated_delimiter(jb_csv_scanner *s) {
    const char *const line = s->at;
    if (strncmp(line, "sep=", 4) != 0 || strchr("\"\r\n", line[4]) ||
        (line[5] != '\r' && line[5] != '\n'))
        return 0;
    s->at += 5;
    return line[4];
}

// Whether a record above the first real one can be passed over. Spreadsheets save an empty row as
// delimiters, which cannot be a header but can be a row.
static bool is_blank(const jb_csv_field *fields, size_t count, bool no_header) {
    for (size_t i = 0; i < count; i++)
        JB_TRY(!jb_trim((jb_text){fields[i].bytes, fields[i].length}).length &&
               fields[i].quoting == JB_UNQUOTED);
    return !no_header || (count == 1 && !fields->length);
}

static bool make_column(jb_table *table, size_t index, char *text, jb_csv_field field,
                        const jb_csv_options *options, jb_error *error) {
    jb_column *const column = &table->columns[index];
    *column = (jb_column){.kind = JB_INT32, .heap = text, .untyped = true};
    if (options->no_header) {
        column->name = jb_format(&table->arena, error, "c%zu", index + 1);
    } else {
        const size_t length = jb_csv_undouble(text + (field.bytes - text), field.length);
        column->name = jb_format(&table->arena, error, "%.*s", (int)length, field.bytes);
    }
    JB_TRY(column->name);
    for (const char *const *name = options->text_columns; name && *name; name++)
        column->untyped &= !jb_same_name(column->name, *name);
    if (!column->untyped)
        column->kind = JB_TEXT;
    return true;
}

bool jb_csv_read_header(jb_table *table, char *text, jb_csv_scanner *s,
                        const jb_csv_options *options, bool *all_quoted, jb_error *error) {
    const char stated = take_stated_delimiter(s);
    s->delimiter = (char)(options->delimiter ? options->delimiter
                          : stated           ? stated
                                             : delimiter_of(s->at));
    if (!s->delimiter)
        return JB_FAIL(error, "%s: its first line has two possible delimiters; give --delimiter",
                       table->name);
    jb_csv_field *const fields = jb_allocate(&table->arena, JB_MAX_COLUMNS * sizeof *fields, error);
    JB_TRY(fields);
    const char *start;
    size_t count;
    do {
        start = s->at;
        if (!(count = jb_csv_scan_record(s, fields, JB_MAX_COLUMNS)))
            return !s->fault && JB_FAIL(error, "%s is empty", table->name);
        JB_TRY(jb_check_column_count(table->name, count, error));
    } while (is_blank(fields, count, options->no_header));
    if (options->no_header)
        s->at = start;
    JB_TRY(table->columns = jb_allocate(&table->arena, count * sizeof(jb_column), error));
    *all_quoted = true;
    for (size_t i = 0; i < count; i++) {
        JB_TRY(make_column(table, i, text, fields[i], options, error));
        table->columns[i].from_semicolons = s->delimiter == ';';
        *all_quoted &= fields[i].quoting != JB_UNQUOTED;
    }
    table->column_count = count;
    return true;
}
