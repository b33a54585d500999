#include "bench/records.h"

#include <stdio.h>

#include "bench/statistics.h"
#include "runtime/basics.h"
#include "runtime/memory.h"

typedef struct {
    jb_records *table;
    const json_t *context;
    json_t *record; // the latest
    double *times;  // room for any case's
    bool failed;
} maker;

// Nothing is put for a field that the results lack.
static void put(maker *m, const char *name, json_t *value, bool axis) {
    if (value)
        m->failed |= json_object_set(m->record, name, value) != 0 ||
                     json_object_set(m->table->columns, name, json_boolean(axis)) != 0;
}

static void put_new(maker *m, const char *name, json_t *value) {
    put(m, name, value, false);
    json_decref(value);
}

// The members of one of a row's objects; all but the axes go under its name.
static void put_members(maker *m, const json_t *row, const char *field, bool axes) {
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(row, field), key, value) {
        char name[256];
        snprintf(name, sizeof name, "%s.%s", field, key);
        put(m, axes ? key : name, value, axes);
    }
}

static void start_record(maker *m, const json_t *row, const char *status) {
    m->failed |= json_array_append_new(m->table->records, m->record = json_object()) != 0;
    if (m->failed)
        m->record = NULL;
    put(m, "label", json_object_get(row, "label"), false);
    put_members(m, row, "case", true);
    put_new(m, "status", json_string(status));
    put(m, "reason", json_object_get(row, "reason"), false);
}

static void end_record(maker *m, const json_t *row) {
    put(m, "name", json_object_get(row, "name"), false);
    put(m, "machine", json_object_get(json_object_get(m->context, "topology"), "model"), false);
    put(m, "commit", json_object_get(m->context, "commit"), false);
}

static double time_at(const json_t *rows, size_t index) {
    return json_number_value(json_object_get(json_array_get(rows, index), "real_time"));
}

// Figures other than the median and the spread are those of the middle repetition.
static void put_figures(maker *m, const json_t *rows, size_t first, size_t count) {
    static const char *const fields[] = {
        "unstable",         "rows",        "cold_time",           "floor_time",
        "items_per_second", "input_bytes", "output_bytes",        "working_bytes",
        "peak_bytes",       "pruned_rows", "false_positive_rate", "sent_bytes",
        "imbalance"};
    for (size_t i = 0; i < count; i++)
        m->times[i] = time_at(rows, first + i);
    jb_sort_numbers(m->times, count);
    while (time_at(rows, first) != m->times[count / 2])
        first++;
    const json_t *const middle = json_array_get(rows, first);
    put_members(m, middle, "chosen", false);
    put_new(m, "repetitions", json_integer((json_int_t)count));
    put_new(m, "median_ms", json_real(jb_quantile(m->times, count, 0.5)));
    put_new(m, "spread", json_real(jb_spread(m->times, count)));
    for (size_t i = 0; i < JB_COUNT(fields); i++)
        put(m, fields[i], json_object_get(middle, fields[i]), false);
    put_members(m, middle, "phases", false);
    put_members(m, middle, "counters", false);
}

// An aggregate has a name of its own, so a case's repetitions are the rows that share theirs.
static void add_benchmarks(maker *m, const json_t *rows) {
    for (size_t first = 0, end; first < json_array_size(rows); first = end) {
        const json_t *const row = json_array_get(rows, first);
        for (end = first + 1; json_equal(json_object_get(json_array_get(rows, end), "name"),
                                         json_object_get(row, "name"));)
            end++;
        if (json_object_get(row, "aggregate_name"))
            continue;
        const bool validated = json_is_true(json_object_get(row, "validated"));
        start_record(m, row, validated ? "validated" : "wrong");
        if (validated)
            put_figures(m, rows, first, end - first);
        end_record(m, row);
    }
}

bool jb_make_records(jb_records *table, const json_t *results, jb_error *error) {
    const json_t *const rows = json_object_get(results, "benchmarks"), *const skipped =
                                                                           json_object_get(
                                                                               results, "skipped");
    *table = (jb_records){json_object(), json_array()};
    jb_arena arena = {0};
    maker m = {.table = table, .context = json_object_get(results, "context")};
    JB_TRY(m.times = jb_allocate(&arena, json_array_size(rows) * sizeof *m.times, error));
    add_benchmarks(&m, rows);
    for (size_t i = 0; i < json_array_size(skipped); i++) {
        start_record(&m, json_array_get(skipped, i), "skipped");
        end_record(&m, json_array_get(skipped, i));
    }
    jb_arena_release(&arena);
    return !m.failed || JB_FAIL(error, "out of memory");
}

void jb_records_release(jb_records *table) {
    json_decref(table->columns);
    json_decref(table->records);
}
