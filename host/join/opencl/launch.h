// Launching kernels. The first failure is kept in the error and makes every later call do nothing
// (buffers are then NULL and counts 0), so a join checks once, at its end.
#pragma once

#include "join/opencl/opencl.h"

typedef jb_device_buffer *jb_mem;

typedef struct {
    jb_device *device;
    const jb_tuning *tuning;
    size_t width; // bytes in a word
    jb_program *program;
    jb_phase phase; // that launches count towards
    struct jb_cl_event **events;
    jb_arena *arena;
    jb_error *error;
} jb_cl;

// Builds or finds the program for the width.
bool jb_cl_start(jb_cl *cl);

typedef struct {
    size_t size;
    union {
        cl_mem memory;
        cl_uint narrow;
        cl_long wide;
    } value;
} jb_cl_argument;

static inline jb_cl_argument jb_cl_mem(jb_mem buffer) {
    return (jb_cl_argument){sizeof(cl_mem), {.memory = buffer ? buffer->memory : NULL}};
}

static inline jb_cl_argument jb_cl_uint(size_t value) {
    return (jb_cl_argument){sizeof(cl_uint), {.narrow = (cl_uint)value}};
}

static inline jb_cl_argument jb_cl_long(uint64_t value) {
    return (jb_cl_argument){sizeof(cl_long), {.wide = (cl_long)value}};
}

// Short names, for argument lists.
#define MEM jb_cl_mem
#define UINT jb_cl_uint
#define LONG jb_cl_long

void jb_cl_launch(jb_cl *cl, const char *kernel, size_t groups, const jb_cl_argument *arguments,
                  size_t argument_count);

#define JB_LAUNCH_GROUPS(cl, kernel, groups, ...)                                                  \
    jb_cl_launch(cl, kernel, groups, (jb_cl_argument[]){__VA_ARGS__},                              \
                 sizeof((jb_cl_argument[]){__VA_ARGS__}) / sizeof(jb_cl_argument))

static inline size_t jb_cl_tiles(const jb_cl *cl, size_t rows) {
    return jb_divide_up(rows, (size_t)cl->tuning->group * cl->tuning->items);
}

// Launches a tile for every so many rows, with their count as the first argument.
#define JB_LAUNCH(cl, kernel, rows, ...)                                                           \
    JB_LAUNCH_GROUPS(cl, kernel, jb_cl_tiles(cl, rows), UINT(rows), __VA_ARGS__)

jb_mem jb_cl_buffer(jb_cl *cl, size_t bytes);

static inline jb_mem jb_cl_words(jb_cl *cl, size_t count) {
    return jb_cl_buffer(cl, count * cl->width);
}

// A buffer in which every byte has the value.
jb_mem jb_cl_filled(jb_cl *cl, size_t bytes, uint8_t value);

// These wait for all earlier launches. After a failure, reading gives zeros.
void jb_cl_read(jb_cl *cl, void *host, jb_mem buffer, size_t offset, size_t bytes);
jb_mem jb_cl_upload(jb_cl *cl, const void *host, size_t bytes);
void jb_cl_finish(jb_cl *cl);
// The start of a buffer, for the host to read. A device that shares its memory copies nothing.
void *jb_cl_map(jb_cl *cl, jb_mem buffer, size_t bytes);

void jb_cl_unmap(jb_cl *cl, jb_mem buffer, void *host);

static inline void jb_cl_drop(jb_cl *cl, jb_mem buffer) {
    jb_device_drop(cl->device, buffer);
}

// Adds finished launches' times to a profile, and releases their events.
void jb_cl_account(struct jb_cl_event **events, jb_profile *profile);
