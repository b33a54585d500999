// The axes of a sweep. One table drives the flags, their help, suite files, case names and results.
#pragma once

#include "bench/words.h"
#include "runtime/memory.h"

// In the order that a sweep nests them, so that cases which share tables and a query are adjacent.
typedef enum {
    JB_AXIS_LEFT_ROWS,
    JB_AXIS_RIGHT_ROWS,
    JB_AXIS_KEY_TYPE,
    JB_AXIS_KEY_COLUMNS,
    JB_AXIS_KEYS,
    JB_AXIS_ORDER,
    JB_AXIS_ZIPF,
    JB_AXIS_RIGHT_ZIPF,
    JB_AXIS_MATCH,
    JB_AXIS_DUPS,
    JB_AXIS_NULLS,
    JB_AXIS_PAYLOADS,
    JB_AXIS_SEED,
    JB_AXIS_CONDITION,
    JB_AXIS_RIGHT_KEEP,
    JB_AXIS_TYPE,
    JB_AXIS_OUTPUT,
    JB_AXIS_BACKEND,
    JB_AXIS_PLACEMENT,
    JB_AXIS_THREADS,
    JB_AXIS_PIN,
    JB_AXIS_STRATEGY,
    JB_AXIS_FILTER,
    JB_AXIS_BUILD,
    JB_AXES,

    // Where the axes that make the tables, the workload and the query end.
    JB_TABLE_AXES = JB_AXIS_CONDITION,
    JB_WORKLOAD_AXES = JB_AXIS_TYPE,
    JB_QUERY_AXES = JB_AXIS_BACKEND,
} jb_axis;

// Values of --backend. An ISA is JB_BACKEND_ISA plus its number, and
// opencl:N JB_BACKEND_DEVICE + N.
enum { JB_BACKEND_CPU, JB_BACKEND_ISA, JB_BACKEND_OPENCL = 5, JB_BACKEND_DEVICE };

// The value of --filter after those of jb_filter.
enum { JB_FILTER_AUTO = 3 };

// Values of --build.
enum { JB_BUILD_AUTO, JB_BUILD_LEFT, JB_BUILD_RIGHT };

typedef struct {
    const char *flag, *help;
    // A named axis: the name of value 0, 1, ... and then NULL.
    const char *(*name_of)(size_t value);
    const char *const *names;
    // A numeric one.
    double low, high;
    bool fractional;
    double fallback;
} jb_axis_info;

extern const jb_axis_info jb_axes[JB_AXES];

// The name of one of an axis's values; NULL past the last, and for a numeric axis.
const char *jb_value_name(jb_axis axis, size_t value);

// The values given for an axis. None means its default.
typedef struct {
    size_t count;
    double *values;
    bool all; // they were not asked for by name
} jb_values;

// Adds the values in a comma list of names, numbers and ranges. `origin` starts any message.
bool jb_parse_values(jb_values *values, jb_axis axis, const char *text, const char *origin,
                     jb_arena *arena, jb_error *error);

// Reads a whole number with an optional K, M or G.
bool jb_parse_count(const char *text, double low, double high, const char *origin, double *count,
                    jb_error *error);

// A value as its flag would take it.
jb_spelling jb_spell_value(jb_axis axis, double value);

// An axis's names, separated by commas.
void jb_list_names(char *text, size_t size, jb_axis axis);
