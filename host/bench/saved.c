#include "bench/saved.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/results.h"
#include "bench/shards.h"
#include "bench/statistics.h"
#include "bench/words.h"
#include "runtime/file.h"
#include "runtime/system.h"

// What Jansson takes for a result file. No arena holds it, so no limit sees it.
static const double PARSED_BYTES_PER_BYTE = 7;

static double seconds_in(const json_t *row) {
    return jb_number_in(row, "real_time") / 1e3;
}

static bool is_wrong(const json_t *row) {
    return !json_is_true(json_object_get(row, "validated"));
}

static bool is_repetition(const json_t *row) {
    return !json_object_get(row, "aggregate_name");
}

static bool check_file(const json_t *root, const char *path, jb_error *error) {
    const json_t *const format = json_object_get(json_object_get(root, "context"), "format");
    const json_t *const rows = json_object_get(root, "benchmarks");
    if (!json_is_integer(format) || !json_is_array(rows) ||
        !json_is_array(json_object_get(root, "skipped")))
        return JB_FAIL(error, "%s is not a joinbench result file", path);
    if (json_integer_value(format) > JB_RESULT_FORMAT)
        return JB_FAIL(error, "%s has result format %lld, and this joinbench reads up to %d", path,
                       json_integer_value(format), JB_RESULT_FORMAT);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *const row = json_array_get(rows, i);
        if (!jb_text_in(row, "run_name") || !json_is_object(json_object_get(row, "case")) ||
            (is_repetition(row) && !is_wrong(row) && !(seconds_in(row) > 0)))
            return JB_FAIL(error, "%s: benchmark %zu lacks its name, case or time", path, i + 1);
    }
    return true;
}

static json_t *parse_file(const char *path, jb_arena *arena, jb_error *error) {
    size_t size;
    const char *const text = jb_read_file(arena, path, &size, error);
    if (!text)
        return NULL;
    const double needed = PARSED_BYTES_PER_BYTE * (double)size,
                 available = (double)jb_available_memory("");
    if (needed > available) {
        jb_set_error(error,
                     "out of memory: reading %s needs about %sB, and %sB is available; take one "
                     "shard at a time, or a larger machine",
                     path, jb_spell_quantity(needed).text, jb_spell_quantity(available).text);
        return NULL;
    }
    json_error_t problem;
    json_t *const root = json_loads(jb_skip_byte_order_mark(text), 0, &problem);
    if (!root)
        jb_set_error(error, "%s is cut short, or is not a result file: line %d: %s", path,
                     problem.line, problem.text);
    return root;
}

// For a file of a folder, `shards` is given those that it holds.
static bool add_file(jb_saved_run *run, const char *path, json_t *shards, jb_error *error) {
    jb_arena arena = {0};
    json_t *const root = parse_file(path, &arena, error);
    jb_arena_release(&arena);
    JB_TRY(root);
    bool added = check_file(root, path, error) &&
                 (!shards || jb_add_shards(shards, json_object_get(root, "context")) ||
                  JB_FAIL(error, "out of memory"));
    if (!run->root) {
        run->root = root;
        return added;
    }
    static const char *const lists[] = {"benchmarks", "skipped"};
    for (size_t i = 0; added && i < JB_COUNT(lists); i++)
        added = json_array_extend(json_object_get(run->root, lists[i]),
                                  json_object_get(root, lists[i])) == 0 ||
                JB_FAIL(error, "out of memory");
    added = added && (jb_pass_on_warnings(json_object_get(run->root, "context"),
                                          json_object_get(root, "context")) ||
                      JB_FAIL(error, "out of memory"));
    json_decref(root);
    return added;
}

static int is_piece(const struct dirent *entry) {
    return fnmatch(JB_RESULT_FILES, entry->d_name, 0) == 0;
}

static bool add_folder(jb_saved_run *run, const char *folder, jb_error *error) {
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_piece, versionsort);
    if (count < 0)
        return JB_FAIL(error, "cannot read %s: %s", folder, strerror(errno));
    json_t *const shards = json_object();
    bool added = count > 0 || JB_FAIL(error, "%s holds no .json file", folder);
    for (int i = 0; i < count; i++) {
        const char *const path = jb_format(&run->arena, error, "%s/%s", folder, entries[i]->d_name);
        added = added && path && add_file(run, path, shards, error);
        free(entries[i]);
    }
    free(entries);
    added = added && ((shards && jb_record_shards(json_object_get(run->root, "context"), shards)) ||
                      JB_FAIL(error, "out of memory"));
    json_decref(shards);
    return added;
}

