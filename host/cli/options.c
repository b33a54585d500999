#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/manual.h"
#include "cli/plugins.h"

static const struct {
    const char *flag, *argument, *help;
    char letter;
} options[JB_OPTIONS] = {
    [JB_OPTION_LEFT] = {"left", "TABLE",
                        "your own left table: a CSV file or a folder of .npy files", 0},
    [JB_OPTION_RIGHT] = {"right", "TABLE", "your own right table", 0},
    [JB_OPTION_ON] = {"on", "COND",
                      "column names (id), or comparisons (l.a = r.b and l.c < r.d + 5)", 0},
    [JB_OPTION_WHERE] = {"where", "COND", "comparisons that output rows must satisfy", 0},
    [JB_OPTION_NO_HEADER] = {"no-header", NULL, "CSV files have no header: columns are c1, c2, ...",
                             0},
    [JB_OPTION_DELIMITER] = {"delimiter", "CHAR",
                             "of CSV files (default: , ; tab or |, by the first line)", 0},
    [JB_OPTION_NULL] = {"null", "TEXT", "read as NULL, besides an empty field and \\N", 0},
    [JB_OPTION_TEXT] = {"text", "COLUMN",
                        "read a CSV column as text, never as numbers (repeatable)", 0},
    [JB_OPTION_REPETITIONS] = {"repetitions", "N",
                               "timed runs of each case (default: 5, and more until stable)", 0},
    [JB_OPTION_TIME_BUDGET] = {"time-budget", "SECONDS",
                               "repeat an unstable case for this long (default: 1)", 0},
    [JB_OPTION_SHARD] = {"shard", "I/N", "run the Ith of N parts of the sweep, from 1", 0},
    [JB_OPTION_RESUME] = {"resume", NULL, "run only the cases that the result file lacks", 0},
    [JB_OPTION_MEMORY_LIMIT] = {"memory-limit", "BYTES",
                                "hold no more data, such as 8G (default: what is available)", 0},
    [JB_OPTION_MAX_PAIRS] =
        {"max-pairs", "N",
         "skip cases that compare more pairs, or give over N/16 rows (default: 64G)", 0},
    [JB_OPTION_LIST] = {"list", NULL, "print each case's label, flags, time and memory only", 0},
    [JB_OPTION_BARE] = {"bare", NULL, "start at once: measure no ceilings, and list no devices", 0},
    [JB_OPTION_OUT] = {"out", "PATH", "where to write; - is standard output", 'o'},
    [JB_OPTION_OVERWRITE] = {"overwrite", NULL,
                             "replace an existing file; join needs it only for its own tables", 0},
    [JB_OPTION_PLUGIN] = {"plugin", "FILE",
                          "load your own join, which becomes the default strategy (repeatable)", 0},
    [JB_OPTION_DEVICE_MEMORY] = {"device-memory", "BYTES",
                                 "use no more of an OpenCL device's memory, such as 2G", 0},
    [JB_OPTION_DEVICE_TUNING] =
        {"device-tuning", "NAME",
         "build the OpenCL kernels for a cpu or a gpu (default: by the device)", 0},
    [JB_OPTION_HINT] = {"hint", "HINT", "a Spark join hint, such as 'BROADCAST(r)' (repeatable)",
                        0},
    [JB_OPTION_CONF] =
        {"conf", "KEY=VALUE",
         "a Spark setting, such as spark.sql.autoBroadcastJoinThreshold=64MB (repeatable)", 0},
    [JB_OPTION_LEFT_BYTES] = {"left-bytes", "SIZE",
                              "in place of a table, Spark's estimate of it, such as 20GB", 0},
    [JB_OPTION_RIGHT_BYTES] = {"right-bytes", "SIZE", "the same of the right table", 0},
    [JB_OPTION_MEASURE] = {"measure", NULL, "also time every strategy that applies", 0},
    [JB_OPTION_JSON] = {"json", NULL, "print JSON", 0},
    [JB_OPTION_BASELINE] = {"baseline", "BINARY", "the joinbench to compare with", 0},
    [JB_OPTION_CANDIDATE] = {"candidate", "BINARY", "the one to judge (default: this one)", 0},
    [JB_OPTION_SECONDS] = {"seconds", "N", "leave the cases still open by then inconclusive", 0},
    [JB_OPTION_TIMEOUT] = {"timeout", "N", "seconds that one process may take (default: 600)", 0},
    [JB_OPTION_MARGIN] = {"margin", "PERCENT", "the change that is tolerated (default: 5)", 0},
    [JB_OPTION_MARKDOWN] = {"markdown", "FILE", "also write the summary as Markdown", 0},
    [JB_OPTION_JUNIT] = {"junit", "FILE", "also write the verdicts as JUnit XML", 0},
};

