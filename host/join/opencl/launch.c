#include "join/opencl/launch.h"

#include <string.h>

// The files of kernels/common and kernels/opencl, in the order that they are compiled.
extern const jb_embedded_file jb_opencl_sources[];

// A tile of 2,048 words and a radix tile of 4,096 entries each take half of the 32 KiB of local
// memory that every GPU has. A partition's table fills the tile's half at the width of 64 bits.
const jb_tuning jb_gpu_tuning = {.name = "gpu",
                                 .group = 256,
                                 .items = 8,
                                 .digit_bits = 8,
                                 .split_bits = 4,
                                 .radix_items = 16,
                                 .window = 2048,
                                 .partition_slots = 2048,
                                 .loop_items = 1,
                                 .loop_stage = 512,
                                 .local_bytes = 28 << 10};

// One work-item, whose batches stay in L1. Partitions' tables of up to 1 MiB were fastest: smaller
// ones are probed a little sooner, but more of them are scattered to more slowly.
const jb_tuning jb_cpu_tuning = {.name = "cpu",
                                 .group = 1,
                                 .items = 1024,
                                 .digit_bits = 11,
                                 .radix_items = 65536,
                                 .window = 0,
                                 .partition_slots = 65536,
                                 .loop_items = 256,
                                 .loop_stage = 2048,
                                 .local_bytes = 64 << 10};

const jb_tuning *jb_tuning_for(const jb_device_info *device) {
    return device->is_cpu && device->local_bytes >= jb_cpu_tuning.local_bytes ? &jb_cpu_tuning
                                                                              : &jb_gpu_tuning;
}

struct jb_cl_event {
    struct jb_cl_event *next;
    cl_event event;
    const char *kernel;
    jb_phase phase;
};

bool jb_cl_start(jb_cl *cl) {
    const jb_tuning *const t = cl->tuning;
    char options[512];
    snprintf(options, sizeof options,
             "-cl-std=CL1.2 -w -DWIDTH=%zu -DGROUP=%u -DITEMS=%u -DDIGIT_BITS=%u -DSPLIT_BITS=%u "
             "-DRADIX_ITEMS=%u -DWINDOW=%u -DLOOP_ITEMS=%u -DLOOP_STAGE=%u -DON_CPU=%d "
             "-DWIDE_ATOMICS=%d",
             cl->width, t->group, t->items, t->digit_bits, t->split_bits, t->radix_items, t->window,
             t->loop_items, t->loop_stage, cl->device->info.is_cpu,
             cl->device->info.has_wide_atomics);
    return (cl->program = jb_device_program(cl->device, jb_opencl_sources, options, cl->error));
}

static bool enqueue(jb_cl *cl, const char *name, size_t groups, const jb_cl_argument *arguments,
                    size_t argument_count) {
    cl_kernel kernel = jb_program_kernel(cl->program, name, cl->error);
    JB_TRY(kernel);
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < argument_count && status == CL_SUCCESS; i++)
        status = clSetKernelArg(kernel, i, arguments[i].size, &arguments[i].value);
    const char *call = "clSetKernelArg";
    struct jb_cl_event *const record = jb_allocate(cl->arena, sizeof *record, cl->error);
    JB_TRY(record);
    *record = (struct jb_cl_event){.next = *cl->events, .kernel = name, .phase = cl->phase};
    if (status == CL_SUCCESS) {
        const size_t local = cl->tuning->group, global = groups * local;
        call = "clEnqueueNDRangeKernel";
        status = clEnqueueNDRangeKernel(cl->device->queue, kernel, 1, NULL, &global, &local, 0,
                                        NULL, &record->event);
    }
    if (status == CL_SUCCESS) {
        *cl->events = record;
        return true;
    }
    char described[96];
    snprintf(described, sizeof described, "%s(%s)", call, name);
    return jb_cl_check(cl->device, described, status, cl->error);
}

void jb_cl_launch(jb_cl *cl, const char *kernel, size_t groups, const jb_cl_argument *arguments,
                  size_t argument_count) {
    if (groups && !jb_failed(cl->error))
        enqueue(cl, kernel, groups, arguments, argument_count);
}

jb_mem jb_cl_buffer(jb_cl *cl, size_t bytes) {
    return jb_failed(cl->error) ? NULL : jb_device_acquire(cl->device, bytes, cl->error);
}

