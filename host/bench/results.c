#include "bench/results.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "bench/cluster.h"
#include "bench/fields.h"
#include "bench/plans.h"

enum { DIGITS = 9 };

json_t *jb_results_new(json_t *machine, jb_error *error) {
    json_t *const results = json_pack("{s{si sO*} s[] s[]}", "context", "format", JB_RESULT_FORMAT,
                                      "mpi", jb_cluster.description, "benchmarks", "skipped");
    if (json_object_update(json_object_get(results, "context"), machine) == 0)
        return results;
    json_decref(results);
    jb_set_error(error, "out of memory");
    return NULL;
}

// JSON must be UTF-8, and file and column names need not be.
static json_t *json_text(const char *text) {
    json_t *const string = json_string(text);
    if (string || !text)
        return string;
    char ascii[4096];
    snprintf(ascii, sizeof ascii, "%s", text);
    for (char *byte = ascii; *byte; byte++)
        if (*byte & 0x80)
            *byte = '?';
    return json_string(ascii);
}

// A table's file or folder name, without the path, which differs between machines.
static json_t *short_name(const jb_table *table) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", table->name);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    return json_text(basename(path));
}

static json_t *describe_given(const jb_given_tables *given) {
    return json_pack("{so so so? so? sI sI}", "left", short_name(&given->tables[JB_LEFT]), "right",
                     short_name(&given->tables[JB_RIGHT]), "on", json_text(given->on), "where",
                     json_text(given->where), "left-rows", (json_int_t)given->tables[JB_LEFT].rows,
                     "right-rows", (json_int_t)given->tables[JB_RIGHT].rows);
}

static json_t *describe_axes(const jb_measurement *m, const jb_given_tables *given) {
    json_t *const axes = given ? describe_given(given) : json_object();
    for (jb_axis axis = given ? JB_WORKLOAD_AXES : 0; axis < JB_AXES; axis++) {
        const double value = axis == JB_AXIS_THREADS && !jb_axis_of(m->of, axis)
                                 ? (double)m->threads
                                 : m->of->values[axis];
        json_object_set_new(axes, jb_axes[axis].flag,
                            jb_value_name(axis, 0) ? json_string(jb_spell_value(axis, value).text)
                            : jb_axes[axis].fractional ? json_real(value)
                                                       : json_integer((json_int_t)value));
    }
    jb_add_settings(axes, &m->of->spark);
    if (jb_cluster.description)
        json_object_set_new(axes, "ranks", json_integer((json_int_t)jb_cluster.ranks));
    return axes;
}

static json_t *name_case(const jb_case *c, const json_t *axes, bool given) {
    const jb_description rest =
        jb_describe_case(c, given ? JB_WORKLOAD_AXES : 0, JB_AXES, "/%s:%s");
    if (jb_cluster.description)
        return json_sprintf("%s/ranks:%zu", rest.text + 1, jb_cluster.ranks);
    if (!given)
        return json_string(rest.text + 1);
    const char *const on = jb_text_in(axes, "on");
    const char *const where = jb_text_in(axes, "where");
    return json_sprintf("left:%s/right:%s%s%s%s%s%s", jb_text_in(axes, "left"),
                        jb_text_in(axes, "right"), on ? "/on:" : "", on ? on : "",
                        where ? "/where:" : "", where ? where : "", rest.text);
}

json_t *jb_case_name(const jb_case *c, const jb_given_tables *given) {
    json_t *const tables = given ? describe_given(given) : NULL;
    json_t *const name = name_case(c, tables, given);
    json_decref(tables);
    return name;
}

// As strings, since most readers of JSON round integers of this size.
static json_t *describe_sums(const jb_group *group) {
    json_t *const sums = json_object();
    for (size_t i = 0; i < group->query->column_count; i++) {
        const jb_output_column *const column = &group->query->columns[i];
        json_t *const name = json_text(column->name);
        if (jb_is_integer(column->sources[jb_source_side(column, true, true)]->kind))
            json_object_set_new(sums, json_string_value(name),
                                json_sprintf("%" PRId64, (int64_t)group->expected->sums[i]));
        json_decref(name);
    }
    return sums;
}

static json_t *describe_device_run(const jb_measurement *m, const jb_profile *profile) {
    json_t *const kernels = json_object();
    for (size_t i = 0; profile->kernels[i].name; i++)
        json_object_set_new(kernels, profile->kernels[i].name,
                            json_real(1e3 * profile->kernels[i].seconds));
    return json_pack("{so ss sI sb sb}", "kernels", kernels, "tuning", m->tuning->name, "pieces",
                     (json_int_t)profile->pieces, "transfers_timed", profile->transferred,
                     "text_on_host", profile->text_on_host);
}

static json_t *describe_events(const double events[JB_COUNTERS]) {
    json_t *counters = NULL;
    for (int i = 0; i < JB_COUNTERS; i++)
        if (events[i] >= 0)
            json_object_set_new(counters = counters ? counters : json_object(), jb_counter_name(i),
                                json_integer((json_int_t)events[i]));
    return counters;
}

