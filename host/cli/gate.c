#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/gate.h"
#include "cli/verdicts.h"

enum { DEFAULT_TIMEOUT = 600, MOST_SECONDS = 1000000 };

// The options of `run` that a gate hands on, besides every --plugin.
#define PASSED_OPTIONS                                                                             \
    (JB_ONLY(JB_OPTION_MAX_PAIRS) | JB_ONLY(JB_OPTION_MEMORY_LIMIT) | JB_DEVICE_OPTIONS)

// Only `all` excuses a back end that the machine lacks, so it is passed on as it is.
static const char *spell_values(const jb_values *values, jb_axis axis, jb_arena *arena,
                                jb_error *error) {
    const char *list = values->all ? "all" : "";
    for (size_t i = 0; list && i < values->count; i++)
        list = jb_format(arena, error, "%s%s%s", list, *list ? "," : "",
                         jb_spell_value(axis, values->values[i]).text);
    return list;
}

// Each program is given the suite and the axes, and makes its own cases of them.
static const char *const *cases_of(jb_invocation *in, jb_error *error) {
    const char **const arguments =
        jb_allocate_zeroed(&in->arena, (2 * JB_AXES + 5) * sizeof(char *), error);
    if (!arguments)
        return NULL;
    const char **next = arguments;
    for (jb_axis axis = 0; axis < JB_AXES; axis++)
        if (in->grid.axes[axis].count) {
            *next++ = jb_format(&in->arena, error, "--%s", jb_axes[axis].flag);
            *next++ = spell_values(&in->grid.axes[axis], axis, &in->arena, error);
        }
    const char *const suite = in->operand_count ? in->operands[0] : next == arguments ? "ci" : NULL;
    const jb_passage hint = jb_spell_hints(in->grid.spark.hints),
                     conf = jb_spell_conf(&in->grid.spark);
    if (*hint.text)
        *next++ = jb_format(&in->arena, error, "--hint=%s", hint.text);
    if (*conf.text)
        *next++ = jb_format(&in->arena, error, "--conf=%s", conf.text);
    if (suite && *suite == '-')
        *next++ = "--";
    *next = suite;
    return jb_failed(error) ? NULL : arguments;
}

static const char *const *options_of(jb_invocation *in, jb_error *error) {
    const char **const options =
        jb_allocate_zeroed(&in->arena, (JB_OPTIONS + JB_MOST_PLUGINS + 1) * sizeof(char *), error);
    const char **next = options;
    for (jb_option option = 0; options && option < JB_OPTIONS; option++)
        if (in->options[option] && PASSED_OPTIONS & JB_ONLY(option))
            *next++ = jb_format(&in->arena, error, "--%s=%s", jb_option_flag(option),
                                in->options[option]);
    for (const char **plugin = in->plugins; options && *plugin; plugin++)
        *next++ = jb_format(&in->arena, error, "--plugin=%s", *plugin);
    return options;
}

static const char *own_path(jb_arena *arena, jb_error *error) {
    char path[PATH_MAX];
    if (realpath("/proc/self/exe", path))
        return jb_format(arena, error, "%s", path);
    jb_set_error(error, "cannot find this program: %s; use --candidate", strerror(errno));
    return NULL;
}

static bool plan_gate(jb_gate_plan *plan, jb_changes *changes, jb_invocation *in, jb_error *error) {
    const char *const candidate = in->options[JB_OPTION_CANDIDATE];
    if (!(changes->sources[JB_OLD] = in->options[JB_OPTION_BASELINE]))
        return JB_FAIL(error, "name the joinbench to compare with: --baseline OLD_BINARY");
    JB_TRY(changes->sources[JB_NEW] = candidate ? candidate : own_path(&in->arena, error));
    double seconds = INFINITY, timeout = DEFAULT_TIMEOUT;
    JB_TRY(jb_count_option(in, JB_OPTION_SECONDS, 1, MOST_SECONDS, &seconds, error) &&
           jb_count_option(in, JB_OPTION_TIMEOUT, 1, MOST_SECONDS, &timeout, error));
    *plan = (jb_gate_plan){cases_of(in, error), options_of(in, error), seconds, (unsigned)timeout};
    return !jb_failed(error) && jb_prepare_verdicts(changes, in, error);
}

static bool gate(jb_invocation *in, jb_error *error) {
    jb_changes changes = {0};
    jb_gate_plan plan;
    jb_topology_bind(&in->machine.topology, -1); // or the samples would have this thread's one core
    const bool gated = plan_gate(&plan, &changes, in, error) && jb_gate(&changes, &plan, error) &&
                       jb_give_verdicts(&changes, in, error);
    jb_changes_release(&changes);
    return gated;
}

const jb_command jb_gate_command = {
    .name = "gate",
    .usage = "gate --baseline OLD_BINARY [SUITE] [AXES]",
    .summary = "Fail if this joinbench is slower, larger or wrong where an older one was not.",
    .most_operands = 1,
    .options = JB_RANGE(JB_OPTION_BASELINE, JB_OPTION_TIMEOUT) | JB_VERDICT_OPTIONS |
               PASSED_OPTIONS | JB_ONLY(JB_OPTION_PLUGIN) | JB_SPARK_OPTIONS,
    .axes = JB_RANGE(0, JB_AXES - 1),
    .run = gate,
};
