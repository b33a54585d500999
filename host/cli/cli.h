// The commands, and the options that they share.
#pragma once

#include <popt.h>

#include "bench/machine.h"
#include "table/csv.h"

enum { JB_EXIT_FINE, JB_EXIT_WRONG, JB_EXIT_REFUSED };

// main.c: these run a command line and print an error. Each returns the exit status.
int jb_main(int argc, const char **argv);
int jb_complain(const jb_error *error);

// Options other than axes. Each takes one value, or with no `argument`, none.
typedef enum {
    JB_OPTION_LEFT,
    JB_OPTION_RIGHT,
    JB_OPTION_ON,
    JB_OPTION_WHERE,
    JB_OPTION_NO_HEADER,
    JB_OPTION_DELIMITER,
    JB_OPTION_NULL,
    JB_OPTION_TEXT,
    JB_OPTION_REPETITIONS,
    JB_OPTION_TIME_BUDGET,
    JB_OPTION_MAX_PAIRS,
    JB_OPTION_SHARD,
    JB_OPTION_RESUME,
    JB_OPTION_MEMORY_LIMIT,
    JB_OPTION_LIST,
    JB_OPTION_BARE,
    JB_OPTION_OUT,
    JB_OPTION_OVERWRITE,
    JB_OPTION_PLUGIN,
    JB_OPTION_DEVICE_MEMORY,
    JB_OPTION_DEVICE_TUNING,
    JB_OPTION_HINT,
    JB_OPTION_CONF,
    JB_OPTION_LEFT_BYTES,
    JB_OPTION_RIGHT_BYTES,
    JB_OPTION_MEASURE,
    JB_OPTION_JSON,
    JB_OPTION_BASELINE,
    JB_OPTION_CANDIDATE,
    JB_OPTION_SECONDS,
    JB_OPTION_TIMEOUT,
    JB_OPTION_MARGIN,
    JB_OPTION_MARKDOWN,
    JB_OPTION_JUNIT,
    JB_OPTIONS
} jb_option;

// Sets of options or axes: those from `first` to `last`.
#define JB_RANGE(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))
#define JB_ONLY(one) JB_RANGE(one, one)

#define JB_DEVICE_OPTIONS JB_RANGE(JB_OPTION_DEVICE_MEMORY, JB_OPTION_DEVICE_TUNING)
#define JB_SPARK_OPTIONS JB_RANGE(JB_OPTION_HINT, JB_OPTION_CONF)

// A parsed command line. Starts zeroed.
typedef struct {
    const char *options[JB_OPTIONS]; // NULL when not given
    const char **text_columns;       // every --text; ends with NULL
    const char **plugins;            // every --plugin; the same
    jb_grid grid;
    size_t operand_count;
    const char **operands;
    jb_machine machine;
    bool wrong; // set by a command that met a wrong result
    jb_arena arena;
} jb_invocation;

typedef struct {
    const char *name, *usage, *summary;
    size_t fewest_operands, most_operands;
    uint64_t options, axes;
    bool (*run)(jb_invocation *invocation, jb_error *error);
} jb_command;

extern const jb_command jb_run_command, jb_join_command, jb_generate_command, jb_verify_command,
    jb_explain_command, jb_compare_command, jb_gate_command, jb_report_command, jb_export_command,
    jb_info_command;

// options.c. After --help it prints the help and sets `helped`.
bool jb_parse_options(jb_invocation *invocation, const jb_command *command, int argc,
                      const char **argv, bool *helped, jb_error *error);
const char *jb_option_flag(jb_option option);
// Leaves `count` as it is if the option was not given.
bool jb_count_option(const jb_invocation *invocation, jb_option option, double least, double most,
                     double *count, jb_error *error);
// Opens the invocation's machine, as its options say.
bool jb_open_machine(jb_invocation *invocation, jb_error *error);

// Adds a flag to a command line, with its value quoted for a shell.
const char *jb_add_flag(const char *line, jb_option option, const char *value, jb_arena *arena,
                        jb_error *error);

// tables.c: reads two tables with the invocation's CSV options. Release them whatever it returns.
bool jb_read_tables(jb_table tables[2], const char *const paths[2], const jb_invocation *invocation,
                    jb_error *error);
// The query that --on and --where ask of the tables, with the keys in its output.
jb_query_text jb_query_text_of(const jb_invocation *invocation, const jb_case *c,
                               const jb_table tables[2]);