jb_mem jb_cl_filled(jb_cl *cl, size_t bytes, uint8_t value) {
    const size_t count = jb_divide_up(bytes, sizeof(cl_uint4));
    jb_mem buffer = jb_cl_buffer(cl, count * sizeof(cl_uint4));
    JB_LAUNCH(cl, "fill", count, UINT(value * (size_t)0x01010101), MEM(buffer));
    return buffer;
}

void jb_cl_read(jb_cl *cl, void *host, jb_mem buffer, size_t offset, size_t bytes) {
    if (bytes && (jb_failed(cl->error) ||
                  !JB_CL(cl->device, cl->error, clEnqueueReadBuffer, cl->device->queue,
                         buffer->memory, CL_TRUE, offset, bytes, host, 0, NULL, NULL)))
        memset(host, 0, bytes);
}

void *jb_cl_map(jb_cl *cl, jb_mem buffer, size_t bytes) {
    if (!buffer || !bytes || jb_failed(cl->error))
        return NULL;
    cl_int status;
    void *const host = clEnqueueMapBuffer(cl->device->queue, buffer->memory, CL_TRUE, CL_MAP_READ,
                                          0, bytes, 0, NULL, NULL, &status);
    return jb_cl_check(cl->device, "clEnqueueMapBuffer", status, cl->error) ? host : NULL;
}

void jb_cl_unmap(jb_cl *cl, jb_mem buffer, void *host) {
    if (host)
        JB_CL(cl->device, cl->error, clEnqueueUnmapMemObject, cl->device->queue, buffer->memory,
              host, 0, NULL, NULL);
}

jb_mem jb_cl_upload(jb_cl *cl, const void *host, size_t bytes) {
    jb_mem buffer = jb_cl_buffer(cl, bytes);
    if (buffer && bytes)
        JB_CL(cl->device, cl->error, clEnqueueWriteBuffer, cl->device->queue, buffer->memory,
              CL_TRUE, 0, bytes, host, 0, NULL, NULL);
    return buffer;
}

void jb_cl_finish(jb_cl *cl) {
    JB_CL(cl->device, cl->error, clFinish, cl->device->queue);
}

void jb_cl_account(struct jb_cl_event **events, jb_profile *profile) {
    for (const struct jb_cl_event *e = *events; e; e = e->next) {
        cl_ulong start = 0, end = 0;
        clGetEventProfilingInfo(e->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        clGetEventProfilingInfo(e->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        clReleaseEvent(e->event);
        const double seconds = end > start ? 1e-9 * (double)(end - start) : 0;
        size_t i = 0;
        while (profile->kernels[i].name && strcmp(profile->kernels[i].name, e->kernel) != 0)
            i++;
        profile->kernels[i].name = e->kernel;
        profile->kernels[i].seconds += seconds;
        profile->seconds[e->phase] += seconds;
    }
    *events = NULL;
}

bool jb_cl_measure_copy(jb_device *device, const jb_tuning *tuning, double *rate, jb_error *error) {
    enum { ATTEMPTS = 5, LARGEST_BYTES = 256 << 20 };
    jb_arena arena = {0};
    struct jb_cl_event *events = NULL;
    jb_cl cl = {device, tuning, sizeof(cl_long), NULL, JB_PHASE_PROBE, &events, &arena, error};
    JB_TRY(jb_cl_start(&cl));
    const size_t bytes =
        jb_min(LARGEST_BYTES, jb_min(device->info.largest_buffer, device->info.memory_bytes / 4));
    jb_mem from = jb_cl_filled(&cl, bytes, 1), to = jb_cl_buffer(&cl, bytes);
    *rate = 0;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        jb_cl_finish(&cl);
        const double start = jb_now();
        JB_LAUNCH(&cl, "load_words", bytes / cl.width, MEM(from), UINT(cl.width), MEM(to));
        jb_cl_finish(&cl);
        const double measured = 2 * (double)bytes / (jb_now() - start);
        *rate = measured > *rate ? measured : *rate;
    }
    jb_cl_account(&events, &(jb_profile){0});
    jb_cl_drop(&cl, from);
    jb_cl_drop(&cl, to);
    jb_arena_release(&arena);
    return !jb_failed(error);
}
