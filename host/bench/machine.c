#include "bench/machine.h"

#include "bench/ceilings.h"
#include "bench/cluster.h"
#include "runtime/system.h"

_Static_assert(JB_BACKEND_ISA + JB_ISA_COUNT == JB_BACKEND_OPENCL, "--backend lists every ISA");

struct jb_copy_rate {
    struct jb_copy_rate *next;
    const jb_device *device;
    size_t threads, pin;
    double rate;
};

struct jb_open_device {
    struct jb_open_device *next;
    jb_device device;
};

// Left for what no arena holds: the program, stacks, results and an OpenCL compiler.
enum { RESERVED_BYTES = 384 << 20, RESERVED_SHARE = 32 };

static void limit_memory(jb_machine *machine) {
    const size_t available = jb_available_memory("") / jb_cluster.ranks_here;
    const size_t usable = machine->usable_memory =
        available - jb_min(RESERVED_BYTES, available / 4) - available / RESERVED_SHARE;
    jb_limit_memory(machine->memory_limit ? jb_min(machine->memory_limit, usable) : usable);
}

bool jb_machine_open(jb_machine *machine, jb_error *error) {
    limit_memory(machine);
    JB_TRY(jb_topology_load(&machine->topology, error));
    // Where pinning is forbidden, only the cases that ask for it need fail.
    machine->all_cores = jb_pool_create(&machine->topology, 0, JB_PIN_SPREAD, &(jb_error){0});
    if (!machine->all_cores)
        machine->all_cores = jb_pool_create(&machine->topology, 0, JB_PIN_NONE, error);
    return machine->all_cores;
}

void jb_machine_release(jb_machine *machine) {
    for (struct jb_open_device *open = machine->open_devices; open; open = open->next)
        jb_device_close(&open->device);
    jb_pool_destroy(machine->case_pool);
    jb_pool_destroy(machine->all_cores);
    if (machine->topology.hwloc)
        jb_topology_release(&machine->topology);
    jb_arena_release(&machine->arena);
}

// Threads that a driver starts inherit the caller's binding, so it is lifted around such calls.
static void pin_caller(const jb_machine *machine, bool pinned) {
    const jb_pool *const pool = machine->case_pool ? machine->case_pool : machine->all_cores;
    jb_topology_bind(&machine->topology, pinned ? jb_pool_place(pool, 0) : -1);
}

size_t jb_count_devices(jb_machine *machine) {
    if (!machine->devices &&
        (machine->devices = jb_allocate(&machine->arena, JB_MAX_DEVICES * sizeof(jb_device_info),
                                        &(jb_error){0}))) {
        pin_caller(machine, false);
        machine->device_count = jb_list_devices(machine->devices);
        pin_caller(machine, true);
    }
    return machine->device_count;
}

// Plain `opencl` is the first device that is not a CPU, if there is one.
static const jb_device_info *device_of(const jb_machine *machine, size_t backend) {
    for (size_t i = 0; backend == JB_BACKEND_OPENCL && i < machine->device_count; i++)
        if (!machine->devices[i].is_cpu)
            return &machine->devices[i];
    return &machine->devices[backend == JB_BACKEND_OPENCL ? 0 : backend - JB_BACKEND_DEVICE];
}

const char *jb_case_obstacle(jb_machine *machine, const jb_case *c) {
    const size_t backend = jb_axis_of(c, JB_AXIS_BACKEND);
    const char *const obstacle = jb_backend_obstacle(machine, backend);
    if (obstacle || !jb_on_opencl(c))
        return obstacle;
    const jb_device_info *const info = device_of(machine, backend);
    return info->is_cpu && jb_axis_of(c, JB_AXIS_THREADS) > info->compute_units
               ? "the OpenCL device has fewer threads"
               : NULL;
}

const char *jb_backend_obstacle(jb_machine *machine, size_t backend) {
    if (backend >= JB_BACKEND_OPENCL)
        return !jb_count_devices(machine) ? "no OpenCL device; install your GPU's OpenCL driver, "
                                            "or pocl-opencl-icd for the CPU"
               : backend >= JB_BACKEND_DEVICE + machine->device_count
                   ? "no such OpenCL device; `joinbench info` lists them"
                   : NULL;
    if (backend != JB_BACKEND_CPU && !jb_kernels_for(backend - JB_BACKEND_ISA, 8))
        return "this CPU lacks the instruction set";
    return NULL;
}

