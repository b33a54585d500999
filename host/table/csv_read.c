#include "table/csv.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/basics.h"
#include "runtime/file.h"
#include "table/number.h"

// Fields are copied over the part of the file that the parser has left behind, which makes the
// file's own buffer the heap of every column.
typedef struct {
    jb_table *table;
    const jb_csv_options *options;
    jb_error *error;
    struct csv_parser parser;
    char *heap;
    const char *next; // where the next field starts in the file
    size_t size, heap_used, most_rows;
    size_t line, fields; // of the record being read
    size_t breaks_in_fields;
    bool after_carriage_return, any_unquoted;
    int64_t *record; // a text reference for each field, or NULL_FIELD
    size_t record_capacity;
} reader;

enum { NULL_FIELD = -1 };

static bool text_is(jb_text text, const char *word) {
    return word && strlen(word) == text.length && memcmp(text.bytes, word, text.length) == 0;
}

static size_t count_line_breaks(const char *bytes, size_t size) {
    size_t breaks = size && bytes[size - 1] == '\r';
    for (size_t i = 0; i < size; i++)
        breaks += bytes[i] == '\n';
    for (size_t i = 1; i < size; i++)
        breaks += (bytes[i - 1] == '\r') & (bytes[i] != '\n');
    return breaks;
}

static bool add_field(reader *r, jb_text text, bool quoted) {
    if (text.length > JB_MAX_TEXT)
        return JB_FAIL(r->error, "%s line %zu: a field is longer than %d bytes", r->table->name,
                       r->line, JB_MAX_TEXT);
    if (r->fields == r->record_capacity) {
        r->record_capacity = 2 * r->record_capacity + 16;
        int64_t *const grown = reallocarray(r->record, r->record_capacity, sizeof *grown);
        if (!grown)
            return JB_FAIL(r->error, "out of memory");
        r->record = grown;
    }
    const bool header = !r->table->columns && !r->options->no_header;
    const bool null =
        !header && !quoted &&
        (!text.length || text_is(text, "\\N") || text_is(text, r->options->null_text));
    r->any_unquoted |= !quoted;
    r->record[r->fields++] = null ? NULL_FIELD : jb_text_reference(r->heap_used, text.length);
    memcpy(r->heap + r->heap_used, text.bytes, text.length);
    r->heap_used += text.length;
    if (quoted)
        r->breaks_in_fields += count_line_breaks(text.bytes, text.length);
    return true;
}

static bool make_columns(reader *r) {
    jb_table *const table = r->table;
    table->column_count = r->fields;
    JB_TRY(table->columns = jb_allocate(&table->arena, r->fields * sizeof(jb_column), r->error));
    // Every field but the last ends in a byte of its own.
    r->most_rows = jb_min(r->most_rows, r->size / r->fields + 1);
    for (size_t i = 0; i < r->fields; i++) {
        jb_column *const column = &table->columns[i];
        *column = (jb_column){.kind = JB_TEXT,
                              .heap = r->heap,
                              .untyped = true,
                              .from_semicolons = csv_get_delim(&r->parser) == ';'};
        if (r->options->no_header) {
            column->name = jb_format(&table->arena, r->error, "c%zu", i + 1);
        } else {
            const jb_text name = jb_text_of(column, r->record[i]);
            column->name = jb_format(&table->arena, r->error, "%.*s", (int)name.length, name.bytes);
        }
        column->values = jb_allocate(&table->arena, r->most_rows * sizeof(int64_t), r->error);
        column->valid = jb_allocate(&table->arena, r->most_rows, r->error);
    }
    return !jb_failed(r->error);
}

static bool add_record(reader *r) {
    jb_table *const table = r->table;
    if (!table->columns) {
        JB_TRY(make_columns(r) && table->columns);
        if (!r->options->no_header)
            return true;
    }
    if (r->fields != table->column_count)
        return JB_FAIL(r->error, "%s line %zu has %zu field%s, but the first line has %zu%s",
                       table->name, r->line, r->fields, r->fields == 1 ? "" : "s",
                       table->column_count,
                       table->rows ? "" : " (is there a title above the header?)");
    if (table->rows == JB_MAX_ROWS)
        return JB_FAIL(r->error, "%s has more than %zu rows", table->name, JB_MAX_ROWS);
    for (size_t i = 0; i < r->fields; i++) {
        const bool valid = r->record[i] != NULL_FIELD;
        ((int64_t *)table->columns[i].values)[table->rows] = valid ? r->record[i] : 0;
        table->columns[i].valid[table->rows] = valid;
    }
    table->rows++;
    return true;
}

// libcsv does not say whether a field was quoted, so follow it through the file: in strict mode a
// field takes up its own bytes, its quotes, a second of each quote inside, and one byte to end it.
static void on_field(void *bytes, size_t length, void *context) {
    reader *const r = context;
    const bool quoted = *r->next == '"';
    r->next += length + (quoted ? 3 : 1);
    for (size_t i = 0; quoted && i < length; i++)
        r->next += ((const char *)bytes)[i] == '"';
    if (!jb_failed(r->error))
        add_field(r, (jb_text){bytes, length}, quoted);
}