// What popt returns for each entry.
enum { CODE_HELP = 1, CODE_OPTION, CODE_AXIS = CODE_OPTION + JB_OPTIONS };

const char *jb_option_flag(jb_option option) {
    return options[option].flag;
}

// A control character is spelled in octal, so that a tab or a line break does not split the line.
static const char *quote(const char *text, jb_arena *arena, jb_error *error) {
    char *const quoted = jb_allocate(arena, strlen(text) * strlen("'$'\\000''") + 1, error);
    if (!quoted)
        return NULL;
    char *end = quoted;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        end += sprintf(end, *c == '\'' ? "'\\%c'" : iscntrl(*c) ? "'$'\\%03o''" : "%c", *c);
    *end = '\0';
    return quoted;
}

const char *jb_add_flag(const char *line, jb_option option, const char *value, jb_arena *arena,
                        jb_error *error) {
    const char *const quoted = line ? quote(value, arena, error) : NULL;
    if (!quoted)
        return NULL;
    return options[option].argument
               ? jb_format(arena, error, "%s --%s '%s'", line, options[option].flag, quoted)
               : jb_format(arena, error, "%s --%s", line, options[option].flag);
}

static struct poptOption axis_entry(jb_axis axis, jb_arena *arena, jb_error *error) {
    const jb_axis_info *const info = &jb_axes[axis];
    char names[256];
    jb_list_names(names, sizeof names, axis);
    const char *const help = *names ? jb_format(arena, error, "%s: %s", info->help, names)
                             : info->fallback < info->low
                                 ? info->help
                                 : jb_format(arena, error, "%s (default: %s)", info->help,
                                             jb_spell_value(axis, info->fallback).text);
    return (struct poptOption){.longName = info->flag,
                               .argInfo = POPT_ARG_STRING,
                               .val = CODE_AXIS + (int)axis,
                               .descrip = help,
                               .argDescrip = *names ? "NAME" : "N"};
}

bool jb_list_options(struct poptOption *entry, const jb_command *command, jb_arena *arena,
                     jb_error *error) {
    for (jb_option i = 0; i < JB_OPTIONS; i++)
        if (command->options & JB_ONLY(i))
            *entry++ = (struct poptOption){.longName = options[i].flag,
                                           .shortName = options[i].letter,
                                           .argInfo = options[i].argument ? POPT_ARG_STRING
                                                                          : POPT_ARG_NONE,
                                           .val = CODE_OPTION + (int)i,
                                           .descrip = options[i].help,
                                           .argDescrip = options[i].argument};
    for (jb_axis axis = 0; axis < JB_AXES; axis++)
        if (command->axes & JB_ONLY(axis))
            *entry++ = axis_entry(axis, arena, error);
    *entry = (struct poptOption){"help", 'h', POPT_ARG_NONE, NULL, CODE_HELP, "show this", NULL};
    entry[1] = (struct poptOption)POPT_TABLEEND;
    return !jb_failed(error);
}

const char *jb_entry_value(const struct poptOption *entry, size_t value) {
    return entry->val >= CODE_AXIS ? jb_value_name((jb_axis)(entry->val - CODE_AXIS), value) : NULL;
}

static bool take_value(jb_invocation *in, int code, const char *given, jb_error *error) {
    const char *const value = jb_format(&in->arena, error, "%s", given ? given : "");
    JB_TRY(value);
    if (code >= CODE_AXIS) {
        const jb_axis axis = (jb_axis)(code - CODE_AXIS);
        const char *const origin = jb_format(&in->arena, error, "--%s", jb_axes[axis].flag);
        return origin &&
               jb_parse_values(&in->grid.axes[axis], axis, value, origin, &in->arena, error);
    }
    const jb_option option = (jb_option)(code - CODE_OPTION);
    if (option == JB_OPTION_HINT)
        return jb_parse_hints(&in->grid.spark, value, "--hint", error);
    if (option == JB_OPTION_CONF)
        return jb_parse_conf(&in->grid.spark, value, "--conf", error);
    if (option == JB_OPTION_TEXT || option == JB_OPTION_PLUGIN) {
        const char **end = option == JB_OPTION_TEXT ? in->text_columns : in->plugins;
        while (*end)
            end++;
        *end = value;
    } else if (in->options[option] && given) {
        return JB_FAIL(error, "--%s is given twice", options[option].flag);
    }
    in->options[option] = value;
    return true;
}

