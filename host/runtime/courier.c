// Drivers copy at full speed only to and from pinned memory. The courier has two pinned slices and
// a queue of its own: while the device copies one slice, the host fills or empties the other.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/basics.h"
#include "runtime/device.h"

// A slice is long enough to hide a transfer's start-up, and short enough to stay in L3.
enum { SLICE_BYTES = 4 << 20, WAITING_TRANSFERS = 256 };

typedef struct jb_courier {
    jb_device *device;
    cl_command_queue queue;
    cl_mem pinned;
    char *slices;
    pthread_t thread;
    bool running, stopping;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    jb_transfer waiting[WAITING_TRANSFERS];
    size_t sent, done;
    jb_error error;
} courier;

static bool start_slice(courier *c, const jb_transfer *t, size_t offset) {
    char *const slice = c->slices + offset / SLICE_BYTES % 2 * SLICE_BYTES;
    const size_t bytes = jb_min(t->bytes - offset, SLICE_BYTES);
    return (t->to_device
                ? JB_CL(c->device, &c->error, clEnqueueWriteBuffer, c->queue, t->buffer->memory,
                        CL_FALSE, offset, bytes, slice, 0, NULL, NULL)
                : JB_CL(c->device, &c->error, clEnqueueReadBuffer, c->queue, t->buffer->memory,
                        CL_FALSE, offset, bytes, slice, 0, NULL, NULL)) &&
           JB_CL(c->device, &c->error, clFlush, c->queue);
}

static void copy_slice(const courier *c, const jb_transfer *t, size_t offset) {
    char *const slice = c->slices + offset / SLICE_BYTES % 2 * SLICE_BYTES;
    char *const host = (char *)t->host + offset;
    memcpy(t->to_device ? slice : host, t->to_device ? host : slice,
           jb_min(t->bytes - offset, SLICE_BYTES));
}

// Each step has one slice on its way while the host works on the next, or on the last.
static bool carry(courier *c, const jb_transfer *t) {
    for (size_t ahead = 0; ahead < t->bytes + SLICE_BYTES; ahead += SLICE_BYTES) {
        const size_t behind = ahead - SLICE_BYTES; // beyond any transfer, at first
        const size_t moved = t->to_device ? behind : ahead, copied = t->to_device ? ahead : behind;
        const bool started = moved >= t->bytes || start_slice(c, t, moved);
        if (copied < t->bytes)
            copy_slice(c, t, copied);
        // Even a slice that could not be flushed is in the queue, and must not outlast its buffer.
        JB_TRY(JB_CL(c->device, &c->error, clFinish, c->queue) && started);
    }
    return true;
}

static void *courier_main(void *argument) {
    courier *const c = argument;
    pthread_mutex_lock(&c->mutex);
    while (c->done < c->sent || !c->stopping) {
        if (c->done == c->sent) {
            pthread_cond_wait(&c->changed, &c->mutex);
            continue;
        }
        const jb_transfer transfer = c->waiting[c->done % WAITING_TRANSFERS];
        pthread_mutex_unlock(&c->mutex);
        carry(c, &transfer);
        pthread_mutex_lock(&c->mutex);
        c->done++;
        pthread_cond_broadcast(&c->changed);
    }
    pthread_mutex_unlock(&c->mutex);
    return NULL;
}

bool jb_courier_start(jb_device *device, jb_error *error) {
    courier *const c = device->courier = calloc(1, sizeof *c);
    if (!c)
        return JB_FAIL(error, "out of memory");
    c->device = device;
    pthread_mutex_init(&c->mutex, NULL);
    pthread_cond_init(&c->changed, NULL);
    const size_t bytes = (size_t)2 * SLICE_BYTES;
    cl_int status;
    c->queue = clCreateCommandQueue(device->context, device->id, 0, &status);
    JB_TRY(jb_cl_check(device, "clCreateCommandQueue", status, error));
    c->pinned = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &status);
    JB_TRY(jb_cl_check(device, "clCreateBuffer", status, error));
    c->slices = clEnqueueMapBuffer(c->queue, c->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                   bytes, 0, NULL, NULL, &status);
    JB_TRY(jb_cl_check(device, "clEnqueueMapBuffer", status, error));
    c->running = pthread_create(&c->thread, NULL, courier_main, c) == 0;
    return c->running || JB_FAIL(error, "cannot start a thread for transfers");
}

void jb_courier_stop(jb_device *device) {
    courier *const c = device->courier;
    if (!c)
        return;
    pthread_mutex_lock(&c->mutex);
    c->stopping = true;
    pthread_cond_broadcast(&c->changed);
    pthread_mutex_unlock(&c->mutex);
    if (c->running)
        pthread_join(c->thread, NULL);
    if (c->slices) {
        clEnqueueUnmapMemObject(c->queue, c->pinned, c->slices, 0, NULL, NULL);
        clFinish(c->queue);
    }
    if (c->pinned)
        clReleaseMemObject(c->pinned);
    if (c->queue)
        clReleaseCommandQueue(c->queue);
    pthread_cond_destroy(&c->changed);
    pthread_mutex_destroy(&c->mutex);
    free(c);
}

size_t jb_courier_send(jb_device *device, jb_transfer transfer) {
    courier *const c = device->courier;
    pthread_mutex_lock(&c->mutex);
    while (c->sent - c->done == WAITING_TRANSFERS)
        pthread_cond_wait(&c->changed, &c->mutex);
    c->waiting[c->sent++ % WAITING_TRANSFERS] = transfer;
    const size_t ticket = c->sent;
    pthread_cond_broadcast(&c->changed);
    pthread_mutex_unlock(&c->mutex);
    return ticket;
}

bool jb_courier_wait(jb_device *device, size_t ticket, jb_error *error) {
    courier *const c = device->courier;
    pthread_mutex_lock(&c->mutex);
    // A failure's message is whole only once its transfer is done.
    while (c->done < (jb_failed(&c->error) ? c->sent : jb_min(ticket, c->sent)))
        pthread_cond_wait(&c->changed, &c->mutex);
    const bool failed = c->done == c->sent && jb_failed(&c->error);
    if (failed) { // it is reported once, and the next join starts afresh
        jb_pass_error(error, &c->error);
        c->error.failed = false;
    }
    pthread_mutex_unlock(&c->mutex);
    return !failed;
}