static json_t *describe_repetition(const jb_measurement *m, const jb_group *group, size_t index,
                                   double seconds) {
    const jb_profile *const profile = &m->profiles[index];
    json_t *const phases = json_object();
    for (jb_phase phase = 0; phase < JB_PHASES; phase++)
        if (profile->seconds[phase] > 0)
            json_object_set_new(phases, jb_phase_names[phase],
                                json_real(1e3 * profile->seconds[phase]));
    json_t *const fields = json_pack(
        "{sb sI so s{ss ss ss ss} so sf sf sf sf sI sI sI sI}", "validated", true, "rows",
        (json_int_t)m->rows, "sums", describe_sums(group), "chosen", "strategy",
        jb_strategies[m->chosen.strategy].name, "filter",
        jb_value_name(JB_AXIS_FILTER, m->chosen.filter), "build",
        jb_value_name(JB_AXIS_BUILD, JB_BUILD_LEFT + m->chosen.build), "backend", m->backend.text,
        "phases", phases, "cold_time", 1e3 * m->cold_seconds, "floor_time", 1e3 * m->floor_seconds,
        "copy_bytes_per_second", m->copy_rate, "items_per_second", (double)m->input_rows / seconds,
        "input_bytes", (json_int_t)m->input_bytes, "output_bytes", (json_int_t)m->output_bytes,
        "working_bytes", (json_int_t)profile->working_bytes, "peak_bytes",
        (json_int_t)profile->working_bytes + (json_int_t)m->output_bytes);
    json_object_update_new(fields, json_pack("{sb so*}", "unstable", jb_is_unstable(m), "counters",
                                             m->events ? describe_events(m->events[index]) : NULL));
    if (jb_axis_of(m->of, JB_AXIS_STRATEGY) == JB_STRATEGY_SPARK)
        json_object_set_new(fields, "spark", jb_describe_decision(&m->spark));
    if (m->tuning)
        json_object_update_new(fields, describe_device_run(m, profile));
    if (jb_cluster.description)
        json_object_update_new(fields,
                               json_pack("{sI sf}", "sent_bytes", (json_int_t)profile->sent_bytes,
                                         "imbalance", profile->imbalance));
    if (m->chosen.filter != JB_FILTER_NONE)
        json_object_update_new(fields,
                               json_pack("{sI sf}", "pruned_rows", (json_int_t)profile->pruned_rows,
                                         "false_positive_rate", m->false_positive_rate));
    return fields;
}

// Google Benchmark's rows, under the case's name: the repetitions, then their aggregates.
static bool add_rows(json_t *rows, const jb_measurement *m, const jb_group *group,
                     json_t *identity) {
    const json_t *const last = json_array_get(rows, json_array_size(rows) - 1);
    const json_int_t family =
        last ? json_integer_value(json_object_get(last, "family_index")) + 1 : 0;
    const char *const name = jb_text_in(identity, "name");
    json_t *const own =
        m->verdict == JB_WRONG
            ? json_pack("[{ss sb ss sb si si si ss}]", "run_type", "iteration", "error_occurred",
                        true, "error_message", "wrong result", "validated", false, "iterations", 0,
                        "real_time", 0, "cpu_time", 0, "time_unit", "ms")
            : json_incref(json_object_get(m->report, "benchmarks"));
    int failures = !own;
    for (size_t i = 0; i < json_array_size(own); i++) {
        json_t *const row = json_array_get(own, i);
        const char *const aggregate = jb_text_in(row, "aggregate_name");
        const double seconds = jb_number_in(row, "real_time") / 1e3;
        failures |= json_object_update(row, identity);
        failures |= json_object_update_new(
            row, json_pack("{ss sI}", "run_name", name, "family_index", family));
        if (aggregate)
            failures |= json_object_set_new(row, "name", json_sprintf("%s_%s", name, aggregate));
        else if (m->verdict == JB_MEASURED)
            failures |= json_object_update_new(row, describe_repetition(m, group, i, seconds));
        failures |= json_array_append(rows, row);
    }
    json_decref(own);
    return !failures;
}

static bool add_case(json_t *results, const jb_measurement *m, const jb_group *group) {
    json_t *const axes = describe_axes(m, group->given);
    json_t *const identity = json_pack("{so so ss*}", "name", name_case(m->of, axes, group->given),
                                       "case", axes, "label", m->of->label);
    JB_TRY(identity);
    if (m->report)
        json_object_update_missing(json_object_get(results, "context"),
                                   json_object_get(m->report, "context"));
    const bool added =
        m->verdict == JB_SKIPPED
            ? json_object_set_new(identity, "reason", json_text(m->reason)) == 0 &&
                  json_array_append(json_object_get(results, "skipped"), identity) == 0
            : add_rows(json_object_get(results, "benchmarks"), m, group, identity);
    json_decref(identity);
    return added;
}

bool jb_results_add(json_t *results, const jb_measurement *m, const jb_group *group,
                    jb_error *error) {
    return add_case(results, m, group) || JB_FAIL(error, "out of memory");
}

const char *jb_first_skip_reason(const json_t *results) {
    const json_t *const first = json_array_get(json_object_get(results, "skipped"), 0);
    return first ? jb_text_in(first, "reason") : "";
}

// One line for each row keeps a file a third of the size, and easy to search.
static void write_rows(FILE *stream, const json_t *rows, size_t first) {
    for (size_t i = first; i < json_array_size(rows); i++) {
        fputs(i ? ",\n" : "\n", stream);
        json_dumpf(json_array_get(rows, i), stream, JSON_REAL_PRECISION(DIGITS));
    }
}

jb_results_mark jb_results_write(FILE *stream, const json_t *results, jb_results_mark from) {
    if (from.offset) {
        fseek(stream, from.offset, SEEK_SET);
    } else {
        fputs("{\"context\": ", stream);
        json_dumpf(json_object_get(results, "context"), stream,
                   JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS));
        fputs(",\n\"benchmarks\": [", stream);
    }
    const json_t *const rows = json_object_get(results, "benchmarks");
    write_rows(stream, rows, from.rows);
    const jb_results_mark end = {json_array_size(rows), ftell(stream)};
    fputs("\n],\n\"skipped\": [", stream);
    write_rows(stream, json_object_get(results, "skipped"), 0);
    fputs("\n]}\n", stream);
    return end;
}
