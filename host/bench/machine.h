// The hardware that cases run on: it makes each case's threads and back end, and describes itself.
#pragma once

#include <jansson.h>

#include "bench/case.h"

// Starts zeroed.
typedef struct {
    size_t memory_limit;  // set this before opening to use less than is available
    size_t usable_memory; // what was available then
    jb_topology topology;
    jb_pool *all_cores; // for generating, validating and measuring
    jb_pool *case_pool; // for a case that asks for other threads
    size_t case_threads;
    jb_pin case_pin;
    struct jb_copy_rate *copy_rates;
    bool bare; // set it to measure no ceilings, and to describe no devices

    const jb_tuning *device_tuning; // set these two to override what a device's properties say
    size_t device_memory;
    jb_device_info *devices; // listed on first use, since loading drivers takes a while
    size_t device_count;
    struct jb_open_device *open_devices;

    jb_arena arena;
} jb_machine;

// Release it whether or not this succeeds.
bool jb_machine_open(jb_machine *machine, jb_error *error);
void jb_machine_release(jb_machine *machine);

size_t jb_count_devices(jb_machine *machine);

// Why this machine cannot give a case its back end and threads, or NULL if it can.
const char *jb_case_obstacle(jb_machine *machine, const jb_case *c);

// Why this machine lacks a value of --backend, or NULL if it has it.
const char *jb_backend_obstacle(jb_machine *machine, size_t backend);

// Refuses a back end that the machine lacks if it was asked for by name.
bool jb_check_backends(jb_machine *machine, const jb_values *backends, jb_error *error);

// Valid until the next call.
bool jb_backend_of(jb_machine *machine, const jb_case *c, jb_backend *backend, jb_error *error);

// What `cpu` or `opencl` came to.
jb_spelling jb_backend_name(const jb_machine *machine, const jb_backend *backend);

// Bytes read and written each second by a copy on the case's back end. Measured once.
bool jb_copy_rate(jb_machine *machine, const jb_case *c, const jb_backend *backend, double *rate,
                  jb_error *error);

// describe.c: the build, topology, memory, devices and ceilings, as a result
// file's context has them.
json_t *jb_describe_machine(jb_machine *machine, jb_error *error);
