// Each chunk of a result becomes a record batch, whose numbers stay where the join wrote them.
// Flags are packed into bitmaps, and texts are copied, since ours refer to the inputs.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "api/arrow.h"
#include "kernels/cpu/kernels.h"
#include "runtime/basics.h"

// Memory that lasts until every Arrow structure that points into it has been released.
typedef struct {
    atomic_size_t users;
    jb_arena arena;
} owner;

typedef struct {
    const char *name, *format, *metadata;
    jb_kind kind;
    atomic_bool overflows; // a batch has more bytes of text than 32-bit offsets reach
} field;

typedef struct {
    owner memory; // first, so that releasing it frees all this
    size_t field_count, batch_count, next;
    field *fields;
    struct ArrowArray *batches;
} exported;

static void drop(owner *memory) {
    if (--memory->users)
        return;
    jb_arena_release(&memory->arena);
    free(memory);
}

// A consumer may move a child out and release it on its own, so each is a user.
static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    array->release = NULL;
    drop(array->private_data);
}

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    schema->release = NULL;
    drop(schema->private_data);
}

// Metadata is a count of pairs, and then each key and value after its length.
static size_t metadata_bytes(const char *metadata) {
    int32_t pairs, length;
    memcpy(&pairs, metadata, sizeof pairs);
    size_t bytes = sizeof pairs;
    for (int32_t i = 0; i < 2 * pairs; i++, bytes += sizeof length + (size_t)length)
        memcpy(&length, metadata + bytes, sizeof length);
    return bytes;
}

// Replaces the three with copies in the arena.
static bool keep_texts(const char **name, const char **format, const char **metadata,
                       jb_arena *arena, jb_error *error) {
    if (*metadata) {
        const size_t bytes = metadata_bytes(*metadata);
        char *const copy = jb_allocate(arena, bytes, error);
        JB_TRY(copy);
        *metadata = memcpy(copy, *metadata, bytes);
    }
    return (*name = jb_format(arena, error, "%s", *name)) &&
           (*format = jb_format(arena, error, "%s", *format));
}

static bool fill_schema(struct ArrowSchema *schema, const exported *e, owner *memory) {
    jb_error error = {0};
    const struct ArrowSchema blank = {.release = release_schema, .private_data = memory};
    struct ArrowSchema *const children =
        jb_allocate(&memory->arena, e->field_count * sizeof *children, &error);
    struct ArrowSchema **const list =
        jb_allocate(&memory->arena, e->field_count * sizeof(struct ArrowSchema *), &error);
    JB_TRY(children && list);
    for (size_t i = 0; i < e->field_count; i++) {
        struct ArrowSchema *const child = list[i] = &children[i];
        *child = blank;
        child->name = e->fields[i].name;
        child->format = e->fields[i].format;
        child->metadata = e->fields[i].metadata;
        child->flags = ARROW_FLAG_NULLABLE;
        JB_TRY(keep_texts(&child->name, &child->format, &child->metadata, &memory->arena, &error));
    }
    *schema = blank;
    schema->name = "";
    schema->format = "+s";
    schema->n_children = (int64_t)e->field_count;
    schema->children = list;
    return true;
}

// A schema has memory of its own, so that keeping it does not keep the rows.
static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    const exported *const e = stream->private_data;
    owner *const memory = calloc(1, sizeof *memory);
    if (!memory)
        return ENOMEM;
    const bool filled = fill_schema(schema, e, memory);
    memory->users = 1 + (filled ? 1 + e->field_count : 0);
    drop(memory);
    return filled ? 0 : ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch) {
    exported *const e = stream->private_data;
    *batch = e->next < e->batch_count ? e->batches[e->next++] : (struct ArrowArray){0};
    if (batch->release)
        e->memory.users += 1 + e->field_count;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return "out of memory"; // nothing else can fail
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream->release = NULL;
    drop(stream->private_data);
}

// The key of a full join comes from either table, and takes the type that holds both.
static void widen_field(field *f, const char *format, jb_kind kind) {
    if (kind > f->kind) {
        *f = (field){f->name, format, .kind = kind};
    } else if (kind == JB_TEXT && *format != *f->format) {
        f->format = strchr("zZ", *format) || strchr("zZ", *f->format) ? "Z" : "U";
        f->metadata = NULL;
    }
}

