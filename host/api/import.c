#include <string.h>

#include "api/arrow.h"
#include "kernels/cpu/mask.h"
#include "runtime/basics.h"

enum { MORSEL_ROWS = 1 << 15 };

// A timestamp's format goes on with its time zone.
static const struct {
    const char *format;
    jb_kind kind;
} known_types[] = {
    {"i", JB_INT32},    {"l", JB_INT64},    {"g", JB_REAL},     {"u", JB_TEXT},
    {"U", JB_TEXT},     {"z", JB_TEXT},     {"Z", JB_TEXT},     {"tdD", JB_INT32},
    {"tdm", JB_INT64},  {"tss:", JB_INT64}, {"tsm:", JB_INT64}, {"tsu:", JB_INT64},
    {"tsn:", JB_INT64},
};

typedef struct {
    const char *table;
    jb_column *column;
    const struct ArrowSchema *field;
    const struct ArrowArray *array;
    size_t first, rows; // of the array's buffers
    jb_arena *arena;
    jb_pool *pool;
    jb_error *error;
} importing;

static bool refuse(const importing *in, const char *why) {
    return JB_FAIL(in->error, "the column '%s' of %s %s", in->column->name, in->table, why);
}

static bool find_kind(const importing *in) {
    const char *const format = in->field->format;
    if (in->field->dictionary)
        return refuse(in, "is dictionary-encoded; decode it first");
    for (size_t i = 0; i < JB_COUNT(known_types); i++) {
        const size_t length = strlen(known_types[i].format);
        in->column->kind = known_types[i].kind;
        if (strncmp(format, known_types[i].format, length) == 0 &&
            (!format[length] || format[length - 1] == ':'))
            return true;
    }
    const char *const why = jb_format(in->arena, in->error,
                                      "has the Arrow format '%s'; leave it out, or cast it to "
                                      "int32, int64, double, string, binary, a date or a timestamp",
                                      format);
    return why && refuse(in, why);
}

static bool bit_at(const uint8_t *bits, size_t index) {
    return bits[index / 8] >> index % 8 & 1;
}

static bool may_have_nulls(const struct ArrowArray *array) {
    return array->null_count != 0 && array->buffers[0];
}

static void unpack_flags(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const importing *const in = context;
    const uint8_t *const bits = in->array->buffers[0];
    jb_bytes_of_bits(in->column->valid + begin, bits + (in->first + begin) / 8, end - begin);
}

// They are unpacked from the start of the first row's byte.
static bool import_flags(importing *in) {
    if (!may_have_nulls(in->array))
        return true;
    const size_t skipped = in->first % 8;
    JB_TRY(in->column->valid = jb_allocate(in->arena, skipped + in->rows, in->error));
    jb_parallel(in->pool, skipped + in->rows, MORSEL_ROWS, unpack_flags, in);
    in->column->valid += skipped;
    if (!jb_has_nulls(in->column, in->rows))
        in->column->valid = NULL;
    return true;
}

// The second buffer from the first row on: the caller's own, unless it is misaligned.
static void *import_words(const importing *in, size_t width, size_t count) {
    char *const words = (char *)in->array->buffers[1] + in->first * width;
    if ((uintptr_t)words % width == 0)
        return words;
    void *const copy = jb_allocate(in->arena, count * width, in->error);
    return copy ? memcpy(copy, words, count * width) : NULL;
}

typedef struct {
    const importing *in;
    jb_column offsets;
} referring;

// The checks gather bits rather than branch, so that the loop runs in vectors.
static inline void refer(const referring *r, jb_kind kind, size_t begin, size_t end) {
    const jb_column offsets = {.kind = kind, .values = r->offsets.values};
    const uint8_t *const valid = r->in->column->valid;
    int64_t *restrict const references = r->in->column->values;
    const uint64_t last =
        r->in->array->buffers[2] ? (uint64_t)jb_integer_at(&offsets, r->in->rows) : 0;
    uint64_t signs = last, lengths = 0;
    for (size_t row = begin; row < end; row++) {
        const uint64_t from = (uint64_t)jb_integer_at(&offsets, row);
        const uint64_t length = ((uint64_t)jb_integer_at(&offsets, row + 1) - from) &
                                (valid ? -(uint64_t)valid[row] : UINT64_MAX);
        signs |= from | length | (from + length) | (last - from - length);
        lengths |= length;
        references[row] = jb_text_reference(from, length);
    }
    if ((int64_t)signs < 0)
        refuse(r->in, "has damaged offsets");
    else if (lengths > JB_MAX_TEXT)
        refuse(r->in, "has a text of 16 MiB or more");
}

static void refer_to_texts(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const referring *const r = context;
    if (r->offsets.kind == JB_INT32)
        refer(r, JB_INT32, begin, end);
    else
        refer(r, JB_INT64, begin, end);
}