bool jb_check_backends(jb_machine *machine, const jb_values *backends, jb_error *error) {
    for (size_t i = 0; i < backends->count && !backends->all; i++) {
        const char *const obstacle = jb_backend_obstacle(machine, (size_t)backends->values[i]);
        if (obstacle)
            return JB_FAIL(error, "--backend %s: %s",
                           jb_spell_value(JB_AXIS_BACKEND, backends->values[i]).text, obstacle);
    }
    return true;
}

static jb_pool *pool_for(jb_machine *machine, size_t threads, jb_pin pin, jb_error *error) {
    if (machine->case_pool && machine->case_threads == threads && machine->case_pin == pin)
        return machine->case_pool;
    jb_pool_destroy(machine->case_pool);
    machine->case_threads = threads;
    machine->case_pin = pin;
    return machine->case_pool = jb_pool_create(&machine->topology, threads, pin, error);
}

static jb_device *device_for(jb_machine *machine, size_t backend, size_t threads, jb_error *error) {
    jb_device_info info = *device_of(machine, backend);
    if (info.is_cpu)
        info.compute_units = jb_min(info.compute_units, threads);
    const size_t most = jb_min(machine->device_memory ? machine->device_memory : SIZE_MAX,
                               info.is_cpu ? jb_memory_limit() : SIZE_MAX);
    if (most < info.memory_bytes) {
        info.memory_bytes = most;
        info.largest_buffer = jb_min(info.largest_buffer, info.memory_bytes / 4);
    }
    for (struct jb_open_device *open = machine->open_devices; open; open = open->next)
        if (open->device.info.id == info.id &&
            open->device.info.compute_units == info.compute_units)
            return &open->device;
    struct jb_open_device *const open = jb_allocate_zeroed(&machine->arena, sizeof *open, error);
    if (!open)
        return NULL;
    pin_caller(machine, false);
    const bool opened = jb_device_open(&open->device, &info, error);
    pin_caller(machine, true);
    if (!opened) {
        jb_device_close(&open->device);
        return NULL;
    }
    open->next = machine->open_devices;
    machine->open_devices = open;
    return &open->device;
}

bool jb_backend_of(jb_machine *machine, const jb_case *c, jb_backend *backend, jb_error *error) {
    const size_t value = jb_axis_of(c, JB_AXIS_BACKEND);
    const char *const obstacle = jb_case_obstacle(machine, c);
    if (obstacle)
        return JB_FAIL(error, "%s", obstacle);
    *backend = (jb_backend){
        .pool =
            pool_for(machine, jb_axis_of(c, JB_AXIS_THREADS), jb_axis_of(c, JB_AXIS_PIN), error),
        .isa = value == JB_BACKEND_CPU || jb_on_opencl(c) ? jb_best_isa() : value - JB_BACKEND_ISA,
        .placement = jb_axis_of(c, JB_AXIS_PLACEMENT),
    };
    if (!backend->pool || !jb_on_opencl(c))
        return backend->pool;
    JB_TRY(backend->device = device_for(machine, value, jb_pool_threads(backend->pool), error));
    backend->tuning =
        machine->device_tuning ? machine->device_tuning : jb_tuning_for(&backend->device->info);
    return true;
}

jb_spelling jb_backend_name(const jb_machine *machine, const jb_backend *backend) {
    size_t index = 0;
    while (backend->device && machine->devices[index].id != backend->device->info.id)
        index++;
    return jb_spell_value(
        JB_AXIS_BACKEND,
        (double)(backend->device ? JB_BACKEND_DEVICE + index : JB_BACKEND_ISA + backend->isa));
}

bool jb_copy_rate(jb_machine *machine, const jb_case *c, const jb_backend *backend, double *rate,
                  jb_error *error) {
    // A CPU device has the host's memory, and so the host's floor.
    jb_device *const device =
        backend->device && !backend->device->info.is_cpu ? backend->device : NULL;
    const struct jb_copy_rate wanted = {machine->copy_rates, device, jb_pool_threads(backend->pool),
                                        jb_axis_of(c, JB_AXIS_PIN), 0};
    struct jb_copy_rate *known = machine->copy_rates;
    while (known && (known->device != device || known->threads != wanted.threads ||
                     known->pin != wanted.pin))
        known = known->next;
    if (!known) {
        JB_TRY(known = jb_allocate(&machine->arena, sizeof *known, error));
        *known = wanted;
        JB_TRY(device ? jb_cl_measure_copy(device, backend->tuning, &known->rate, error)
                      : jb_measure_copy(backend->pool, &known->rate, error));
        machine->copy_rates = known;
    }
    *rate = known->rate;
    return true;
}
