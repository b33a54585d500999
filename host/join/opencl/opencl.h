// Joins on an OpenCL device.
#pragma once

#include "join/method.h"
#include "runtime/device.h"
#include "runtime/pool.h"
#include "table/result.h"

// The sizes that the kernels are built with.
typedef struct {
    const char *name;
    unsigned group, items;                        // work-items in a group, and rows for each
    unsigned digit_bits, split_bits, radix_items; // radix.cl
    unsigned window;                              // table slots in local memory; 0 to use the cache
    unsigned partition_slots;                     // in one partition's table
    unsigned loop_items, loop_stage;              // loop.cl
    unsigned local_bytes;                         // the most that a kernel then needs
} jb_tuning;

extern const jb_tuning jb_cpu_tuning, jb_gpu_tuning;

const jb_tuning *jb_tuning_for(const jb_device_info *device);

// A query on a device, across its runs. Fill in the first five fields and zero the rest.
typedef struct {
    const jb_query *query;
    jb_device *device;
    const jb_tuning *tuning;
    jb_pool *pool;
    bool resident; // input and result stay on the device, as far as they fit

    struct jb_cl_piece *staged; // the resident input
    struct jb_cl_chunk *chunks; // the part of the last result that is still on the device
    struct jb_cl_event *events; // the last run's launches
    jb_arena arena, run_arena;
} jb_cl_session;

// Why the device cannot run the query, or NULL if it can.
const char *jb_cl_obstacle(const jb_query *query, const jb_device *device, const jb_tuning *tuning);

// Before the clock starts: uploads the input, if it is to be resident.
bool jb_cl_stage(jb_cl_session *session, jb_error *error);

// The method must name a strategy, and have no obstacle. A filter that fails its
// trial is taken out.
bool jb_cl_join(jb_cl_session *session, jb_method *method, jb_result *result, jb_profile *profile,
                jb_error *error);

// After the clock stops, and after every join: completes the result and the profile.
bool jb_cl_collect(jb_cl_session *session, jb_result *result, jb_profile *profile, jb_error *error);

void jb_cl_release(jb_cl_session *session);

// Bytes read and written each second by a kernel that copies.
bool jb_cl_measure_copy(jb_device *device, const jb_tuning *tuning, double *rate, jb_error *error);
