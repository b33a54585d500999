#include "bench/records.h"

#include <stdio.h>

#include "bench/statistics.h"
#include "runtime/basics.h"

typedef struct {
    jb_records *table;
    const json_t *context;
    json_t *record; // the latest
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

// Figures other than the median and the spread are those of the middle repetition.
static void put_figures(maker *m, const jb_saved_case *c) {
    static const char *const fields[] = {
        "unstable",         "rows",        "cold_time",           "floor_time",
        "items_per_second", "input_bytes", "output_bytes",        "working_bytes",
        "peak_bytes",       "pruned_rows", "false_positive_rate", "sent_bytes",
        "imbalance"};
    put_members(m, c->typical, "chosen", false);
    put_new(m, "repetitions", json_integer((json_int_t)c->repetitions));
    put_new(m, "median_ms", json_real(1e3 * jb_quantile(c->seconds, c->repetitions, 0.5)));
    put_new(m, "spread", json_real(jb_spread(c->seconds, c->repetitions)));
    for (size_t i = 0; i < JB_COUNT(fields); i++)
        put(m, fields[i], jb_saved_figure(c, fields[i]), false);
    put_members(m, c->typical, "phases", false);
    put_members(m, c->typical, "counters", false);
}

bool jb_make_records(jb_records *table, const jb_saved_run *run, jb_error *error) {
    *table = (jb_records){json_object(), json_array()};
    maker m = {.table = table, .context = json_object_get(run->root, "context")};
    for (const jb_saved_case *c = run->cases; c < run->cases + run->count; c++) {
        start_record(&m, c->typical, c->wrong ? "wrong" : "validated");
        if (!c->wrong)
            put_figures(&m, c);
        end_record(&m, c->typical);
    }
    const json_t *const skipped = json_object_get(run->root, "skipped");
    for (size_t i = 0; i < json_array_size(skipped); i++) {
        start_record(&m, json_array_get(skipped, i), "skipped");
        end_record(&m, json_array_get(skipped, i));
    }
    return !m.failed || JB_FAIL(error, "out of memory");
}

void jb_records_release(jb_records *table) {
    json_decref(table->columns);
    json_decref(table->records);
}
