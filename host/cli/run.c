#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "bench/checkpoint.h"
#include "bench/cluster.h"
#include "bench/display.h"
#include "bench/estimate.h"
#include "bench/export.h"
#include "bench/schedule.h"
#include "bench/shards.h"
#include "bench/suite.h"
#include "bench/warnings.h"
#include "cli/notes.h"
#include "cli/outputs.h"

enum { DEFAULT_BUDGET_SECONDS = 1, MOST_BUDGET_SECONDS = 86400 };

static const jb_output_kind results_kind = {
    .option = JB_OPTION_OUT, .formats = JB_RESULT_FORMATS, .suffixes = JB_RESULT_SUFFIXES};

typedef struct {
    jb_invocation *in;
    jb_cases cases;
    jb_table tables[2];
    jb_given_tables given;
    jb_sweep sweep;
    double shard[2]; // which, from 1, and of how many; zeros for a whole sweep
} run_state;

static bool read_given_tables(run_state *s, jb_error *error) {
    jb_invocation *const in = s->in;
    const char *const paths[] = {in->options[JB_OPTION_LEFT], in->options[JB_OPTION_RIGHT]};
    if (jb_cluster.description)
        return JB_FAIL(error, "each rank generates its slice, so your own tables need `joinbench`");
    if (!paths[JB_LEFT] || !paths[JB_RIGHT])
        return JB_FAIL(error, "your own tables need both --left and --right");
    if (in->operand_count)
        return JB_FAIL(error, "a suite generates its tables, so it cannot take --left and --right");
    for (jb_axis axis = 0; axis < JB_WORKLOAD_AXES; axis++)
        if (in->grid.axes[axis].count)
            return JB_FAIL(error, "--%s shapes generated tables, not your own", jb_axes[axis].flag);
    s->given =
        (jb_given_tables){s->tables, in->options[JB_OPTION_ON], in->options[JB_OPTION_WHERE], ""};
    for (jb_option option = JB_OPTION_LEFT; option < JB_OPTION_TEXT; option++)
        if (in->options[option])
            s->given.flags =
                jb_add_flag(s->given.flags, option, in->options[option], &in->arena, error);
    for (const char **name = in->text_columns; *name; name++)
        s->given.flags = jb_add_flag(s->given.flags, JB_OPTION_TEXT, *name, &in->arena, error);
    s->sweep.given = &s->given;
    JB_TRY(s->given.flags && jb_read_tables(s->tables, paths, in, error));
    jb_note_tables(in, s->tables);
    return true;
}

static bool keep_shard(run_state *s, jb_error *error) {
    const char *const text = s->in->options[JB_OPTION_SHARD];
    if (!text)
        return true;
    const char *const slash = strchr(text, '/');
    if (!slash)
        return JB_FAIL(error, "--shard takes I/N, such as 1/4, not '%s'", text);
    const char *const index = jb_format(&s->in->arena, error, "%.*s", (int)(slash - text), text);
    return index && jb_parse_count(slash + 1, 1, JB_MOST_SHARDS, "--shard", &s->shard[1], error) &&
           jb_parse_count(index, 1, s->shard[1], "--shard", &s->shard[0], error) &&
           jb_keep_shard(&s->sweep, (size_t)s->shard[0] - 1, (size_t)s->shard[1], error);
}

static bool plan_sweep(run_state *s, jb_error *error) {
    jb_invocation *const in = s->in;
    bool own_tables = false, any_axis = false;
    for (jb_option option = JB_OPTION_LEFT; option <= JB_OPTION_TEXT; option++)
        own_tables |= in->options[option] != NULL;
    for (jb_axis axis = 0; axis < JB_AXES; axis++)
        any_axis |= in->grid.axes[axis].count > 0;
    JB_TRY(!own_tables || read_given_tables(s, error));
    const char *const suite = in->operand_count        ? in->operands[0]
                              : own_tables || any_axis ? NULL
                                                       : "quick";
    double repetitions = 0;
    JB_TRY(suite ? jb_add_suite(&s->cases, suite, &in->grid, &repetitions, error)
                 : jb_add_cases(&s->cases, &in->grid, error));
    JB_TRY(jb_count_option(in, JB_OPTION_REPETITIONS, 1, JB_MAX_REPETITIONS, &repetitions, error));
    s->sweep.repeating.repetitions = (size_t)repetitions;
    s->sweep.oversubscribe = in->grid.axes[JB_AXIS_THREADS].count > 0;
    JB_TRY(jb_count_option(in, JB_OPTION_TIME_BUDGET, 0, MOST_BUDGET_SECONDS,
                           &s->sweep.repeating.budget_seconds, error) &&
           jb_count_option(in, JB_OPTION_MAX_PAIRS, 1, 0x1p62, &s->sweep.most_pairs, error) &&
           (!suite || jb_order_cases(&s->cases, error)) && keep_shard(s, error));
    jb_drop_repeated_threads(&s->cases, in->machine.topology.cores);
    return true;
}

// Gives the sweep its results so far: none, or those of the file that it resumes.
static bool start_results(run_state *s, jb_error *error) {
    jb_sweep *const sweep = &s->sweep;
    const char *const path = s->in->options[JB_OPTION_OUT];
    sweep->machine->bare = s->in->options[JB_OPTION_BARE];
    json_t *const machine = jb_describe_machine(sweep->machine, error);
    JB_TRY(machine);
    if (s->shard[0] > 0)
        json_object_set_new(machine, "shard", json_sprintf("%.0f/%.0f", s->shard[0], s->shard[1]));
    sweep->results = jb_results_new(machine, error);
    if (!sweep->machine->bare)
        jb_show_heading(machine);
    json_decref(machine);
    JB_TRY(sweep->results);
    if (!s->in->options[JB_OPTION_RESUME] || !jb_holds_data(path))
        return true;
    const size_t all = s->cases.count;
    JB_TRY(jb_resume(sweep, path, error));
    printf("resuming: %zu of %zu cases are done\n", all - s->cases.count, all);
    return true;
}