static void take_source_types(field *f, const jb_output_column *output,
                              const jb_arrow_table tables[2]) {
    const jb_side first = jb_source_side(output, true, true);
    const struct ArrowSchema *const source = jb_field_of(&tables[first], output->sources[first]);
    f->format = source->format;
    f->metadata = source->metadata;
    const jb_column *const other = output->sources[jb_other(first)];
    if (other)
        widen_field(f, jb_field_of(&tables[jb_other(first)], other)->format, other->kind);
}

typedef struct {
    exported *e;
    const jb_chunk **chunks;
    const void *zeros; // every buffer of a column that is all NULL
    jb_error *error;
} exporting;

static void *allocate(const exporting *x, size_t bytes) {
    return jb_allocate(&x->e->memory.arena, bytes, x->error);
}

// Up to a batch of a text column's references, in which a NULL is an empty text.
static jb_texts texts_of(const jb_column *column, size_t first, size_t count, int64_t *room) {
    const int64_t *const references = (const int64_t *)column->values + first;
    const uint8_t *const valid = column->valid;
    for (size_t i = 0; valid && i < count; i++)
        room[i] = references[i] & -(int64_t)valid[first + i];
    return (jb_texts){column->heap, valid ? room : references};
}

static size_t text_bytes(const jb_column *column, size_t rows) {
    size_t bytes = 0;
    for (size_t first = 0; column->values && first < rows; first += JB_BATCH) {
        int64_t room[JB_BATCH];
        const size_t count = jb_min(rows - first, JB_BATCH);
        const jb_texts texts = texts_of(column, first, count, room);
        for (size_t i = 0; i < count; i++)
            bytes += jb_text_length(texts.references[i]);
    }
    return bytes;
}

static bool export_flags(const exporting *x, struct ArrowArray *array, const uint8_t *valid) {
    const size_t rows = (size_t)array->length;
    uint8_t *const bits = allocate(x, jb_divide_up(rows, 8));
    JB_TRY(array->buffers[0] = bits);
    int64_t present = 0;
    for (size_t row = 0; row < rows; row += 8) {
        uint64_t flags = 0;
        if (rows - row >= 8)
            memcpy(&flags, valid + row, 8);
        else
            memcpy(&flags, valid + row, rows - row);
        // The product has the low bit of each byte in its top byte.
        bits[row / 8] = (uint8_t)(flags * UINT64_C(0x0102040810204080) >> 56);
        present += __builtin_popcountll(flags);
    }
    array->null_count = array->length - present;
    return true;
}

static bool export_texts(const exporting *x, struct ArrowArray *array, const jb_column *column,
                         field *f) {
    const jb_kernels *const kernels = jb_kernels_for(jb_best_isa(), sizeof(int64_t));
    const size_t rows = (size_t)array->length, length = text_bytes(column, rows);
    const bool large = jb_is_large_text(f->format);
    if (!large && length > INT32_MAX) {
        f->overflows = true;
        return true;
    }
    void *const offsets = allocate(x, (rows + 1) * (large ? 8 : 4));
    char *const bytes = allocate(x, length + JB_PADDED_TEXT);
    JB_TRY((array->buffers[1] = offsets) && (array->buffers[2] = bytes));
    memset(offsets, 0, large ? 8 : 4);
    for (size_t first = 0, used = 0; first < rows; first += JB_BATCH) {
        int64_t room[JB_BATCH];
        const size_t count = jb_min(rows - first, JB_BATCH);
        const jb_texts texts = texts_of(column, first, count, room);
        kernels->concatenate(bytes + used, texts, count);
        for (size_t i = 0; i < count; i++) {
            used += jb_text_length(texts.references[i]);
            if (large)
                ((int64_t *)offsets)[first + i + 1] = (int64_t)used;
            else
                ((int32_t *)offsets)[first + i + 1] = (int32_t)used;
        }
    }
    return true;
}

static bool export_numbers(const exporting *x, struct ArrowArray *array, const jb_column *column,
                           jb_kind kind) {
    const size_t rows = (size_t)array->length;
    void *const values = column->kind == kind ? column->values : allocate(x, rows * 8);
    JB_TRY(array->buffers[1] = values);
    for (size_t row = 0; column->kind != kind && row < rows; row++)
        if (kind == JB_REAL)
            ((double *)values)[row] = jb_real_at(column, row);
        else
            ((int64_t *)values)[row] = jb_integer_at(column, row);
    return true;
}

