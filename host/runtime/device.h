// OpenCL devices, through the ICD loader.
#pragma once

#include <CL/cl.h>

#include "runtime/file.h"

typedef struct {
    cl_device_id id;
    char name[128], platform[128], driver[128], version[128];
    bool is_cpu, has_doubles, has_wide_atomics;
    size_t compute_units, largest_group, local_bytes, memory_bytes, largest_buffer;
} jb_device_info;

enum { JB_MAX_DEVICES = 64 };

// Lists the devices of all platforms; none if there is no platform. A driver's threads may inherit
// the caller's binding, so call this unpinned.
size_t jb_list_devices(jb_device_info devices[JB_MAX_DEVICES]);

typedef struct {
    jb_device_info info;
    cl_device_id id; // a part of info.id, when only some compute units are used
    cl_context context;
    cl_command_queue queue;
    struct jb_program *programs;
    struct jb_device_buffer *buffers;
    size_t held_bytes, used_bytes, peak_bytes, acquisitions;
    struct jb_courier *courier;
} jb_device;

// `info` may promise less memory than there is, and for a CPU device fewer compute units.
// The device starts zeroed. Close it whether or not this succeeds.
bool jb_device_open(jb_device *device, const jb_device_info *info, jb_error *error);
void jb_device_close(jb_device *device);

// Whether an OpenCL call succeeded. If not, the error names the call, its status and the device.
bool jb_cl_check(const jb_device *device, const char *call, cl_int status, jb_error *error);
#define JB_CL(device, error, call, ...) jb_cl_check(device, #call, call(__VA_ARGS__), error)

// ---- program.c

typedef struct jb_program jb_program;

// Builds the sources once for each set of options, and keeps the binary in the user's cache folder.
jb_program *jb_device_program(jb_device *device, const jb_embedded_file *sources,
                              const char *options, jb_error *error);
cl_kernel jb_program_kernel(jb_program *program, const char *name, jb_error *error);
void jb_release_programs(jb_device *device);

// ---- device_memory.c: a pool of buffers, since drivers allocate slowly and lazily

typedef struct jb_device_buffer {
    struct jb_device_buffer *next;
    cl_mem memory;
    size_t bytes;
    size_t acquired; // the count of acquisitions then; 0 while it is free
    bool kept;       // jb_device_drop and jb_device_drop_since pass it over
    jb_arena host;   // a CPU device's memory
} jb_device_buffer;

jb_device_buffer *jb_device_acquire(jb_device *device, size_t bytes, jb_error *error);
// The queue runs in order, so a buffer may be dropped while kernels that use it still wait there.
void jb_device_drop(jb_device *device, jb_device_buffer *buffer);
void jb_device_drop_since(jb_device *device, size_t acquisitions);
// Drops a kept buffer.
void jb_device_give_up(jb_device *device, jb_device_buffer *buffer);
// Waits for the queue, whose status it returns, and gives the free buffers back to the driver.
cl_int jb_device_trim(jb_device *device);

// ---- courier.c: a thread that moves data through pinned memory while kernels run

typedef struct {
    jb_device_buffer *buffer;
    void *host;
    size_t bytes;
    bool to_device;
} jb_transfer;

bool jb_courier_start(jb_device *device, jb_error *error);
void jb_courier_stop(jb_device *device);
// No kernel may be using the buffer. Returns a ticket; transfers finish in order.
size_t jb_courier_send(jb_device *device, jb_transfer transfer);
// Waits for the transfers up to a ticket, or with SIZE_MAX for all.
bool jb_courier_wait(jb_device *device, size_t ticket, jb_error *error);
