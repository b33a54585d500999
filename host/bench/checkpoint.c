// A small file is written anew each time. A large one has two copies that take turns: the spare is
// given the rows that it lacks, and the two exchange names, so that saving costs the same for the
// last case as for the first.
#include "bench/checkpoint.h"

#include "bench/export.h"
#include "bench/saved.h"
#include "runtime/basics.h"

// About 10 ms of writing.
enum { SMALL_FILE_ROWS = 512 };

// Tables, the list of skipped cases, and any file where names cannot be exchanged, are written
// whole. So after this many saves, they are spaced to take at most this share of the time.
enum { PROMPT_SAVES = 100, SAVING_SHARE = 10 };

bool jb_checkpoint_open(jb_checkpoint *c, const char *path, jb_error *error) {
    c->path = path;
    JB_TRY(jb_new_file_open(&c->spare, path, error));
    c->once = !c->spare.partial[0];
    jb_checkpoint_close(c);
    return true;
}

static bool save(jb_checkpoint *c, json_t *results, jb_error *error) {
    const jb_result_format format = jb_format_of(c->path);
    if (format != JB_FORMAT_JSON)
        return jb_export(results, format, c->path, error);
    JB_TRY(c->spare.stream || jb_new_file_open(&c->spare, c->path, error));
    const jb_results_mark replaced = c->in_place;
    c->in_place = jb_results_write(c->spare.stream, results, c->in_spare);
    const bool exchanged = replaced.rows > SMALL_FILE_ROWS && jb_new_file_exchange(&c->spare);
    c->in_spare = exchanged ? replaced : (jb_results_mark){0};
    return exchanged || jb_new_file_close(&c->spare, true, error);
}

bool jb_checkpoint_update(jb_checkpoint *c, json_t *results, jb_error *error) {
    const double start = jb_now();
    if (c->once || start < c->due)
        return true;
    JB_TRY(save(c, results, error));
    if (++c->saves >= PROMPT_SAVES)
        c->due = start + SAVING_SHARE * (jb_now() - start);
    return true;
}

void jb_checkpoint_close(jb_checkpoint *c) {
    if (c->spare.stream)
        jb_new_file_close(&c->spare, false, &(jb_error){0});
}

static bool agree(const json_t *a, const json_t *b, const char *key) {
    const json_t *const x = json_object_get(a, key), *const y = json_object_get(b, key);
    return x == y || json_equal(x, y);
}

static bool check_context(const json_t *old, const json_t *own, const char *path, jb_error *error) {
    const json_t *const before = json_object_get(old, "topology");
    const json_t *const now = json_object_get(own, "topology");
    const char *const other =
        !agree(old, own, "commit") || !agree(old, own, "compiler") || !agree(old, own, "flags")
            ? "build of joinbench"
        : !agree(before, now, "model") || !agree(before, now, "cores") ? "processor or core count"
        : !agree(old, own, "mpi")                                      ? "MPI library or rank count"
        : !agree(old, own, "shard")                                    ? "shard"
                                                                       : NULL;
    return !other ||
           JB_FAIL(error, "%s is from another %s, so it cannot be resumed; name another file", path,
                   other);
}

static bool keep_listed_skips(const jb_saved_run *run) {
    json_t *const skipped = json_object_get(run->root, "skipped"), *row;
    const char *name;
    json_array_clear(skipped);
    json_object_foreach (run->skips, name, row)
        JB_TRY(json_array_append(skipped, row) == 0);
    return true;
}

static bool drop_finished(jb_sweep *sweep, const jb_saved_run *run, jb_error *error) {
    jb_cases *const cases = sweep->cases;
    size_t kept = 0;
    for (size_t i = 0; i < cases->count; i++) {
        json_t *const name = jb_case_name(&cases->cases[i], sweep->given);
        if (!name)
            return JB_FAIL(error, "out of memory");
        if (!jb_saved_find(run, json_string_value(name)))
            cases->cases[kept++] = cases->cases[i];
        json_object_del(run->skips, json_string_value(name)); // it is tried again
        json_decref(name);
    }
    cases->count = kept;
    for (const jb_saved_case *c = run->cases; c < run->cases + run->count; c++) {
        sweep->verdicts[c->wrong ? JB_WRONG : JB_MEASURED]++;
        sweep->unstable += json_is_true(json_object_get(c->typical, "unstable"));
    }
    return keep_listed_skips(run) || JB_FAIL(error, "out of memory");
}

bool jb_resume(jb_sweep *sweep, const char *path, jb_error *error) {
    jb_saved_run run = {0};
    const bool resumed = jb_saved_load(&run, path, error) &&
                         check_context(json_object_get(run.root, "context"),
                                       json_object_get(sweep->results, "context"), path, error) &&
                         drop_finished(sweep, &run, error);
    if (resumed) {
        json_decref(sweep->results);
        sweep->results = json_incref(run.root);
    }
    jb_saved_release(&run);
    return resumed;
}
