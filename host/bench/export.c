#include "bench/export.h"

#include <ctype.h>
#include <string.h>

#include "bench/records.h"
#include "bench/results.h"
#include "bench/words.h"
#include "runtime/file.h"

jb_result_format jb_format_of(const char *path) {
    const char *const dot = path ? strrchr(path, '.') : NULL;
    if (dot && (strcasecmp(dot, ".md") == 0 || strcasecmp(dot, ".markdown") == 0))
        return JB_FORMAT_MARKDOWN;
    return dot && strcasecmp(dot, ".csv") == 0 ? JB_FORMAT_CSV : JB_FORMAT_JSON;
}

// A spreadsheet may take a text that starts with anything but a letter for a formula, a number or a
// date. An apostrophe before it keeps it text.
static void write_csv_text(FILE *stream, const char *text) {
    const bool guarded = *text && !isalpha((unsigned char)*text);
    fputs(guarded ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', stream);
        putc(*text, stream);
    }
    putc('"', stream);
}

static void write_value(FILE *stream, const json_t *value, jb_result_format format) {
    const bool csv = format == JB_FORMAT_CSV;
    const double number = json_number_value(value);
    if (json_is_string(value))
        (csv ? write_csv_text : jb_print_markdown)(stream, json_string_value(value));
    else if (json_is_integer(value))
        fprintf(stream, "%lld", json_integer_value(value));
    else if (json_is_real(value))
        fprintf(stream, !csv && number >= 1000 ? "%.*f" : "%.*g",
                csv              ? 9
                : number >= 1000 ? 0
                                 : 3,
                number);
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "true" : "false", stream);
}

// With no record, the columns' names.
static void write_line(FILE *stream, json_t *columns, const json_t *record,
                       jb_result_format format) {
    const bool csv = format == JB_FORMAT_CSV;
    const char *name, *separator = csv ? "" : "| ";
    json_t *unused;
    json_object_foreach (columns, name, unused) {
        fputs(separator, stream);
        separator = csv ? "," : " | ";
        if (record)
            write_value(stream, json_object_get(record, name), format);
        else
            (csv ? write_csv_text : jb_print_markdown)(stream, name);
    }
    fputs(csv ? "\n" : " |\n", stream);
}

static bool varies(const json_t *records, const char *name) {
    const json_t *const first = json_object_get(json_array_get(records, 0), name);
    for (size_t i = 1; i < json_array_size(records); i++)
        if (!json_equal(first, json_object_get(json_array_get(records, i), name)))
            return true;
    return false;
}

// A table for people keeps the main figures, and the axes that tell the cases apart. The others are
// listed above it.
static void narrow(FILE *stream, const jb_records *r) {
    static const char *const main_columns[] = {"label",    "status",     "chosen.strategy",
                                               "rows",     "median_ms",  "spread",
                                               "unstable", "peak_bytes", "reason"};
    const char *name, *separator = "All cases have ";
    json_t *value;
    void *next;
    json_object_foreach_safe(r->columns, next, name, value) {
        const bool axis = json_is_true(value);
        bool kept = axis && varies(r->records, name);
        for (size_t i = 0; i < JB_COUNT(main_columns); i++)
            kept |= strcmp(name, main_columns[i]) == 0;
        if (axis && !kept) {
            fputs(separator, stream);
            separator = ", ";
            jb_print_markdown(stream, name);
            putc(' ', stream);
            write_value(stream, json_object_get(json_array_get(r->records, 0), name),
                        JB_FORMAT_MARKDOWN);
        }
        if (!kept)
            json_object_del(r->columns, name);
    }
    fputs(*separator == ',' ? ".\n\n" : "", stream);
}

static void write_markdown_heading(FILE *stream, const json_t *context, const jb_records *r) {
    const json_t *const topology = json_object_get(context, "topology");
    const json_t *const warnings = json_object_get(context, "warnings");
    fputs("joinbench ", stream);
    write_value(stream, json_object_get(context, "commit"), JB_FORMAT_MARKDOWN);
    fputs(" on ", stream);
    write_value(stream, json_object_get(topology, "model"), JB_FORMAT_MARKDOWN);
    fprintf(stream, ", %lld cores.\n\n", json_integer_value(json_object_get(topology, "cores")));
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        fputs("Warning about ", stream);
        write_value(stream, json_array_get(warnings, i), JB_FORMAT_MARKDOWN);
        fputs("\n\n", stream);
    }
    narrow(stream, r);
}

static bool write_table(FILE *stream, json_t *results, jb_result_format format, jb_error *error) {
    jb_records r = {0};
    jb_saved_run run = {0};
    const bool made = jb_saved_view(&run, results, error) && jb_make_records(&r, &run, error);
    if (made && format == JB_FORMAT_MARKDOWN)
        write_markdown_heading(stream, json_object_get(results, "context"), &r);
    if (made)
        write_line(stream, r.columns, NULL, format);
    for (size_t i = 0; made && format == JB_FORMAT_MARKDOWN && i <= json_object_size(r.columns);
         i++)
        fputs(i < json_object_size(r.columns) ? "|---" : "|\n", stream);
    for (size_t i = 0; made && i < json_array_size(r.records); i++)
        write_line(stream, r.columns, json_array_get(r.records, i), format);
    jb_records_release(&r);
    jb_saved_release(&run);
    return made;
}

bool jb_export(json_t *results, jb_result_format format, const char *path, jb_error *error) {
    jb_new_file file;
    JB_TRY(jb_new_file_open(&file, path, error));
    if (format == JB_FORMAT_JSON)
        jb_results_write(file.stream, results, (jb_results_mark){0});
    const bool written =
        format == JB_FORMAT_JSON || write_table(file.stream, results, format, error);
    return jb_new_file_close(&file, written, error);
}
