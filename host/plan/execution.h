// Running a query on any back end, with the timed part set apart from the rest:
//
//   stage, then any number of (run, collect, clear), then release
#pragma once

#include "join/opencl/opencl.h"
#include "plan/spark/planner.h"

typedef enum { JB_PLACEMENT_DEVICE, JB_PLACEMENT_HOST } jb_placement;

typedef struct {
    jb_pool *pool;
    jb_isa isa;
    jb_device *device; // none for the CPU
    const jb_tuning *tuning;
    jb_placement placement;
} jb_backend;

// Fill in the first three fields and zero the rest.
typedef struct {
    const jb_query *query;
    jb_request request;
    jb_backend backend;

    jb_method chosen;
    jb_spark_decision spark; // with that strategy
    jb_query simplified;     // which `query` then points to, if Spark would run a simpler type
    jb_result result;
    jb_profile profile;
    jb_cl_session on_device;
    const jb_writer *writer; // may be set before a run, for its result
} jb_execution;

// The method that a run would use, before any sampling.
jb_method jb_execution_method(const jb_execution *execution);

// Why it cannot run, or NULL if it can.
const char *jb_execution_obstacle(const jb_execution *execution);

// Makes the input resident where the placement says.
bool jb_execution_stage(jb_execution *execution, jb_error *error);

// Everything from resident columns to the complete result, planning included.
bool jb_execution_run(jb_execution *execution, jb_error *error);

// Brings the result to the host. It must follow every run, and fails if that did.
bool jb_execution_collect(jb_execution *execution, jb_error *error);

// Both of those, for a caller that holds no clock.
bool jb_execution_complete(jb_execution *execution, jb_error *error);

void jb_execution_clear(jb_execution *execution);
void jb_execution_release(jb_execution *execution);
