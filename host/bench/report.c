#include "bench/report.h"

#include <stdlib.h>
#include <string.h>

#include "bench/axes.h"
#include "bench/statistics.h"
#include "runtime/basics.h"
#include "runtime/file.h"

extern const jb_embedded_file jb_report_template[], jb_report_style[], jb_report_scripts[];

static double milliseconds_at(const jb_saved_case *c, double share) {
    return 1e3 * jb_quantile(c->seconds, c->repetitions, share);
}

static json_t *describe_case(const jb_saved_case *c) {
    static const char *const shown[] = {
        "rows",       "chosen",           "spark",       "phases",
        "unstable",   "real_time",        "cold_time",   "floor_time",
        "peak_bytes", "input_bytes",      "pruned_rows", "false_positive_rate",
        "sent_bytes", "items_per_second",
    };
    json_t *const description = json_pack("{ss ss* sO sb}", "name", c->name, "label", c->label,
                                          "case", c->axes, "wrong", c->wrong);
    if (c->wrong)
        return description;
    int failures = json_object_update_new(
        description,
        json_pack("{sI s[fff]}", "repetitions", (json_int_t)c->repetitions, "quartiles",
                  milliseconds_at(c, 0.25), milliseconds_at(c, 0.5), milliseconds_at(c, 0.75)));
    for (size_t i = 0; i < JB_COUNT(shown); i++) {
        json_t *const field = jb_saved_figure(c, shown[i]);
        failures |= field ? json_object_set(description, shown[i], field) : 0;
    }
    if (!failures)
        return description;
    json_decref(description);
    return NULL;
}

bool jb_report_add(jb_report *report, const jb_saved_run *run, const char *path) {
    json_t *const cases = json_array(), *const skipped = json_object_get(run->root, "skipped");
    int failures = 0;
    for (size_t i = 0; i < run->count; i++) {
        failures |= json_array_append_new(cases, describe_case(&run->cases[i]));
        report->wrong += run->cases[i].wrong;
    }
    report->cases += run->count;
    report->skipped += json_array_size(skipped);
    if (!report->runs)
        report->runs = json_array();
    // A path that is not UTF-8 becomes null.
    failures |= json_array_append_new(report->runs,
                                      json_pack("{so? sO so sO}", "path", json_string(path),
                                                "context", json_object_get(run->root, "context"),
                                                "cases", cases, "skipped", skipped));
    return !failures;
}

// Each axis's default, and whether it says how a query is run rather than what it is.
static json_t *describe_axes(void) {
    json_t *const axes = json_array();
    for (jb_axis axis = 0; axis < JB_AXES; axis++) {
        const double fallback = jb_axes[axis].fallback;
        json_array_append_new(axes, json_pack("{ss so sb}", "name", jb_axes[axis].flag, "fallback",
                                              jb_value_name(axis, 0)
                                                  ? json_string(jb_spell_value(axis, fallback).text)
                                                  : json_real(fallback),
                                              "method", axis >= JB_QUERY_AXES));
    }
    return axes;
}

// Only a `<` can end a script element or change how it is read, and JSON has them only in strings.
static void put_json(const char *json, FILE *stream) {
    for (; *json; json++)
        if (*json == '<')
            fputs("\\u003c", stream);
        else
            fputc(*json, stream);
}

static void put_files(const jb_embedded_file *files, FILE *stream) {
    for (; files->name; files++)
        fprintf(stream, "%s\n", files->text);
}

// Writes the template up to the marker, and returns what follows that.
static const char *put_until(const char *text, const char *marker, FILE *stream) {
    const char *const found = strstr(text, marker);
    fwrite(text, 1, (size_t)(found - text), stream);
    return found + strlen(marker);
}

bool jb_report_write(const jb_report *report, FILE *stream, jb_error *error) {
    json_t *const data = json_pack("{so sO}", "axes", describe_axes(), "runs", report->runs);
    char *const json = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(data);
    if (!json)
        return JB_FAIL(error, "out of memory");
    const char *rest = put_until(jb_report_template[0].text, "{{style}}", stream);
    put_files(jb_report_style, stream);
    rest = put_until(rest, "{{data}}", stream);
    put_json(json, stream);
    rest = put_until(rest, "{{scripts}}", stream);
    put_files(jb_report_scripts, stream);
    fputs(rest, stream);
    free(json);
    return true;
}

void jb_report_release(jb_report *report) {
    json_decref(report->runs);
    *report = (jb_report){0};
}