// In a pass of their own, so that --strategy may name one that comes after it.
static bool load_plugins(jb_invocation *in, poptContext context, jb_error *error) {
    for (int code; (code = poptGetNextOpt(context)) > CODE_HELP;) {
        char *const value = poptGetOptArg(context);
        const bool loaded =
            code != CODE_OPTION + JB_OPTION_PLUGIN || jb_load_plugin(value, &in->arena, error);
        free(value);
        JB_TRY(loaded);
    }
    poptResetContext(context);
    return true;
}

static bool read_arguments(jb_invocation *in, const jb_command *command, poptContext context,
                           bool *helped, jb_error *error) {
    int code;
    while ((code = poptGetNextOpt(context)) > CODE_HELP) {
        char *const value = poptGetOptArg(context);
        const bool taken = take_value(in, code, value, error);
        free(value);
        JB_TRY(taken);
    }
    if ((*helped = code == CODE_HELP)) {
        printf("%s\n\n", command->summary);
        poptPrintHelp(context, stdout, 0);
        return true;
    }
    if (code != -1)
        return JB_FAIL(error, "%s: %s; see `joinbench %s --help`",
                       poptBadOption(context, POPT_BADOPTION_NOALIAS), poptStrerror(code),
                       command->name);
    for (const char *operand; (operand = poptGetArg(context));) {
        if (in->operand_count == command->most_operands)
            return JB_FAIL(error, "unexpected '%s'; usage: joinbench %s", operand, command->usage);
        JB_TRY(in->operands[in->operand_count++] = jb_format(&in->arena, error, "%s", operand));
    }
    return in->operand_count >= command->fewest_operands ||
           JB_FAIL(error, "usage: joinbench %s", command->usage);
}

bool jb_parse_options(jb_invocation *in, const jb_command *command, int argc, const char **argv,
                      bool *helped, jb_error *error) {
    struct poptOption entries[JB_MOST_ENTRIES];
    JB_TRY(jb_list_options(entries, command, &in->arena, error));
    JB_TRY(in->text_columns = jb_allocate_zeroed(&in->arena, (size_t)argc * sizeof(char *), error));
    JB_TRY(in->plugins = jb_allocate_zeroed(&in->arena, (size_t)argc * sizeof(char *), error));
    JB_TRY(in->operands = jb_allocate_zeroed(&in->arena, (size_t)argc * sizeof(char *), error));
    argv[0] = "joinbench";
    poptContext context = poptGetContext(NULL, argc, argv, entries, POPT_CONTEXT_NO_EXEC);
    poptSetOtherOptionHelp(context, command->usage);
    const bool read = load_plugins(in, context, error) &&
                      read_arguments(in, command, context, helped, error) &&
                      jb_default_to_plugins(in, error);
    poptFreeContext(context);
    return read;
}

bool jb_count_option(const jb_invocation *in, jb_option option, double least, double most,
                     double *count, jb_error *error) {
    char origin[32];
    snprintf(origin, sizeof origin, "--%s", options[option].flag);
    return !in->options[option] ||
           jb_parse_count(in->options[option], least, most, origin, count, error);
}

bool jb_open_machine(jb_invocation *in, jb_error *error) {
    jb_machine *const machine = &in->machine;
    const char *const tuning = in->options[JB_OPTION_DEVICE_TUNING];
    double memory = 0;
    JB_TRY(jb_count_option(in, JB_OPTION_DEVICE_MEMORY, 1 << 20, 0x1p50, &memory, error));
    machine->device_memory = (size_t)memory;
    double limit = 0;
    JB_TRY(jb_count_option(in, JB_OPTION_MEMORY_LIMIT, 32 << 20, 0x1p50, &limit, error));
    machine->memory_limit = (size_t)limit;
    if (tuning) {
        machine->device_tuning =
            strcmp(tuning, jb_cpu_tuning.name) == 0 ? &jb_cpu_tuning : &jb_gpu_tuning;
        if (strcmp(tuning, machine->device_tuning->name) != 0)
            return JB_FAIL(error, "--device-tuning: '%s' is not one of cpu, gpu", tuning);
    }
    return jb_machine_open(machine, error) &&
           jb_check_backends(machine, &in->grid.axes[JB_AXIS_BACKEND], error);
}