static bool measure(run_state *s, jb_load start, jb_error *error) {
    jb_sweep *const sweep = &s->sweep;
    json_t *const context = json_object_get(sweep->results, "context");
    jb_warn_of_settings(context, sweep->machine);
    jb_warn_of_load(context, sweep->machine, start);
    jb_show_early_warnings(context);
    JB_TRY(jb_mark_unfinished(context, true) || JB_FAIL(error, "out of memory"));
    jb_counters counters;
    jb_counters_open(sweep->repeating.counters = &counters);
    const bool measured = jb_run_sweep(sweep, error);
    jb_counters_close(&counters);
    sweep->repeating.counters = NULL;
    jb_warn_of_load(context, sweep->machine, start);
    return measured && jb_mark_unfinished(context, false);
}

static bool check_output(const jb_invocation *in, jb_error *error) {
    JB_TRY(jb_check_output(in, &results_kind, error));
    const char *const path = jb_output_path(in, JB_OPTION_OUT);
    const bool resumable = path && jb_format_of(path) == JB_FORMAT_JSON;
    if (!in->options[JB_OPTION_RESUME])
        return in->options[JB_OPTION_OVERWRITE] ||
               jb_refuse_existing(path, resumable ? "--resume or --overwrite" : "--overwrite",
                                  error);
    if (in->options[JB_OPTION_OVERWRITE])
        return JB_FAIL(error, "--resume keeps the file and --overwrite replaces it; give one");
    return resumable || JB_FAIL(error, "--resume goes on with a result file: --out FILE.json");
}

// Standard output takes its results only at the end, so it has no checkpoint.
static bool measure_and_show(run_state *s, jb_error *error) {
    jb_sweep *const sweep = &s->sweep;
    const char *const path = jb_output_path(s->in, JB_OPTION_OUT);
    const jb_load start = jb_load_now(sweep->machine);
    jb_checkpoint checkpoint = {0};
    JB_TRY((!path || jb_checkpoint_open(&checkpoint, path, error)) && start_results(s, error));
    sweep->checkpoint = path ? &checkpoint : NULL;
    const bool measured = measure(s, start, error);
    jb_checkpoint_close(&checkpoint);
    sweep->checkpoint = NULL;
    if (measured)
        jb_show_totals(sweep);
    return measured;
}

// Keeps standard output for the results: what is shown, and what a plug-in or a driver prints, goes
// to standard error.
static bool measure_aside(run_state *s, jb_error *error) {
    const int kept = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (kept < 0)
        return JB_FAIL(error, "cannot write standard output: %s", strerror(errno));
    dup2(STDERR_FILENO, STDOUT_FILENO);
    const bool measured = measure_and_show(s, error);
    fflush(stdout);
    dup2(kept, STDOUT_FILENO);
    close(kept);
    return measured;
}

// Whatever has been measured is saved, even if a later case failed. A shard is saved in any case,
// so that the pieces of a sweep account for all its cases.
static bool measure_and_save(run_state *s, jb_error *error) {
    jb_invocation *const in = s->in;
    jb_sweep *const sweep = &s->sweep;
    JB_TRY(check_output(in, error) && jb_set_results_aside(sweep, error));
    const bool measured = jb_is_standard_output(in, JB_OPTION_OUT) ? measure_aside(s, error)
                                                                   : measure_and_show(s, error);
    in->wrong = sweep->verdicts[JB_WRONG] > 0;
    const bool any = sweep->verdicts[JB_MEASURED] || in->wrong;
    const char *const path = jb_output_path(in, JB_OPTION_OUT);
    if (in->options[JB_OPTION_OUT] && (any || (measured && s->shard[0] > 0)))
        JB_TRY(jb_export(sweep->results, jb_format_of(path), path, error));
    return measured &&
           (any || !s->cases.count ||
            JB_FAIL(error, "no case could run: %s", jb_first_skip_reason(sweep->results)));
}

static bool run(jb_invocation *in, jb_error *error) {
    run_state s = {.in = in};
    s.sweep = (jb_sweep){.machine = &in->machine,
                         .cases = &s.cases,
                         .repeating = {.budget_seconds = DEFAULT_BUDGET_SECONDS},
                         .most_pairs = JB_DEFAULT_MOST_PAIRS};
    if (jb_cluster.rank) // the result file is rank 0's
        in->options[JB_OPTION_OUT] = in->options[JB_OPTION_RESUME] = NULL;
    bool ran = plan_sweep(&s, error);
    if (ran && in->options[JB_OPTION_LIST])
        jb_show_list(&s.sweep);
    else if (ran)
        ran = measure_and_save(&s, error);
    json_decref(s.sweep.results);
    jb_table_release(&s.tables[JB_LEFT]);
    jb_table_release(&s.tables[JB_RIGHT]);
    jb_arena_release(&s.cases.arena);
    return ran;
}

const jb_command jb_run_command = {
    .name = "run",
    .usage = "run [SUITE | --left TABLE --right TABLE --on COND] [AXES] [--out FILE.json]",
    .summary =
        "Time and validate joins. An axis takes a list, a range such as 1K..64M*4, or `all`.",
    .most_operands = 1,
    .options = JB_RANGE(0, JB_OPTION_DEVICE_TUNING) | JB_SPARK_OPTIONS,
    .axes = JB_RANGE(0, JB_AXES - 1),
    .run = run,
};
