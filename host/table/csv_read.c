// The file is cut into blocks. A survey of their quotes and line ends tells where each one's first
// record starts and which row that is; then threads parse the blocks straight into the columns.
// The first block gives the columns their kinds. If a later one needs wider kinds, all are parsed
// again. Texts stay where they are, which makes the file the heap of every column.
#include <string.h>

#include "runtime/basics.h"
#include "table/csv_header.h"
#include "table/digits.h"
#include "table/load.h"

enum {
    BLOCK_BYTES = 1 << 18, // within the L2 cache
    BATCH_FIELDS = 1024,   // scanned before they are stored: half of the L1 cache
    TITLE_ROWS = 10,       // the most that a title is thought to take
    DOUBLED_QUOTES = 2,    // a text's valid flag until its quotes have been made single
};

typedef struct {
    jb_csv_survey survey;
    const char *zero_byte;
    const char *start, *end; // of its records
    size_t first_row, most_rows, rows;
    jb_csv_scanner scanner;
    bool doubled_quotes;
} block;

typedef struct {
    jb_table *table;
    char *text;
    jb_csv_scanner body;
    size_t block_bytes, block_count;
    block *blocks;
    jb_text null_text; // of length SIZE_MAX if there is none
    // Quotes set a text apart from NULL, except in a file that puts them on everything.
    bool quoted_nulls;
    atomic_bool any_unquoted;
    atomic_size_t *needed; // the kind, by each column
    jb_buffer *batches;    // of each worker
    jb_arena scratch;
    jb_pool *pool;
    jb_error *error;
} reader;

static bool check_no_zero(const reader *r, const char *zero_byte) {
    static const struct {
        const char *magic, *what;
    } formats[] = {{"PAR1", "Parquet; convert it with joinbench-columns (scripts/columns.py)"},
                   {"ARROW1", "Arrow; convert it with joinbench-columns (scripts/columns.py)"},
                   {"\x93NUMPY", "one NumPy column; name the folder that holds the columns"},
                   {"\x1f\x8b", "compressed; unpack it with gunzip"},
                   {"PK\3\4", "a workbook or a ZIP archive; save the table as CSV"}};
    if (!zero_byte)
        return true;
    for (size_t i = 0; i < JB_COUNT(formats); i++)
        if (strncmp(r->text, formats[i].magic, strlen(formats[i].magic)) == 0)
            return JB_FAIL(r->error, "%s is %s", r->table->name, formats[i].what);
    return JB_FAIL(r->error,
                   "%s is UTF-16 or not text (line %zu has a zero byte); save it as UTF-8 CSV",
                   r->table->name, jb_csv_line(r->text, zero_byte));
}

static bool check_syntax(const reader *r, const jb_csv_scanner *s, size_t rows_before) {
    if (!s->fault)
        return true;
    const char *const name = r->table->name;
    const size_t line = jb_csv_line(r->text, s->at), columns = r->table->column_count;
    if (s->fault == JB_CSV_RAGGED)
        return JB_FAIL(r->error, "%s line %zu has %zu field%s, but the first line has %zu%s", name,
                       line, s->fields, s->fields == 1 ? "" : "s", columns,
                       rows_before < (columns == 1 ? TITLE_ROWS : 1)
                           ? " (is there a title above the header?)"
                           : "");
    if (s->fault == JB_CSV_LONG_FIELD)
        return JB_FAIL(r->error, "%s line %zu: a field is longer than %d bytes", name, line,
                       JB_MAX_TEXT);
    return JB_FAIL(r->error, "%s line %zu: %s", name, line,
                   s->fault == JB_CSV_OPEN_QUOTE
                       ? "a quote is never closed"
                       : "a stray quote; a field with quotes must start and end with one, and "
                         "double those inside");
}

static void survey_block(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const reader *const r = context;
    block *const b = &r->blocks[begin / r->block_bytes];
    b->survey = jb_csv_survey_of(r->body.at + begin, end - begin);
    b->zero_byte = memchr(r->body.at + begin, '\0', end - begin);
}