static bool import_texts(importing *in) {
    referring r = {in, {.kind = jb_is_large_text(in->field->format) ? JB_INT64 : JB_INT32}};
    JB_TRY(r.offsets.values = import_words(in, jb_kind_width(r.offsets.kind), in->rows + 1));
    JB_TRY(in->column->values = jb_allocate(in->arena, in->rows * sizeof(int64_t), in->error));
    jb_parallel(in->pool, in->rows, MORSEL_ROWS, refer_to_texts, &r);
    return !jb_failed(in->error);
}

static bool import_column(importing *in, const struct ArrowArray *batch) {
    const struct ArrowArray *const array = in->array;
    jb_column *const column = in->column;
    column->name = in->field->name ? in->field->name : "";
    JB_TRY(find_kind(in));
    const bool text = column->kind == JB_TEXT;
    if (array->n_buffers != 2 + text || array->offset < 0 ||
        array->length < batch->offset + batch->length || (in->rows && !array->buffers[1]))
        return refuse(in, "does not have the buffers or the length that it should");
    in->first = (size_t)(batch->offset + array->offset);
    if (text)
        column->heap = array->buffers[2] ? array->buffers[2] : "";
    if (!in->rows) // its buffers may be missing
        return (column->values = jb_allocate(in->arena, 0, in->error));
    JB_TRY(import_flags(in));
    return text
               ? import_texts(in)
               : (column->values = import_words(in, jb_kind_width(column->kind), in->rows)) != NULL;
}

static bool check_batch(const char *name, const struct ArrowSchema *schema,
                        const struct ArrowArray *batch, jb_error *error) {
    if (!schema || !batch || !schema->release || !batch->release)
        return JB_FAIL(error, "%s is missing, or has been released", name);
    if (strcmp(schema->format, "+s") != 0 || schema->n_children < 1)
        return JB_FAIL(error, "%s is not a record batch: a struct array of columns", name);
    if (batch->n_children != schema->n_children || batch->n_buffers != 1 || batch->length < 0 ||
        batch->offset < 0)
        return JB_FAIL(error, "%s does not agree with its schema", name);
    if ((size_t)batch->length > JB_MAX_ROWS)
        return JB_FAIL(error, "%s has more than %zu rows", name, JB_MAX_ROWS);
    for (int64_t row = 0; may_have_nulls(batch) && row < batch->length; row++)
        if (!bit_at(batch->buffers[0], (size_t)(batch->offset + row)))
            return JB_FAIL(error, "%s has a whole row that is NULL; flatten it first", name);
    return true;
}

bool jb_import_table(jb_arrow_table *imported, const char *name, const struct ArrowSchema *schema,
                     const struct ArrowArray *batch, jb_pool *pool, jb_error *error) {
    JB_TRY(check_batch(name, schema, batch, error));
    jb_table *const table = &imported->table;
    imported->schema = schema;
    table->name = name;
    table->rows = (size_t)batch->length;
    table->column_count = (size_t)batch->n_children;
    JB_TRY(table->columns =
               jb_allocate_zeroed(&table->arena, table->column_count * sizeof(jb_column), error));
    for (size_t i = 0; i < table->column_count; i++)
        JB_TRY(import_column(&(importing){.table = name,
                                          .column = &table->columns[i],
                                          .field = schema->children[i],
                                          .array = batch->children[i],
                                          .rows = table->rows,
                                          .arena = &table->arena,
                                          .pool = pool,
                                          .error = error},
                             batch));
    return true;
}

// Times are comparable if they have one unit, and are both instants or both wall-clock times.
static bool are_comparable(const char *a, const char *b) {
    if (*a != 't' || *b != 't')
        return *a != 't' && *b != 't' && !strchr("ilg", *a) == !strchr("ilg", *b);
    return strncmp(a, b, 3) == 0 && (a[1] != 's' || !a[4] == !b[4]);
}

bool jb_check_arrow_terms(const jb_condition *condition, const jb_arrow_table tables[2],
                          jb_error *error) {
    for (size_t i = 0; i < condition->count; i++) {
        const jb_operand *const operands = condition->terms[i].operands;
        if (jb_term_names(&condition->terms[i], JB_CONSTANT))
            continue;
        const struct ArrowSchema *const a =
            jb_field_of(&tables[operands[0].side], operands[0].named);
        const struct ArrowSchema *const b =
            jb_field_of(&tables[operands[1].side], operands[1].named);
        if (!are_comparable(a->format, b->format))
            return JB_FAIL(error,
                           "'%s' and '%s' have the Arrow formats '%s' and '%s', which cannot be "
                           "compared; cast one to the other's type",
                           operands[0].named->name, operands[1].named->name, a->format, b->format);
    }
    return true;
}
