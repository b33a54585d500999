#include <string.h>
#include <sys/stat.h>

#include "bench/display.h"
#include "bench/results.h"
#include "bench/suite.h"
#include "cli/notes.h"

// Some seconds of a nested loop on a few cores.
static const double DEFAULT_MOST_PAIRS = 0x1p36;

typedef struct {
    jb_invocation *in;
    jb_cases cases;
    jb_table tables[2];
    jb_given_tables given;
    jb_sweep sweep;
} run_state;

static bool read_given_tables(run_state *s, jb_error *error) {
    jb_invocation *const in = s->in;
    const char *const paths[] = {in->options[JB_OPTION_LEFT], in->options[JB_OPTION_RIGHT]};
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
    s->sweep.repetitions = (size_t)repetitions;
    return jb_count_option(in, JB_OPTION_MAX_PAIRS, 1, 0x1p62, &s->sweep.most_pairs, error);
}

static void list_cases(const run_state *s) {
    for (const jb_case *c = s->cases.cases; c < s->cases.cases + s->cases.count; c++) {
        jb_print_plainly(stdout, c->label ? c->label : "");
        jb_print_flags(stdout, "\t", c, s->sweep.given);
    }
}

static bool measure(run_state *s, jb_error *error) {
    json_t *const machine = jb_describe_machine(s->sweep.machine, error);
    JB_TRY(machine);
    s->sweep.results = jb_results_new(machine, error);
    jb_show_heading(machine);
    json_decref(machine);
    JB_TRY(s->sweep.results && jb_run_sweep(&s->sweep, error));
    jb_show_totals(&s->sweep);
    return true;
}

// Whatever has been measured is saved, even if a later case failed.
static bool measure_and_save(run_state *s, jb_error *error) {
    const char *const path = s->in->options[JB_OPTION_OUT];
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
        !s->in->options[JB_OPTION_OVERWRITE])
        return JB_FAIL(error, "%s exists; name another file, or add --overwrite", path);
    jb_new_file file;
    if (path) { // find out now, rather than after the sweep, whether it can be written
        JB_TRY(jb_new_file_open(&file, path, error));
        jb_new_file_close(&file, false, error);
        s->sweep.checkpoint = file.partial[0] ? path : NULL; // a pipe takes the results only once
    }
    const bool measured = measure(s, error);
    const size_t *const verdicts = s->sweep.verdicts;
    s->in->wrong = verdicts[JB_WRONG] > 0;
    if (!verdicts[JB_MEASURED] && !verdicts[JB_WRONG])
        return JB_FAIL(error, "no case could run: %s", jb_first_skip_reason(s->sweep.results));
    return (!path || jb_results_save(s->sweep.results, path, error)) && measured;
}

static bool run(jb_invocation *in, jb_error *error) {
    run_state s = {.in = in};
    s.sweep =
        (jb_sweep){.machine = &in->machine, .cases = &s.cases, .most_pairs = DEFAULT_MOST_PAIRS};
    bool ran = plan_sweep(&s, error);
    if (ran && in->options[JB_OPTION_LIST])
        list_cases(&s);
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
    .options = JB_RANGE(0, JB_OPTION_DEVICE_TUNING),
    .axes = JB_RANGE(0, JB_AXES - 1),
    .run = run,
};
