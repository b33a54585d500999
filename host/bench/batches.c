#include "bench/batches.h"

#include <math.h>
#include <string.h>

#include "bench/fields.h"
#include "bench/statistics.h"
#include "runtime/error.h"

static const char *aggregate_name(const json_t *row) {
    return jb_text_in(row, "aggregate_name");
}

bool jb_add_batch(json_t **report, json_t *batch, size_t count) {
    const json_t *const added = json_object_get(batch, "benchmarks");
    bool whole = json_array_size(added) >= count;
    if (!*report) {
        *report = batch;
        return whole;
    }
    json_t *const rows = json_object_get(*report, "benchmarks");
    size_t end = json_array_size(rows);
    while (aggregate_name(json_array_get(rows, end - 1)))
        end--;
    for (size_t i = 0; whole && i < count; i++)
        whole = json_array_insert(rows, end + i, json_array_get(added, i)) == 0;
    json_decref(batch);
    return whole;
}

static double statistic(const char *name, const double *sorted, size_t count) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += sorted[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (sorted[i] - mean) * (sorted[i] - mean);
    const double deviation = sqrt(squares / (double)(count - 1));
    return strcmp(name, "mean") == 0     ? mean
           : strcmp(name, "median") == 0 ? jb_quantile(sorted, count, 0.5)
           : strcmp(name, "stddev") == 0 ? deviation
           : mean > 0                    ? deviation / mean
                                         : 0;
}

static bool aggregate_field(const json_t *rows, const char *field, size_t count, double *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = jb_number_in(json_array_get(rows, i), field);
    jb_sort_numbers(values, count);
    for (size_t i = count; i < json_array_size(rows); i++) {
        json_t *const row = json_array_get(rows, i);
        JB_TRY(aggregate_name(row));
        const double value = statistic(aggregate_name(row), values, count);
        JB_TRY(json_object_set_new(row, field, json_real(value)) == 0);
    }
    return true;
}

bool jb_aggregate(json_t *report, size_t count, double *milliseconds) {
    const json_t *const rows = json_object_get(report, "benchmarks");
    for (size_t i = 0; i < json_array_size(rows); i++)
        JB_TRY(json_object_update_new(json_array_get(rows, i),
                                      json_pack("{sI sI}", "repetitions", (json_int_t)count,
                                                i < count ? "repetition_index" : "iterations",
                                                (json_int_t)(i < count ? i : count))) == 0);
    return aggregate_field(rows, "cpu_time", count, milliseconds) &&
           aggregate_field(rows, "real_time", count, milliseconds);
}