// Reads the case that starts at row `*next`, and moves past it.
static bool take_case(jb_saved_run *run, const json_t *rows, size_t *next, jb_error *error) {
    const size_t first = *next;
    const json_t *const head = json_array_get(rows, first);
    jb_saved_case *const c = &run->cases[run->count++];
    *c = (jb_saved_case){.name = jb_text_in(head, "run_name"),
                         .label = jb_text_in(head, "label"),
                         .axes = json_object_get(head, "case"),
                         .typical = head,
                         .peak_bytes = NAN};
    for (const json_t *row; (row = json_array_get(rows, *next)) && is_repetition(row) &&
                            strcmp(jb_text_in(row, "run_name"), c->name) == 0;
         ++*next)
        c->wrong |= is_wrong(row);
    if (c->wrong)
        return true;
    c->repetitions = *next - first;
    JB_TRY(c->seconds = jb_allocate(&run->arena, c->repetitions * sizeof *c->seconds, error));
    for (size_t i = 0; i < c->repetitions; i++)
        c->seconds[i] = seconds_in(json_array_get(rows, first + i));
    jb_sort_numbers(c->seconds, c->repetitions);
    for (size_t i = first; i < *next; i++) {
        const json_t *const row = json_array_get(rows, i);
        if (seconds_in(row) == c->seconds[c->repetitions / 2])
            c->typical = row;
        if (json_is_number(json_object_get(row, "peak_bytes")))
            c->peak_bytes = fmax(c->peak_bytes, jb_number_in(row, "peak_bytes"));
    }
    return true;
}

static bool list_skips(jb_saved_run *run) {
    const json_t *const rows = json_object_get(run->root, "skipped");
    JB_TRY(run->skips = json_object());
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *const row = json_array_get(rows, i);
        const char *const name = jb_text_in(row, "name");
        JB_TRY(!name || json_object_set(run->skips, name, row) == 0);
    }
    return true;
}

static bool list_cases(jb_saved_run *run, const char *origin, jb_error *error) {
    const json_t *const rows = json_object_get(run->root, "benchmarks");
    const size_t count = json_array_size(rows);
    JB_TRY(run->cases = jb_allocate(&run->arena, count * sizeof *run->cases, error));
    run->places = json_object();
    for (size_t next = 0; next < count;) {
        const json_t *const row = json_array_get(rows, next);
        const char *const name = jb_text_in(row, "run_name");
        if (!is_repetition(row))
            next++;
        else if (jb_saved_find(run, name))
            return JB_FAIL(error, "%s has a case twice, so it is not one sweep: %s", origin, name);
        else if (json_object_set_new(run->places, name, json_integer((json_int_t)run->count)) != 0)
            return JB_FAIL(error, "out of memory");
        else
            JB_TRY(take_case(run, rows, &next, error));
    }
    return list_skips(run) || JB_FAIL(error, "out of memory");
}

bool jb_saved_load(jb_saved_run *run, const char *path, jb_error *error) {
    return (jb_is_folder(path) ? add_folder(run, path, error) : add_file(run, path, NULL, error)) &&
           list_cases(run, path, error);
}

bool jb_saved_view(jb_saved_run *run, json_t *results, jb_error *error) {
    run->root = json_incref(results);
    return list_cases(run, "the run", error);
}

void jb_saved_release(jb_saved_run *run) {
    json_decref(run->root);
    json_decref(run->places);
    json_decref(run->skips);
    jb_arena_release(&run->arena);
    *run = (jb_saved_run){0};
}

const jb_saved_case *jb_saved_find(const jb_saved_run *run, const char *name) {
    const json_t *const place = json_object_get(run->places, name);
    return place ? &run->cases[json_integer_value(place)] : NULL;
}

// A run that measures no ceilings saves a floor of 0.
json_t *jb_saved_figure(const jb_saved_case *c, const char *field) {
    json_t *const figure = json_object_get(c->typical, field);
    return strcmp(field, "floor_time") == 0 && json_number_value(figure) == 0 ? NULL : figure;
}

const char *jb_skip_reason(const jb_saved_run *run, const char *name) {
    return jb_text_in(json_object_get(run->skips, name), "reason");
}