static bool is_blank(const reader *r) {
    return !r->fields ||
           (r->fields == 1 && r->table->column_count > 1 && r->record[0] != NULL_FIELD &&
            !jb_trim(jb_text_of(r->table->columns, r->record[0])).length);
}

static void on_line_end(int terminator, void *context) {
    reader *const r = context;
    r->next += !r->fields;
    const bool rest_of_crlf = terminator == '\n' && r->after_carriage_return && !r->fields;
    r->after_carriage_return = terminator == '\r';
    if (rest_of_crlf || jb_failed(r->error))
        return;
    // A blank line is no row, except where it is the only column's empty field.
    if (!r->fields && r->table->column_count == 1)
        add_field(r, (jb_text){"", 0}, false);
    if (!is_blank(r))
        add_record(r);
    r->line += 1 + r->breaks_in_fields;
    r->fields = r->breaks_in_fields = 0;
}

static int no_spaces(unsigned char byte) {
    (void)byte;
    return 0;
}

// The commonest candidate in the first line; 0 if two are as common.
static char delimiter_of(const char *text) {
    static const char candidates[] = ",;\t|";
    size_t counts[sizeof candidates] = {0}, best = 0;
    bool quoted = false;
    for (text += strspn(text, "\r\n"); *text && (quoted || !strchr("\r\n", *text)); text++) {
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

static bool parse(reader *r) {
    const char *const text = jb_skip_byte_order_mark(r->heap), *const name = r->table->name;
    const size_t size = r->size - (size_t)(text - r->heap);
    if (memchr(text, '\0', size))
        return JB_FAIL(r->error, "%s is UTF-16 or not text; save it as UTF-8 CSV", name);
    r->most_rows = count_line_breaks(text, size) + 1;
    r->next = text;
    const char delimiter =
        (char)(r->options->delimiter ? r->options->delimiter : delimiter_of(text));
    if (!delimiter)
        return JB_FAIL(r->error, "%s: its first line has two possible delimiters; give --delimiter",
                       name);
    csv_set_delim(&r->parser, (unsigned char)delimiter);
    csv_set_space_func(&r->parser, no_spaces);
    if (csv_parse(&r->parser, text, size, on_field, on_line_end, r) != size)
        return JB_FAIL(r->error, "%s line %zu: %s", name, r->line + r->breaks_in_fields,
                       csv_error(&r->parser) == CSV_EPARSE
                           ? "a stray quote; a field with quotes must start and end with one, and "
                             "double those inside"
                           : csv_strerror(csv_error(&r->parser)));
    if (csv_fini(&r->parser, on_field, on_line_end, r) != 0)
        return JB_FAIL(r->error, "%s line %zu: a quote is never closed", name, r->line);
    return !jb_failed(r->error) && (r->table->columns || JB_FAIL(r->error, "%s is empty", name));
}

// Turns a column of plainly written integers into the narrowest kind that holds them.
static void read_as_integers(jb_column *column, size_t rows) {
    bool narrow = true;
    int64_t value = 0;
    for (size_t row = 0; row < rows; row++) {
        if (!jb_is_null(column, row) && !jb_read_plain_integer(jb_text_at(column, row), &value))
            return;
        narrow &= value == (int32_t)value;
    }
    for (size_t row = 0; row < rows; row++) {
        if (!jb_read_plain_integer(jb_text_at(column, row), &value))
            value = 0;
        if (narrow)
            ((int32_t *)column->values)[row] = (int32_t)value;
        else
            ((int64_t *)column->values)[row] = value;
    }
    column->kind = narrow ? JB_INT32 : JB_INT64;
    column->untyped = false;
}

static void settle_kind(jb_column *column, const reader *r) {
    const size_t rows = r->table->rows;
    // Quotes set a text apart from NULL, except in a file that puts them on everything.
    for (size_t row = 0; !r->any_unquoted && row < rows; row++)
        column->valid[row] &= !text_is(jb_text_at(column, row), r->options->null_text);
    if (!jb_has_nulls(column, rows))
        column->valid = NULL;
    for (const char *const *name = r->options->text_columns; name && *name; name++)
        column->untyped &= !jb_same_name(column->name, *name);
    if (column->untyped)
        read_as_integers(column, rows);
}

bool jb_csv_read(jb_table *table, const char *path, const jb_csv_options *options,
                 jb_error *error) {
    reader r = {.table = table, .options = options, .error = error, .line = 1};
    table->name = path;
    JB_TRY(r.heap = jb_read_file(&table->arena, path, &r.size, error));
    csv_init(&r.parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_blk_size(&r.parser, 1 << 16);
    const bool parsed = parse(&r);
    csv_free(&r.parser);
    free(r.record);
    for (size_t i = 0; parsed && i < table->column_count; i++)
        settle_kind(&table->columns[i], &r);
    return parsed;
}
