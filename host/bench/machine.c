#include "bench/machine.h"

#include "bench/ceilings.h"

_Static_assert(JB_BACKEND_ISA + JB_ISA_COUNT == JB_BACKEND_OPENCL, "--backend lists every ISA");

struct jb_copy_rate {
    struct jb_copy_rate *next;
    size_t threads, pin;
    double rate;
};

bool jb_machine_open(jb_machine *machine, jb_error *error) {
    JB_TRY(jb_topology_load(&machine->topology, error));
    // Where pinning is forbidden, only the cases that ask for it need fail.
    machine->all_cores = jb_pool_create(&machine->topology, 0, JB_PIN_SPREAD, &(jb_error){0});
    if (!machine->all_cores)
        machine->all_cores = jb_pool_create(&machine->topology, 0, JB_PIN_NONE, error);
    return machine->all_cores;
}

void jb_machine_release(jb_machine *machine) {
    jb_pool_destroy(machine->case_pool);
    jb_pool_destroy(machine->all_cores);
    if (machine->topology.hwloc)
        jb_topology_release(&machine->topology);
    jb_arena_release(&machine->arena);
}

const char *jb_backend_obstacle(jb_machine *machine, size_t backend) {
    (void)machine;
    if (backend >= JB_BACKEND_OPENCL)
        return "OpenCL is not built yet";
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

bool jb_backend_of(jb_machine *machine, const jb_case *c, jb_backend *backend, jb_error *error) {
    const size_t value = jb_axis_of(c, JB_AXIS_BACKEND);
    *backend = (jb_backend){
        .pool =
            pool_for(machine, jb_axis_of(c, JB_AXIS_THREADS), jb_axis_of(c, JB_AXIS_PIN), error),
        .isa = value == JB_BACKEND_CPU || jb_on_opencl(c) ? jb_best_isa() : value - JB_BACKEND_ISA,
        .placement = jb_axis_of(c, JB_AXIS_PLACEMENT),
    };
    return backend->pool;
}

jb_spelling jb_backend_name(const jb_backend *backend) {
    return jb_spell_value(JB_AXIS_BACKEND, JB_BACKEND_ISA + backend->isa);
}

bool jb_copy_rate(jb_machine *machine, const jb_case *c, const jb_backend *backend, double *rate,
                  jb_error *error) {
    const struct jb_copy_rate wanted = {machine->copy_rates, jb_pool_threads(backend->pool),
                                        jb_axis_of(c, JB_AXIS_PIN), 0};
    struct jb_copy_rate *known = machine->copy_rates;
    while (known && (known->threads != wanted.threads || known->pin != wanted.pin))
        known = known->next;
    if (!known) {
        JB_TRY(known = jb_allocate(&machine->arena, sizeof *known, error));
        *known = wanted;
        JB_TRY(jb_measure_copy(backend->pool, &known->rate, error));
        machine->copy_rates = known;
    }
    *rate = known->rate;
    return true;
}
