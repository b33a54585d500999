// Running a query on any back end, with the timed part set apart from the rest:
//
//   stage, then any number of (run, collect), then release
#pragma once

#include "kernels/cpu/kernels.h"
#include "plan/choose.h"
#include "runtime/pool.h"
#include "table/result.h"

typedef enum { JB_PLACEMENT_DEVICE, JB_PLACEMENT_HOST } jb_placement;

typedef struct {
    jb_pool *pool;
    jb_isa isa;
    jb_placement placement;
} jb_backend;

// Fill in the first three fields and zero the rest.
typedef struct {
    const jb_query *query;
    jb_request request;
    jb_backend backend;

    jb_method chosen;
    jb_result result;
    jb_profile profile;
} jb_execution;

// The method that a run would use.
jb_method jb_execution_method(const jb_execution *execution);

// Why it cannot run, or NULL if it can.
const char *jb_execution_obstacle(const jb_execution *execution);

// Everything from resident columns to the complete result, planning included. The last run's
// result must have been cleared.
bool jb_execution_run(jb_execution *execution, jb_error *error);

void jb_execution_clear(jb_execution *execution);
void jb_execution_release(jb_execution *execution);
