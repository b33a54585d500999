#include <stdlib.h>

#include "runtime/basics.h"
#include "runtime/device.h"

enum { SMALLEST_BUFFER = 256, SIZES_PER_DOUBLING = 8, PAGE = 4096 };

// Sizes are rounded up a little, so that one buffer serves requests that differ a little.
static size_t size_class(const jb_device *device, size_t bytes) {
    size_t step = SMALLEST_BUFFER;
    while (2 * step * SIZES_PER_DOUBLING <= bytes)
        step *= 2;
    return jb_min(jb_round_up(jb_max(bytes, 1), step), device->info.largest_buffer);
}

// A CPU device works on the same warm huge pages as the CPU back ends do.
static bool create_memory(jb_device *device, jb_device_buffer *buffer, jb_error *error) {
    char *host = NULL;
    if (device->info.is_cpu) {
        JB_TRY(host = jb_allocate(&buffer->host, buffer->bytes + PAGE, error));
        host += -(uintptr_t)host % PAGE;
    }
    cl_int status;
    buffer->memory =
        clCreateBuffer(device->context, CL_MEM_READ_WRITE | (host ? CL_MEM_USE_HOST_PTR : 0),
                       buffer->bytes, host, &status);
    return jb_cl_check(device, "clCreateBuffer", status, error);
}

static void destroy_buffer(jb_device_buffer *buffer) {
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    jb_arena_release(&buffer->host);
    free(buffer);
}

static jb_device_buffer *add_buffer(jb_device *device, size_t bytes, jb_error *error) {
    // Free buffers must leave room for the driver, and on a CPU device for the host as well.
    if (device->held_bytes + bytes >
            device->info.memory_bytes / 4 * (device->info.is_cpu ? 1 : 3) &&
        !jb_cl_check(device, "clFinish", jb_device_trim(device), error))
        return NULL;
    if (device->held_bytes + bytes > device->info.memory_bytes) {
        jb_set_memory_error(error, "%s has %zu bytes of memory, and this join needs more",
                            device->info.name, device->info.memory_bytes);
        return NULL;
    }
    jb_device_buffer *const buffer = calloc(1, sizeof *buffer);
    if (!buffer) {
        jb_set_error(error, "out of memory");
        return NULL;
    }
    *buffer = (jb_device_buffer){.next = device->buffers, .bytes = bytes};
    if (!create_memory(device, buffer, error)) {
        destroy_buffer(buffer);
        return NULL;
    }
    device->held_bytes += bytes;
    return device->buffers = buffer;
}

jb_device_buffer *jb_device_acquire(jb_device *device, size_t bytes, jb_error *error) {
    if (bytes > device->info.largest_buffer) {
        jb_set_memory_error(error, "%s allows buffers of %zu bytes, and this join needs one of %zu",
                            device->info.name, device->info.largest_buffer, bytes);
        return NULL;
    }
    bytes = size_class(device, bytes);
    jb_device_buffer *buffer = device->buffers;
    while (buffer && (buffer->acquired || buffer->bytes != bytes))
        buffer = buffer->next;
    if (!buffer && !(buffer = add_buffer(device, bytes, error)))
        return NULL;
    buffer->acquired = ++device->acquisitions;
    device->used_bytes += bytes;
    device->peak_bytes = jb_max(device->peak_bytes, device->used_bytes);
    return buffer;
}

void jb_device_drop(jb_device *device, jb_device_buffer *buffer) {
    if (!buffer || !buffer->acquired || buffer->kept)
        return;
    buffer->acquired = 0;
    device->used_bytes -= buffer->bytes;
}

void jb_device_drop_since(jb_device *device, size_t acquisitions) {
    for (jb_device_buffer *buffer = device->buffers; buffer; buffer = buffer->next)
        if (buffer->acquired > acquisitions)
            jb_device_drop(device, buffer);
}

void jb_device_give_up(jb_device *device, jb_device_buffer *buffer) {
    if (buffer)
        buffer->kept = false;
    jb_device_drop(device, buffer);
}

cl_int jb_device_trim(jb_device *device) {
    const cl_int status = clFinish(device->queue);
    for (jb_device_buffer **link = &device->buffers; *link;) {
        jb_device_buffer *const buffer = *link;
        if (buffer->acquired) {
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        device->held_bytes -= buffer->bytes;
        destroy_buffer(buffer);
    }
    return status;
}