static bool export_column(const exporting *x, struct ArrowArray *array, const jb_column *column,
                          field *f) {
    array->n_buffers = f->kind == JB_TEXT ? 3 : 2;
    if (!column->values) {
        array->buffers[0] = array->buffers[1] = array->buffers[2] = x->zeros;
        array->null_count = array->length;
        return true;
    }
    return (!column->valid || export_flags(x, array, column->valid)) &&
           (f->kind == JB_TEXT ? export_texts(x, array, column, f)
                               : export_numbers(x, array, column, f->kind));
}

static bool export_chunk(const exporting *x, struct ArrowArray *batch, const jb_chunk *chunk) {
    static const void *no_flags[1];
    const size_t count = x->e->field_count;
    const struct ArrowArray blank = {
        .length = (int64_t)chunk->rows, .release = release_array, .private_data = x->e};
    struct child {
        struct ArrowArray array;
        const void *buffers[3];
    } *const children = allocate(x, count * sizeof *children);
    *batch = blank;
    batch->n_buffers = 1;
    batch->buffers = no_flags;
    batch->n_children = (int64_t)count;
    JB_TRY(children && (batch->children = allocate(x, count * sizeof(struct ArrowArray *))));
    for (size_t i = 0; i < count; i++) {
        children[i] = (struct child){.array = blank};
        children[i].array.buffers = children[i].buffers;
        batch->children[i] = &children[i].array;
        JB_TRY(export_column(x, batch->children[i], &chunk->columns[i], &x->e->fields[i]));
    }
    return true;
}

static void export_chunks(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    const exporting *const x = context;
    for (size_t c = begin; c < end; c++)
        export_chunk(x, &x->e->batches[c], x->chunks[c]);
}

static bool list_chunks(exporting *x, const jb_rows *rows) {
    size_t count = 0, padded_rows = 0;
    for (const jb_chunk *chunk = rows->chunks; chunk; chunk = chunk->next)
        count++;
    JB_TRY(x->chunks = allocate(x, count * sizeof(jb_chunk *)));
    JB_TRY(x->e->batches = allocate(x, count * sizeof *x->e->batches));
    for (const jb_chunk *chunk = rows->chunks; chunk; chunk = chunk->next) {
        if (chunk->rows)
            x->chunks[x->e->batch_count++] = chunk;
        for (size_t i = 0; i < rows->column_count; i++)
            padded_rows = jb_max(padded_rows, chunk->columns[i].values ? 0 : chunk->rows);
    }
    return (x->zeros = jb_allocate_zeroed(&x->e->memory.arena, (padded_rows + 1) * 8, x->error));
}

static bool export_rows(exporting *x, const jb_rows *rows, const jb_query *query,
                        const jb_arrow_table tables[2], jb_pool *pool) {
    exported *const e = x->e;
    e->field_count = rows->column_count;
    JB_TRY((e->fields = allocate(x, e->field_count * sizeof(field))) && list_chunks(x, rows));
    for (size_t i = 0; i < e->field_count; i++) {
        const jb_column *const column = &rows->schema[i];
        e->fields[i] =
            (field){column->name, column->kind == JB_INT32 ? "i" : "l", .kind = column->kind};
        if (query->output == JB_OUTPUT_ROWS)
            take_source_types(&e->fields[i], &query->columns[i], tables);
    }
    jb_parallel(pool, e->batch_count, 1, export_chunks, x);
    bool again = false; // which is rare enough not to measure the texts beforehand
    for (field *f = e->fields; f < e->fields + e->field_count; f++) {
        if (f->overflows)
            widen_field(f, "U", JB_TEXT);
        again |= f->overflows;
        JB_TRY(keep_texts(&f->name, &f->format, &f->metadata, &e->memory.arena, x->error));
    }
    if (again)
        jb_parallel(pool, e->batch_count, 1, export_chunks, x);
    return !jb_failed(x->error);
}

bool jb_export_result(struct ArrowArrayStream *stream, jb_result *result, const jb_query *query,
                      const jb_arrow_table tables[2], jb_pool *pool, jb_error *error) {
    jb_rows rows;
    JB_TRY(jb_rows_of_output(&rows, result, query, error));
    exported *const e = calloc(1, sizeof *e);
    if (!e)
        return JB_FAIL(error, "out of memory");
    e->memory.users = 1;
    jb_arena_hand_over(&result->arena, &e->memory.arena);
    if (!export_rows(&(exporting){.e = e, .error = error}, &rows, query, tables, pool)) {
        drop(&e->memory);
        return false;
    }
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, e};
    return true;
}
