#include <string.h>

#include "bench/conformance.h"
#include "bench/display.h"
#include "cli/cli.h"

// What is verified on each axis that the user does not narrow.
static const char *const everything[JB_AXES] = {
    [JB_AXIS_TYPE] = "all",
    [JB_AXIS_OUTPUT] = "all",
    [JB_AXIS_BACKEND] = "all",
    [JB_AXIS_STRATEGY] = "broadcast-hash,shuffle-hash,sort-merge,nested-loop,cartesian,range",
    [JB_AXIS_FILTER] = "all",
    [JB_AXIS_BUILD] = "left,right",
};

static bool choose_cases(jb_invocation *in, jb_cases *cases, jb_error *error) {
    // On its own, `spark` is left to choose its filter and build side.
    const bool spark = jb_grid_has_spark(&in->grid) && in->grid.axes[JB_AXIS_STRATEGY].count == 1;
    for (jb_axis axis = 0; axis < (spark ? JB_AXIS_FILTER : JB_AXES); axis++)
        if (everything[axis] && !in->grid.axes[axis].count)
            JB_TRY(jb_parse_values(&in->grid.axes[axis], axis, everything[axis], "", &in->arena,
                                   error));
    jb_values *const backends = &in->grid.axes[JB_AXIS_BACKEND];
    size_t present = 0;
    for (size_t i = 0; i < backends->count; i++) {
        const double backend = backends->values[i];
        const char *const obstacle = jb_backend_obstacle(&in->machine, (size_t)backend);
        if (obstacle)
            printf("%s is not verified: %s\n", jb_spell_value(JB_AXIS_BACKEND, backend).text,
                   obstacle);
        else
            backends->values[present++] = backend;
    }
    backends->count = present;
    return jb_add_cases(cases, &in->grid, error);
}

static bool same_row(const jb_case *a, const jb_case *b) {
    return a->values[JB_AXIS_BACKEND] == b->values[JB_AXIS_BACKEND] &&
           a->values[JB_AXIS_STRATEGY] == b->values[JB_AXIS_STRATEGY] &&
           a->values[JB_AXIS_FILTER] == b->values[JB_AXIS_FILTER];
}

// A row of the grid: for each type, a mark for each build side.
static void show_row(const jb_grid *grid, const jb_cases *cases, const jb_tally *tallies,
                     const jb_case *row) {
    jb_tally cells[JB_JOIN_TYPES][JB_BUILD_RIGHT + 1] = {0};
    size_t ran = 0;
    for (size_t i = 0; i < cases->count; i++) {
        const jb_case *const c = &cases->cases[i];
        if (!same_row(c, row))
            continue;
        if (c < row)
            return; // shown already
        jb_tally *const cell = &cells[jb_axis_of(c, JB_AXIS_TYPE)][jb_axis_of(c, JB_AXIS_BUILD)];
        *cell = (jb_tally){cell->right + tallies[i].right, cell->wrong + tallies[i].wrong};
        ran += tallies[i].right + tallies[i].wrong;
    }
    if (!ran)
        return;
    printf("%-9s%-16s%-10s", jb_spell_value(JB_AXIS_BACKEND, row->values[JB_AXIS_BACKEND]).text,
           jb_value_name(JB_AXIS_STRATEGY, jb_axis_of(row, JB_AXIS_STRATEGY)),
           jb_value_name(JB_AXIS_FILTER, jb_axis_of(row, JB_AXIS_FILTER)));
    const jb_values *const types = &grid->axes[JB_AXIS_TYPE];
    const jb_values *const builds = &grid->axes[JB_AXIS_BUILD];
    for (size_t t = 0; t < types->count; t++) {
        char marks[JB_BUILD_RIGHT + 2] = "";
        for (size_t b = 0; b < builds->count; b++) {
            const size_t build = (size_t)builds->values[b];
            const jb_tally cell = cells[(size_t)types->values[t]][build];
            marks[b] = *(cell.wrong ? "X" : !cell.right ? "-" : &"ALR"[build]);
        }
        printf(" %6s", marks);
    }
    putchar('\n');
}

static bool check_and_show(jb_invocation *in, jb_cases *cases, jb_error *error) {
    JB_TRY(choose_cases(in, cases, error));
    jb_tally *const tallies = jb_allocate_zeroed(&in->arena, cases->count * sizeof *tallies, error);
    JB_TRY(tallies);
    for (size_t i = 0; i < jb_awkward_count && !jb_failed(error); i++) {
        jb_show_progress(i, jb_awkward_count, jb_awkward_joins[i].name);
        jb_check_awkward(&in->machine, cases, &jb_awkward_joins[i], tallies, error);
    }
    jb_clear_progress();
    JB_TRY(!jb_failed(error));
    printf("\n%-9s%-16s%-10s", "backend", "strategy", "filter");
    const jb_values *const types = &in->grid.axes[JB_AXIS_TYPE];
    for (size_t t = 0; t < types->count; t++)
        printf(" %6s", jb_spell_value(JB_AXIS_TYPE, types->values[t]).text);
    putchar('\n');
    jb_tally total = {0};
    for (size_t i = 0; i < cases->count; i++) {
        show_row(&in->grid, cases, tallies, &cases->cases[i]);
        total = (jb_tally){total.right + tallies[i].right, total.wrong + tallies[i].wrong};
    }
    printf("\nL, R, A: right with the left, the right or any side building. X: wrong. -: no such "
           "join.\n%zu joins right, %zu wrong\n",
           total.right, total.wrong);
    in->wrong = total.wrong > 0;
    return total.right || total.wrong || JB_FAIL(error, "no join has that combination of axes");
}

static bool verify(jb_invocation *in, jb_error *error) {
    jb_cases cases = {0};
    const bool verified = check_and_show(in, &cases, error);
    jb_arena_release(&cases.arena);
    return verified;
}

const jb_command jb_verify_command = {
    .name = "verify",
    .usage = "verify [AXES]",
    .summary = "Check every type, strategy, filter, back end and build side on awkward inputs.",
    .options = JB_ONLY(JB_OPTION_PLUGIN) | JB_DEVICE_OPTIONS | JB_SPARK_OPTIONS,
    .axes = JB_ONLY(JB_AXIS_SEED) | JB_RANGE(JB_WORKLOAD_AXES, JB_AXES - 1),
    .run = verify,
};