// A block has the records that follow its line ends.
static bool plan_blocks(reader *r) {
    const size_t size = r->body.at < r->body.end ? (size_t)(r->body.end - r->body.at) : 0;
    r->block_count = jb_max(jb_divide_up(size, r->block_bytes), 1);
    JB_TRY(r->blocks = jb_allocate_zeroed(&r->scratch, r->block_count * sizeof(block), r->error));
    jb_parallel(r->pool, size, r->block_bytes, survey_block, r);
    bool quoted = false;
    for (block *b = r->blocks; b < r->blocks + r->block_count; b++) {
        JB_TRY(check_no_zero(r, b->zero_byte));
        b->start = b == r->blocks ? r->body.at : b->survey.after_first[quoted];
        b->most_rows = b->survey.line_ends[quoted] + (b == r->blocks);
        quoted ^= b->survey.odd_quotes;
    }
    const char *end = r->body.at + size;
    for (size_t i = r->block_count; i--; end = r->blocks[i].start) {
        block *const b = &r->blocks[i];
        b->start = b->start ? b->start : end;
        b->end = end;
        // Every field but the file's last ends in a byte of its own.
        b->most_rows =
            jb_min(b->most_rows, jb_divide_up((size_t)(end - b->start), r->table->column_count));
    }
    for (block *b = r->blocks; b < r->blocks + r->block_count; b++) {
        b->first_row = r->table->rows;
        r->table->rows += b->most_rows;
    }
    return jb_check_row_count(r->table->name, r->table->rows, r->error);
}

static inline bool is_null(jb_csv_field field, jb_text null_text, bool quoted_nulls) {
    if (field.length == null_text.length && (field.quoting == JB_UNQUOTED || quoted_nulls) &&
        memcmp(field.bytes, null_text.bytes, field.length) == 0)
        return true;
    return field.quoting == JB_UNQUOTED &&
           (!field.length || ((field.length == 2) & (memcmp(field.bytes, "\\N", 2) == 0)));
}

// Stores one column of a batch, unless it needs a wider kind. `kind` is a constant.
static inline __attribute__((always_inline)) jb_kind store_as(jb_kind kind, const reader *r,
                                                              block *b, const jb_column *column,
                                                              const jb_csv_field *fields,
                                                              size_t count) {
    const size_t stride = r->table->column_count, first = b->first_row + b->rows;
    const jb_text null_text = r->null_text;
    const bool quoted_nulls = r->quoted_nulls;
    const char *const heap = r->text;
    void *const values = column->values;
    uint8_t *const flags = column->valid;
    bool wide = kind == JB_INT64, any_doubled = false;
    for (size_t row = first; row < first + count; row++, fields += stride) {
        const jb_csv_field field = *fields;
        const bool valid = !is_null(field, null_text, quoted_nulls);
        const bool doubled = kind == JB_TEXT && valid && field.quoting == JB_QUOTES_INSIDE;
        int64_t value = 0;
        if (valid && kind == JB_TEXT)
            value = jb_text_reference((size_t)(field.bytes - heap), field.length);
        else if (valid && !jb_read_plain_integer(field.bytes, field.length, &value))
            return JB_TEXT;
        wide |= value != (int32_t)value;
        any_doubled |= doubled;
        flags[row] = doubled ? DOUBLED_QUOTES : valid;
        if (kind == JB_INT32)
            ((int32_t *)values)[row] = (int32_t)value;
        else
            ((int64_t *)values)[row] = value;
    }
    b->doubled_quotes |= any_doubled;
    return kind == JB_TEXT ? JB_TEXT : wide ? JB_INT64 : JB_INT32;
}

static void store_batch(reader *r, block *b, const jb_csv_field *fields, size_t count) {
    const size_t columns = r->table->column_count;
    for (size_t i = 0; i < columns; i++) {
        const jb_column *const column = &r->table->columns[i];
        const jb_kind kind =
            column->kind == JB_INT32   ? store_as(JB_INT32, r, b, column, fields + i, count)
            : column->kind == JB_INT64 ? store_as(JB_INT64, r, b, column, fields + i, count)
                                       : store_as(JB_TEXT, r, b, column, fields + i, count);
        jb_atomic_max(&r->needed[i], kind);
    }
    for (size_t i = 0; r->quoted_nulls && !r->any_unquoted && i < count * columns; i++)
        if (fields[i].quoting == JB_UNQUOTED)
            r->any_unquoted = true;
    b->rows += count;
}

static void parse_block(void *context, size_t index, size_t end, size_t worker) {
    (void)end;
    reader *const r = context;
    block *const b = &r->blocks[index];
    const size_t columns = r->table->column_count, most = jb_divide_up(BATCH_FIELDS, columns);
    jb_csv_field *const fields =
        jb_reserve(&r->scratch, &r->batches[worker], most * columns * sizeof *fields, r->error);
    b->scanner = r->body;
    b->scanner.at = b->start;
    b->scanner.end = b->end;
    b->rows = 0;
    for (size_t count; fields && (count = jb_csv_scan(&b->scanner, fields, columns, most));)
        store_batch(r, b, fields, count);
}

