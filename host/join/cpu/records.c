#include "join/cpu/records.h"

#include <string.h>

#include "join/cpu/fetch.h"

// A text that goes to the output must keep its place in the table's heap, so it is a field apart.
static jb_field *field_of(jb_records *records, const jb_column *source, bool for_output) {
    for_output &= source->kind == JB_TEXT;
    jb_field *field = records->fields;
    while (field < records->fields + records->field_count &&
           (field->source != source || field->for_output != for_output))
        field++;
    if (field == records->fields + records->field_count)
        records->fields[records->field_count++] =
            (jb_field){.source = source, .for_output = for_output};
    return field;
}

// Makes a field for each of the side's columns that is read after the strategy; or with `adopt`,
// has it read from its field.
static void visit_columns(jb_job *job, jb_records *records, bool adopt) {
    jb_condition *const conditions[] = {&job->terms.residual, &job->terms.where};
    for (size_t c = 0; c < JB_COUNT(conditions); c++)
        for (size_t i = 0; i < 2 * conditions[c]->count; i++) {
            jb_operand *const operand = &conditions[c]->terms[i / 2].operands[i % 2];
            if (operand->side != records->side)
                continue;
            const jb_field *const field = field_of(records, operand->column, false);
            operand->column = adopt ? &field->view : operand->column;
        }
    for (size_t i = 0; i < job->query->column_count; i++) {
        const jb_column **const source = &job->columns[i].sources[records->side];
        if (!*source)
            continue;
        const jb_field *const field = field_of(records, *source, true);
        *source = adopt ? &field->view : *source;
    }
}

typedef struct {
    const int64_t *references;
    atomic_size_t longest;
} measuring;

static void measure_texts(void *context, size_t begin, size_t end, size_t worker) {
    (void)worker;
    measuring *const m = context;
    int32_t longest = 0;
    for (size_t row = begin; row < end; row++) {
        const int32_t length = (int32_t)jb_text_length(m->references[row]);
        longest = length > longest ? length : longest;
    }
    jb_atomic_max(&m->longest, (size_t)longest);
}

// Takes the next `bytes` of the record, at a multiple of `alignment`.
static size_t take_bytes(jb_records *records, size_t bytes, size_t alignment) {
    const size_t offset = jb_round_up(records->stride, alignment);
    records->stride = offset + bytes;
    return offset;
}

static void lay_out(jb_job *job, jb_records *records) {
    jb_field *const end = records->fields + records->field_count;
    size_t alignment = records->stride = job->kernels->width;
    for (jb_field *field = records->fields; field < end; field++) {
        const size_t width = jb_kind_width(field->source->kind);
        const bool is_key = field->source->values == job->inputs[records->side].keys.values &&
                            field->source->values && width == job->kernels->width;
        field->offset = is_key ? 0 : take_bytes(records, width, width);
        alignment = jb_max(alignment, width);
    }
    for (jb_field *field = records->fields; field < end; field++) {
        if (field->source->valid)
            field->flag_offset = take_bytes(records, 1, 1);
        if (field->source->kind != JB_TEXT || field->for_output)
            continue;
        measuring m = {field->source->values, 0};
        jb_parallel(job->pool, job->inputs[records->side].rows, JB_MORSEL_ROWS, measure_texts, &m);
        // Every record has room for the longest. Beyond this, a cache miss costs less.
        field->text_room = m.longest <= JB_PADDED_TEXT ? jb_max(m.longest, JB_LEAST_TEXT_ROOM) : 0;
        field->text_offset = take_bytes(records, field->text_room, 1);
    }
    take_bytes(records, 0, alignment);
}

jb_records *jb_plan_records(jb_job *job, jb_side side) {
    if (job->inputs[side].payload)
        return NULL;
    const size_t most =
        job->query->column_count + 2 * (job->terms.residual.count + job->terms.where.count);
    jb_records *const records = jb_job_allocate(job, sizeof *records + most * sizeof(jb_field));
    if (!records)
        return NULL;
    *records = (jb_records){.side = side, .fields = (jb_field *)(records + 1)};
    visit_columns(job, records, false);
    if (!records->field_count ||
        (records->field_count == 1 && records->fields->source->kind == JB_ROW_NUMBER))
        return NULL;
    lay_out(job, records);
    return records;
}

static void write_field(const jb_job *job, const jb_records *records, const jb_field *field,
                        const jb_selection *rows, char *const *places, char *staged) {
    const jb_column source = *field->source;
    const size_t width = jb_kind_width(source.kind), stride = records->stride, count = rows->count;
    const size_t text_offset = field->text_offset;
    jb_words room;
    const void *values = rows->list;
    if (field->offset && source.kind != JB_ROW_NUMBER)
        values = jb_fetch(job, rows, source.values, width, &room);
    if (field->text_room) {
        const char *const heap = records->base - text_offset;
        const jb_texts texts = {source.heap, values};
        job->wide->spread_texts(staged + text_offset, stride, field->text_room, texts, count);
        for (size_t i = 0; i < count; i++)
            room.words[i] =
                jb_text_reference((size_t)(places[i] - heap), jb_text_length(texts.references[i]));
        values = &room;
    }
    if (field->offset)
        jb_kernels_of_width(job, width)->spread(staged + field->offset, stride, values, count);
    if (source.valid) {
        uint8_t flags[JB_BATCH];
        jb_fetch_flags(rows, source.valid, flags);
        for (size_t i = 0, offset = field->flag_offset; i < count; i++)
            staged[i * stride + offset] = (char)flags[i];
    }
}

bool jb_records_as_tuples(const jb_job *job, const jb_records *records, jb_batch *batch,
                          jb_words *room) {
    const size_t width = job->kernels->width;
    const jb_column *other = NULL;
    for (const jb_field *f = records->fields; f < records->fields + records->field_count; f++)
        other = f->offset ? f->source : other;
    if (records->stride != 2 * width || !other || !other->values ||
        jb_kind_width(other->kind) != width)
        return false;
    jb_selection rows;
    jb_select(&rows, job, records->side, NULL, batch->carried, batch->count);
    batch->carried = jb_fetch(job, &rows, other->values, width, room);
    return true;
}

// Records are put together side by side in the cache, a column at a time, and then moved whole.
void jb_write_records(jb_worker *worker, const jb_records *records, const jb_batch *batch,
                      char *const *places) {
    jb_job *const job = worker->job;
    char *const staged = jb_reserve(&job->arena, &worker->scratch[0],
                                    JB_BATCH * records->stride + JB_RECORD_OVERRUN, job->error);
    if (!staged)
        return;
    jb_selection rows;
    jb_select(&rows, job, records->side, NULL, batch->carried, batch->count);
    job->kernels->spread(staged, records->stride, batch->keys, batch->count);
    for (size_t i = 0; i < records->field_count; i++)
        write_field(job, records, &records->fields[i], &rows, places, staged);
    job->kernels->place_records(places, staged, records->stride, batch->count);
}

void jb_adopt_records(jb_job *job, jb_records *records) {
    for (jb_field *field = records->fields; field < records->fields + records->field_count;
         field++) {
        jb_column *const view = &field->view;
        *view = *field->source;
        view->kind = view->kind == JB_ROW_NUMBER ? JB_INT32 : view->kind;
        view->values = records->base + field->offset;
        view->valid = view->valid ? (uint8_t *)records->base + field->flag_offset : NULL;
        view->heap = field->text_room ? records->base : view->heap;
    }
    visit_columns(job, records, true);
    job->inputs[records->side].records = records;
}
