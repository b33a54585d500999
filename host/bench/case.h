// A case is one value of every axis; a grid is a list of values for each.
#pragma once

#include "bench/axes.h"
#include "plan/execution.h"
#include "workloads/workload.h"

typedef struct {
    double values[JB_AXES];
    const char *label;       // its suite's name for it, if any
    jb_spark_settings spark; // part of the strategy's value, when that is `spark`
} jb_case;

typedef struct {
    jb_values axes[JB_AXES];
    const char *label;
    jb_spark_settings spark;
} jb_grid;

// Starts zeroed.
typedef struct {
    size_t count, capacity;
    jb_case *cases;
    uint32_t *slots; // finds the cases while they are being added
    jb_arena arena;
} jb_cases;

// Whether the grid has cases that Spark's hints and settings apply to.
bool jb_grid_has_spark(const jb_grid *grid);

// Refuses hints and settings that would apply to no case.
bool jb_check_settings(const jb_spark_settings *settings, bool any_spark, jb_error *error);

// Adds every combination of the grid's values that is new. No case may have been moved yet.
bool jb_add_cases(jb_cases *cases, const jb_grid *grid, jb_error *error);

// Moves the cases that agree on the axes before `end` up to the first of them.
bool jb_gather_cases(jb_cases *cases, jb_axis end, jb_error *error);

// The grid's only case. `command` is named if an axis has several values.
bool jb_single_case(jb_case *single, const jb_grid *grid, const char *command, jb_error *error);

static inline size_t jb_axis_of(const jb_case *c, jb_axis axis) {
    return (size_t)c->values[axis];
}

static inline bool jb_on_opencl(const jb_case *c) {
    return c->values[JB_AXIS_BACKEND] >= JB_BACKEND_OPENCL;
}

// Whether two cases agree on the axes before `end`.
bool jb_cases_share(const jb_case *a, const jb_case *b, jb_axis end);

// Where the cases that share their query with the `first` end.
size_t jb_group_end(const jb_cases *cases, size_t first);

jb_workload jb_workload_of(const jb_case *c);
jb_request jb_request_of(const jb_case *c);

typedef struct {
    char text[2048];
} jb_description;

// The axes from `first` to `end` that are not at their defaults, each as `format` puts its flag and
// value. The sizes, type, back end and strategy are always there. Spark's hints and settings
// follow the strategy, and where `format` makes flags, a hint is quoted for a shell.
jb_description jb_describe_case(const jb_case *c, jb_axis first, jb_axis end, const char *format);