// Parses the first `count` blocks into new columns, and says whether it need not be done again.
static bool parse_blocks(reader *r, size_t count, jb_arena *arena, bool *settled) {
    jb_table *const table = r->table;
    const size_t rows = r->blocks[count - 1].first_row + r->blocks[count - 1].most_rows;
    jb_arena_release(arena);
    for (size_t i = 0; i < table->column_count; i++) {
        jb_column *const column = &table->columns[i];
        column->kind = (jb_kind)r->needed[i];
        JB_TRY(column->values = jb_allocate(arena, rows * jb_kind_width(column->kind), r->error));
        JB_TRY(column->valid = jb_allocate(arena, rows, r->error));
    }
    r->quoted_nulls &= !r->any_unquoted;
    jb_parallel(r->pool, count, 1, parse_block, r);
    for (const block *b = r->blocks; b < r->blocks + count; b++)
        JB_TRY(check_syntax(r, &b->scanner, b->first_row + b->rows));
    *settled = count == r->block_count && !(r->quoted_nulls && r->any_unquoted);
    for (size_t i = 0; i < table->column_count; i++)
        *settled &= table->columns[i].kind == r->needed[i];
    return !jb_failed(r->error);
}

static void undouble_block(void *context, size_t index, size_t end, size_t worker) {
    (void)end, (void)worker;
    const reader *const r = context;
    const block *const b = &r->blocks[index];
    for (size_t i = 0; b->doubled_quotes && i < r->table->column_count; i++) {
        const jb_column *const column = &r->table->columns[i];
        uint8_t *flag = column->valid + b->first_row, *const last = flag + b->rows;
        for (; (flag = memchr(flag, DOUBLED_QUOTES, (size_t)(last - flag))); *flag++ = 1) {
            int64_t *const reference = (int64_t *)column->values + (flag - column->valid);
            const jb_text text = jb_text_of(column, *reference);
            const size_t offset = (size_t)(text.bytes - r->text);
            *reference = jb_text_reference(offset, jb_csv_undouble(r->text + offset, text.length));
        }
    }
}

// Closes the gaps that blank lines have left between the blocks' rows.
static void finish_table(const reader *r) {
    jb_table *const table = r->table;
    table->rows = 0;
    for (const block *b = r->blocks; b < r->blocks + r->block_count; b++) {
        for (size_t i = 0; b->first_row != table->rows && i < table->column_count; i++) {
            const jb_column *const column = &table->columns[i];
            const size_t width = jb_kind_width(column->kind);
            char *const values = column->values;
            memmove(values + table->rows * width, values + b->first_row * width, b->rows * width);
            memmove(column->valid + table->rows, column->valid + b->first_row, b->rows);
        }
        table->rows += b->rows;
        if (!table->csv.empty_rows)
            table->csv.first_empty = b->scanner.first_empty;
        table->csv.empty_rows += b->scanner.empty_records;
    }
    for (jb_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        column->untyped &= column->kind == JB_TEXT;
        if (!jb_has_nulls(column, table->rows))
            column->valid = NULL;
    }
}

static bool read_rows(reader *r) {
    jb_table *const table = r->table;
    r->needed = jb_allocate(&r->scratch, table->column_count * sizeof *r->needed, r->error);
    r->batches =
        jb_allocate_zeroed(&r->scratch, jb_pool_threads(r->pool) * sizeof *r->batches, r->error);
    JB_TRY(r->needed && r->batches && plan_blocks(r));
    for (size_t i = 0; i < table->column_count; i++)
        r->needed[i] = table->columns[i].kind;
    bool settled = false;
    for (size_t count = 1; !settled; count = r->block_count)
        JB_TRY(parse_blocks(r, count, &table->csv.values, &settled));
    jb_parallel(r->pool, r->block_count, 1, undouble_block, r);
    finish_table(r);
    return true;
}

bool jb_csv_read(jb_table *table, const char *path, const jb_csv_options *options, jb_pool *pool,
                 jb_error *error) {
    const char *const null_text = options->null_text;
    reader r = {.table = table,
                .block_bytes = options->block_bytes ? options->block_bytes : BLOCK_BYTES,
                .null_text = {null_text, null_text ? strlen(null_text) : SIZE_MAX},
                .pool = pool,
                .error = error};
    size_t size;
    table->name = path;
    JB_TRY(r.text = jb_load_file(&table->arena, path, pool, &size, error));
    r.text[size] = '\n';
    r.body = (jb_csv_scanner){
        .at = jb_skip_byte_order_mark(r.text), .end = r.text + size, .text_end = r.text + size};
    JB_TRY(check_no_zero(&r, memchr(r.text, '\0', jb_min(size, BLOCK_BYTES))));
    if (!jb_csv_read_header(table, r.text, &r.body, options, &r.quoted_nulls, error)) {
        check_syntax(&r, &r.body, 0);
        return false;
    }
    r.quoted_nulls &= null_text != NULL;
    table->csv.text = r.text;
    table->csv.rows = options->no_header ? NULL : r.body.at;
    const bool read = read_rows(&r);
    jb_arena_release(&r.scratch);
    return read;
}
